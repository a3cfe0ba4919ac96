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

# On 2,1,2, messages between the nodes pass through ranks that have no part in the mismatch.
for warm in 0 24; do
    when=$( ((warm)) && echo after || echo before)
    check usual "every way on one node, $when attaching" differs 3 2 4 $warm 1
    check usual "every way on 2,1,2, $when attaching" differs 2,1,2 4 4 $warm 1
    check full "every way on 2x2, $when attaching, at rank 0" differs 2x2 0 4 $warm 1
    check full "every way on 3x1, $when attaching" differs 3x1 1 4 $warm 1
    check full "every way on 2x2, $when attaching, in large calls" differs 2x2 3 40000 $warm 1
done
check usual "persistent requests that attach at once" ruled "* intra_node * * shm" \
    differs 3 1 4 0 1 persistent
check quick "some ways on one node" differs 3 0 4 24 11
check quick "some ways on 2,1, in large calls" differs 2,1 2 40000 0 13
