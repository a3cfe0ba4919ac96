#!/usr/bin/env bash
# Random neighbour collectives in every form, on random grids and graphs.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

limit=30

exchanges() {
    local seed collective
    read -r seed _ < <(cksum <<<"$name ${SPARSE_TEST_SEED-}")
    job "$@" -- neighbors "$seed" "${topologies:-16}" "${ints:-200000}"
    has '^passed'
    for collective in allgather allgatherv alltoall alltoallv alltoallw; do
        has "^call neighbor_$collective hierarchical/" report
    done
}

# The report gives the most ranks on other nodes that any rank has talked to.
within_bound() {
    ints=3000 exchanges "$1" max_peers="$2"
    (($(sed -En 's/^peers.* most=([0-9]+).*/\1/p' report) <= $2)) || complain "$(grep ^peers report)"
}

# The six links of a node give its two ranks three each, and the spare rails as many again.
within_spare_rails() {
    exchanges 7x2
    has '^peers.* most=[4-6] ' report
}

to_another_component() {
    rules 'neighbor_alltoallv global * * previous' '* inter_node * * tuned' 'include default'
    launch 2,1 report=report -- communicators neighbours
    has '^passed'
    has '^call neighbor_allgather hierarchical/shm/fastest ' report
}

check quick "2 ranks" exchanges 2
check usual "5 ranks" exchanges 5
check quick "3,1,2" exchanges 3,1,2
check usual "2x4, round-robin" exchanges 2x4 round_robin
check usual "more ranks than carriers" with ints=20000 exchanges 11,9
check usual "spare rails" with ints=40000 within_spare_rails
check quick "two hops" within_bound 2,1,1,3,1,2,1,1 5
check usual "ring_tree" with ints=20000 exchanges 2,1,1,3,1,2 overlay=ring_tree
check usual "small max_scratch" with ints=20000 exchanges 2,3 max_scratch=32k
check usual "jitter" with ints=2000 exchanges 3,2 jitter=1
check usual "by cma" ruled '* intra_node * * cma' exchanges 3,2
check usual "with the progress thread" exchanges 2,1 progress_thread=1 -x OMPI_MPI_THREAD_LEVEL=3
check usual "under a rule that delegates a level" to_another_component
