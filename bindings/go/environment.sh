# shellcheck shell=bash
# Prepares the binding's scripts to build against the libpool that pkg-config finds. Source it from the repository's
# root.

# shellcheck source=scripts/lib/build.sh
source scripts/lib/build.sh

require_packages gcc golang-go pkg-config
pkg-config --print-errors --exists libpool

# Go's build cache sees neither pkg-config's answer nor the header, but it does see these flags.
libpool_checksum=$({
  pkg-config --cflags --libs libpool
  cat "$(pkg-config --variable=includedir libpool)/libpool.h"
} | cksum)
export CGO_ENABLED=1 CGO_CPPFLAGS="${CGO_CPPFLAGS:-} -DLIBPOOL_CHECKSUM=${libpool_checksum%% *}"

# go_is_at_least 1.MINOR
go_is_at_least() {
  [[ " $(go list -f '{{join context.ReleaseTags " "}}' runtime) " == *" go$1 "* ]]
}
