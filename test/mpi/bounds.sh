#!/usr/bin/env bash
# The promises that are numbers: connections, bits and memory.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `connections TOTAL MOST LAYOUT [SETTING...]`, as the kernel counts them, before any split. It also
# reads `phase`, to count at the end of another.
connections() {
    local total most
    limit=200 job "${@:3}" -- ../bench/sockets
    read -r _ total most < <(grep "^${phase:-nonblocking} " output)
    ((total > 0 && total <= $1 && most <= $2)) || complain "$total connections, $most on one rank"
}
check usual "spread on 16x4, through all phases" with phase=communicators connections 192 16 16x4
check quick "spread on 8 uneven nodes" connections 28 7 2,1,3,1,1,2,1,2 round_robin
check usual "spread on 8 uneven nodes, with few peers" connections 20 5 2,1,3,1,1,2,1,2 max_peers=5
check full "spread on 12x2, with few peers" connections 36 4 12x2 max_peers=4
check usual "spread on 18x1, which must relay" connections 144 16 18x1
check usual "rails on 3x3 keep to max_peers" connections 9 2 3x3 max_peers=2
check usual "circulant on 16x4" connections 56 7 16x4 overlay=circulant
check full "ring_tree on 16x4" connections 23 5 16x4 overlay=ring_tree
check usual "ring_tree on 16x1" connections 23 5 16x1 overlay=ring_tree
check quick "circulant on 8 uneven nodes" connections 20 5 2,1,3,1,1,2,1,2 round_robin \
    overlay=circulant
check quick "ring_tree on 8 uneven nodes" connections 11 4 2,1,3,1,1,2,1,2 overlay=ring_tree

# `opened PATTERN CALL...` on 2x4, which has four rails.
opened() {
    job 2x4 -- calls "${@:2}" connections
    has "^connections $1$"
}
check quick "small allreduces open one rail" opened 1 times=50 allreduce barrier bytes=1000 allreduce
check usual "a large allreduce opens more" opened '[2-8]' bytes=4000000 allreduce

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
