#!/usr/bin/env bash
# What a job says when some of its ranks do not come.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

stalled='^coll:sparse: stalled for [0-9.]+ s in'
absent='has not entered it'

# `waits SCENARIOS LAYOUT [SETTING...]`: the late ranks come in the end, and the job is none the worse.
waits() {
    passes stalls "$@" stall_warning=0.6 -x "OUTPUT=$PWD/output" -x MILLISECONDS=500
    grep -aEv "$stalled|^passed|plm:" output >rest || true
    lacks . rest
}

each_form() {
    waits "blocking nonblocking persistent overlap" "$@" -x WARM=20
    counts 1 "$stalled allreduce, call 21 of MPI_COMM_WORLD: rank 2 \(.*\) $absent.*; its last known \
call was allreduce of 8 bytes, call 20 "
    counts 1 "$stalled iallreduce, call 1 of MPI_COMM_WORLD: rank 2 \(.*\) $absent"
    counts 1 "$stalled allreduce_init, call 1 of MPI_COMM_WORLD: rank 2 \(.*\) $absent"
    counts 3 "$stalled"
}

# `names SCENARIO RANK HOST LAYOUT [SETTING...]`
names() {
    waits "$1" "${@:4}" -x "LATE=$2"
    counts 1 "$stalled .*: rank $2 \($3\) $absent"
    counts 1 "$stalled"
}

# The other rank of that node is cut off from the election, and so speaks too.
only_link() {
    waits blocking 4x2 overlay=circulant -x LATE=2
    counts 2 "$stalled .*: rank 2 \(node1\) $absent"
    counts 2 "$stalled"
}

behind_another_wait() {
    waits behind_another_wait 3x2
    counts 1 "$stalled barrier, call 1 of the pair: rank 1 \(node2\) $absent.* is rank 5 of MPI_COMM_WORLD"
    counts 1 "$stalled"
}

late_neighbor() {
    waits late_halo 2,1,2
    has "$stalled neighbor_alltoall, call 2 of the ring: rank 4 \(node2\) $absent"
}

several() {
    waits blocking 3x4 -x "LATE=2 9"
    has "rank 2 \(node0\) $absent"
    has "rank 9 \(node2\) $absent"
    counts 2 "$stalled"
    waits blocking 12 -x "LATE=1 2 3 5 6 7 9 10 11"
    counts 4 "$stalled .* $absent"
    counts 1 "$stalled .*: more ranks"
}

# `ends SCENARIO PATTERN LAYOUT [SETTING...]`: stall_abort ends the job, after that line.
ends() {
    refused stall_abort "${@:3}" stall_abort=0.8 report=report -- stalls "$1"
    counts 1 "$stalled $2"
    has '^run ranks=' report
}

stopped() {
    ends stopped "barrier, call 21 of MPI_COMM_WORLD: rank 3 \(node2\) $absent" 2,1,1 -x WARM=20
    has '^call allreduce hierarchical/.* calls=' report
}

warns_and_ends() {
    refused stall_abort 3 stall_warning=0.4 stall_abort=1.2 -- stalls finalized
    counts 1 "^coll:sparse: stalled for 0.4 s .* rank 2 .* $absent: it is in MPI_Finalize"
    counts 1 "^coll:sparse: stalled for 1.2 s .* rank 2 .* $absent: it is in MPI_Finalize"
}

handed_on() {
    runner=launch ruled "allreduce global * * previous" names blocking 3 node1 2x2 report=report
    has '^call allreduce previous ' report
}

never() {
    passes stalls blocking 2 stall_warning=0 -x MILLISECONDS=700
    lacks '^coll:sparse'
}

check usual "each form, from a rank alone on its node" each_form 2,1
check full "each form on one node" each_form 3
check usual "the first rank of a node" names blocking 4 node1 4x4 -x WARM=20
check full "a node's only link" only_link
check full "over two hops" names blocking 5 node5 9x1 max_peers=5
check quick "ranks that have left are no cause" names in_a_gather 2 node1 2x2
check usual "a reader that leaves no room" names in_many_bcasts 1 '.*' 3 -x WARM=20
check full "a receiver that leaves no room" names in_many_bcasts 1 node1 2x1
check usual "ranks that wait are no cause" behind_another_wait
check usual "several ranks" several
check usual "a late neighbour" late_neighbor
check usual "a stage of another component" ruled "$to_tuned" names blocking 3 node1 2x2
check usual "a call of another component" handed_on
check quick "a stopped rank" stopped
check usual "a rank in a receive" ends in_a_receive \
    "barrier, call 2 .*: rank 3 \(node1\) $absent: it is in another MPI call; its last call was bcast of \
8 bytes from root 0, call 1 " 2x2
check usual "a rank in MPI_Finalize" warns_and_ends
check usual "a rank in another form" ends in_another_form \
    "barrier, .*: rank 1 .* $absent: it is in ibarrier, call 1 " 2
check usual "a rank that sends less" ends sends_nothing "gatherv, .*: rank 1 \(node1\) has left it" 2x1
check full "no warning" never
