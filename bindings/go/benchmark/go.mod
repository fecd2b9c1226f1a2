module libpool/benchmark

go 1.20

require (
	github.com/alitto/pond/v2 v2.7.1
	github.com/panjf2000/ants/v2 v2.12.1
	libpool v0.0.0
)

require golang.org/x/sync v0.11.0 // indirect

replace libpool => ../
