module libpool

go 1.19
