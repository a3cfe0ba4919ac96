#!/usr/bin/env bash
# Non-blocking calls that overlap with each other, and with the program.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

limit=60
thread=(progress_thread=1 -x OMPI_MPI_THREAD_LEVEL=3)

in_flight() { options="--in-flight 200" iterations=${iterations:-16} bytes=${bytes:-20000} random "$@"; }

# Alone, each sum would take six messages between three nodes.
shares_messages() {
    passes overlap a_thousand_sums 2,2,1
    (($(sed -n 's/^transport.* network=\([0-9]*\).*/\1/p' report) < 3000)) ||
        complain "$(grep ^transport report)"
}

# Where ranks cannot read each other's memory, the rule would warn.
lends() {
    (ruled '* intra_node * * cma' passes overlap small_passes_large 3 && lacks 'cannot read') || skip
    passes overlap seldom_tested "$1"
    has '^transport.* cma=[1-9]' report
}

keeps_to_the_rule() {
    ruled '* intra_node * * shm' passes overlap seldom_tested 2
    has '^transport.* shm=[1-9].* cma=0' report
}

unattended() {
    needs_no_sanitizer
    passes overlap "ends_unattended thread_sleeps" "$1" "${thread[@]}"
}

check quick "a small call passes a large one" passes overlap small_passes_large 3
check quick "calls pass each other between nodes" \
    passes overlap "small_passes_large small_passes_small" 1,1,1
check quick "one rank lags" passes overlap one_rank_lags 3,2
check quick "a late rank on a new duplicate" passes overlap context_id_reused 1,1
check quick "small calls share messages" shares_messages
check quick "many in flight" in_flight 3,1,2
check usual "many in flight on one node" in_flight 3
check usual "many in flight over two hops" with iterations=8 in_flight 2,1,1,3,1,2,1,1 max_peers=5
check usual "many in flight, of all sizes" with iterations=8 with bytes=1000000 in_flight 2,2
check usual "many in flight, with jitter" in_flight 4,2 jitter=1 round_robin
check usual "many in flight, in little memory" in_flight 2,3 max_scratch=64k max_shm=400k
check usual "many in flight, by cma" ruled '* intra_node * * cma' in_flight 3,2
check quick "seldom tested" lends 2
check usual "seldom tested on 2,2" lends 2,2
check usual "seldom tested under a rule" keeps_to_the_rule

check quick "the thread ends calls, and then sleeps" unattended 2,1
check usual "the thread on one node" unattended 2
check quick "the thread needs its level" \
    refused 'needs MPI_THREAD_MULTIPLE: set OMPI_MPI_THREAD_LEVEL=3' 2 progress_thread=1 -- \
    overlap thread_sleeps
check quick "the thread keeps Open MPI's calls in order" passes ordering \
    "first_call_holds_up_no_idup many_idups first_call_beside_idup iallreduces_beside_idup
    communicator_freed_early" 2,1 "${thread[@]}"
check quick "the thread lets idups end" passes overlap idups_tested_seldom 2 "${thread[@]}"
check quick "threads: many in flight, with the progress thread" in_flight 2,1 "${thread[@]}"
check usual "threads: the progress thread on one node" with iterations=60 random 2 "${thread[@]}"
