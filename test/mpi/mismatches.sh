#!/usr/bin/env bash
# Programs in which one rank's call differs from the others'.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `differs LAYOUT ODD_RANK COUNT WARM_CALLS EVERY [FORM]`: each case has right data, or an error that
# names the odd rank. The lower stall_warning is, the sooner ranks ask each other.
differs() {
    launch "$1" stall_warning=5 max_shm=4g report=report -- mismatches "${@:2}"
    has '^passed mismatches'
    has '^call [a-z_]* hierarchical/' report
    lacks '^fallback' report
    lacks 'stalled|another call'
    sed -n 's/^failed //p' output | sort >failed
    sed -En "s/^coll:sparse: error: ranks disagree on call [0-9]+ of ([^:]*):.* rank $2 \(.*/\1/p" \
        output | sort -u >named
    [[ -s failed ]]
    diff failed named >&2
}

# `stops SCENARIO MESSAGE LAYOUT [SETTING...]`, under the default error handler.
stops() {
    local status=0
    limit=20 launch "${@:3}" -- stalls "$1" || status=$?
    ((status != 0 && status != 124 && status != 137)) || complain "the exit status is $status"
    has "^coll:sparse: error: ranks disagree on $2\$"
    lacks '^FAILED'
}

skipped_last_call() {
    runner=launch passes stalls skipped_last_call 2
    counts 1 '^coll:sparse: warning: some ranks have made collective calls that others never made'
}

check quick "the message" stops skipped_bcast "call 21 of MPI_COMM_WORLD: rank 1 \(node1\) is in \
allreduce of 8 bytes, rank 0 \(node0\) in bcast of 8 bytes from root 0" 2x1 -x WARM=20 -x MILLISECONDS=300
check usual "a sender that is outside MPI" stops skipped_bcast \
    "call 21 .*: rank 1 .* allreduce of 8 bytes, rank 0 .* in another call, of bcast" 2 \
    stall_warning=1 -x WARM=20 -x MILLISECONDS=15000
check usual "a sender that has freed the communicator" stops longer_on_a_duplicate \
    "call 1 .*: rank 1 .* bcast of 8 bytes from root 0, rank 0 .* bcast of 4 bytes from root 0" 2x1
for layout in 2 2x1; do
    check usual "a large ibcast among small calls, on $layout" stops skipped_large_ibcast \
        "call 3 .*: rank . .* (ibcast .* iallreduce|iallreduce .* ibcast) .*" $layout
done
roots='call 1 .*: rank 1 .* 8 bytes from root 1, rank 0 .* 8 bytes from root 0'
check quick "a request's roots, in MPI_Finalize" stops two_roots_of_a_request "$roots" 2
check usual "a communicator's roots, in MPI_Finalize" stops two_roots_of_a_duplicate "$roots" 2x1
check usual "a freed communicator's roots, in MPI_Finalize" \
    stops two_roots_of_a_freed_duplicate "a call of a communicator .* freed.*" 2
check usual "a last call that one rank skips" skipped_last_call
halo='call 2 of the ring:.* rank 4 \(node2\) (is )?in'
check usual "a neighbour collective that one rank skips" stops skipped_halo "$halo barrier.*" 2,1,2
check usual "another neighbour collective" stops gathered_halo "$halo neighbor_allgather.*" 2,1,2
check usual "a neighbour's block that is too long" \
    stops longer_halo "$halo neighbor_alltoall and sends more than rank . expects" 2,1,2

# On 2,1,2, messages between the nodes pass through ranks that have no part in the mismatch.
some=3
[[ ${SPARSE_TEST_LEVEL-} != full ]] || some=1
for warm in 0 24; do
    when=$( ((warm)) && echo after || echo before)
    check usual "every way on one node, $when attaching" differs 3 2 4 $warm 1
    check usual "every way on 2,1,2, $when attaching" differs 2,1,2 4 4 $warm $some
    check full "every way on 2x2, $when attaching, at rank 0" differs 2x2 0 4 $warm 1
    check full "every way on 3x1, $when attaching" differs 3x1 1 4 $warm 1
    check full "every way on 2x2, $when attaching, in large calls" differs 2x2 3 40000 $warm 1
done
check usual "persistent requests that attach at once" ruled "* intra_node * * shm" \
    differs 3 1 4 0 1 persistent
check quick "some ways on one node" differs 3 0 4 24 11
check quick "some ways on 2,1, in large calls" differs 2,1 2 40000 0 13
