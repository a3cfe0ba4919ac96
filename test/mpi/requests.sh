#!/usr/bin/env bash
# Requests beside the rest of Open MPI: its tags, and what its bindings read, write and free.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

limit=30

# The allocator then overwrites what is freed.
export MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0

tags_below_sparse() {
    rules '* global * * previous'
    runner=launch passes requests foreign_tags 2 report=report
    has '^call alltoall previous ' report
}

fortran() {
    local options=(-ffree-line-length-none -fallow-argument-mismatch -w)
    command -v gfortran >/dev/null || skip
    (($(openmpi_major) < 5)) || options+=(-DSTANDARD_PERSISTENT)
    mpifort "${options[@]}" -o requests "$srcdir/test/mpi/requests.F90" >output 2>&1
    programs=$PWD job "$1" -- requests
    has '^passed'
}

check quick "tags" passes requests foreign_tags 2
check usual "tags of the modules below" tags_below_sparse
check quick "topologies and empty requests" passes requests "topologies empty_among_others" 3
check usual "topologies on 2,2" passes requests topologies 2,2
check quick "arrays from Fortran" fortran 3
