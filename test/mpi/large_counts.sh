#!/usr/bin/env bash
# Counts and displacements of 64 bits.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `large GIB SCENARIOS LAYOUT [SETTING...]`
large() {
    (($(openmpi_major) >= 6)) || skip
    needs_memory "$1"
    limit=300 passes large_counts "${@:2}"
}

handed_back() {
    rules '* global * * previous'
    runner=launch large 0 wide_arrays 3 report=report
    has '^fallback by_rule ' report
}

check quick "far displacements on 3" large 0 wide_arrays 3
check quick "far displacements on 2,1,2" large 0 wide_arrays 2,1,2 round_robin
check quick "far displacements, handed to the previous module" handed_back
check usual "far displacements, with tuned at each level" ruled "$to_tuned" large 0 wide_arrays 2,1,2
check quick "over 2^31 elements on 2,1" large 8 "bcast allgatherv" 2,1
check quick "over 2^31 elements on 2" large 6 "bcast allgatherv allreduce" 2
check full "a reduction of over 2^31 elements on 2,1" large 8 allreduce 2,1
check full "over 2^31 elements, with tuned at each level" ruled "$to_tuned" \
    large 12 "bcast allgatherv allreduce" 2,1
