#!/usr/bin/env bash
# The promises that are numbers: connections, bits and memory.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `connections TOTAL MOST LAYOUT [SETTING...]`, as the kernel counts them, before any split.
connections() {
    local total most
    limit=200 job "${@:3}" -- ../bench/sockets
    read -r _ total most < <(grep '^nonblocking ' output)
    ((total > 0 && total <= $1 && most <= $2)) || complain "$total connections, $most on one rank"
}
check usual "circulant on 16x4" connections 56 7 16x4
check full "ring_tree on 16x4" connections 23 5 16x4 overlay=ring_tree
check usual "ring_tree on 16x1" connections 23 5 16x1 overlay=ring_tree
check quick "circulant on 8 uneven nodes" connections 20 5 2,1,3,1,1,2,1,2 round_robin
check quick "ring_tree on 8 uneven nodes" connections 11 4 2,1,3,1,1,2,1,2 overlay=ring_tree

# One source of the node map is enough: the launcher's own, or what the ranks have published.
misled() { shim=faulty connections 11 4 2,1,3,1,1,2,1,2 round_robin overlay=ring_tree -x "$1"; }
# The launcher of Open MPI 5.0.7 brings a node only what that node asks for.
only_published() {
    (($(openmpi_major) < 5)) || skip
    misled LIE=uneven
}
check usual "ring_tree under a launcher with wrong maps" only_published
check usual "ring_tree under a launcher with no modex" misled FAULT=modex

# Without this, the test above could pass on sums that no order changes.
bits_depend_on_order() {
    passes bits digests 4
    grep '^digest' output >first
    passes bits digests 2x2 round_robin
    ! grep '^digest' output | cmp -s first || complain "the placement changes nothing"
}
check usual "reproducible under any placement" same_bits bits reproducible=1 8 2x4 3,5 "2x4 round_robin"
check quick "reproducible on 3 and 1,2" same_bits bits reproducible=1 3 "1,2 overlay=ring_tree"
check full "reproducible under other settings" same_bits bits reproducible=1 7 "7x1 overlay=mesh" \
    "3,1,3 round_robin max_scratch=32k" "4,3 allreduce_global=flat"
check usual "the same bits, run after run" same_bits bits reproducible=0 3,2 "3,2 jitter=5"
check usual "the bits depend on the order" bits_depend_on_order

bounded() {
    needs_no_sanitizer
    without_leaking_han
    limit=400 passes memory "$@" max_scratch=8m max_shm=8m
    grep '^# ' output || true
}
extra_at_320_mib() {
    needs_memory 8
    bounded "extra_at_32_mib extra_at_320_mib" 4x2
}
check quick "memory levels off on one node" bounded "create_use_free live_duplicates" 2
check usual "memory levels off on 2,2" bounded "create_use_free live_duplicates" 2,2
check full "memory levels off under a delegating rule" ruled "$to_tuned" bounded create_use_free 2,2
check usual "running ahead on one node" bounded run_ahead_briefly 3
check usual "running ahead on 2,1" bounded run_ahead_briefly 2,1
check full "running a million calls ahead on one node" bounded run_ahead_a_million 3
check full "running a million calls ahead on 2,1" bounded run_ahead_a_million 2,1
check usual "gathers behind a late rank" bounded gather_behind_late_rank 3x2
check usual "gathers behind a late rank, on the mesh" bounded gather_behind_late_rank 3x1 overlay=mesh
check usual "extra memory at 32 MiB on 4x2" bounded extra_at_32_mib 4x2
check full "extra memory at 320 MiB on 4x2" extra_at_320_mib
