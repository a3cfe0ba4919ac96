#!/usr/bin/env bash
# Packing and unpacking of datatypes in arbitrary pieces.
# shellcheck source=test/mpi/lib.bash
. "${BASH_SOURCE[0]%/*}/../mpi/lib.bash"

in_pieces() {
    launch 1 -- ../engine/pack
    has '^0 of [0-9]+ types were wrong'
}

check quick 'random datatypes in random pieces' in_pieces
