#!/usr/bin/env bash
# The figures that the cost model works from, and the bound on a rank's peers.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `in_force FIGURES EAGER_LIMIT LAYOUT [SETTING...]`, as patterns.
in_force() {
    job "${@:3}" dump_dynamic_rules=1 -- calls bytes=300000 every
    counts 1 "^coll:sparse: network $1  # eager limit $2$"
}

parameter_beats_file() {
    rules 'network cloud,latency=1ms' 'include default'
    in_force latency=1ms,overhead=3us,bandwidth=25gbit,connection=5gbit 64512 2x1
    in_force latency=1ms,overhead=3us,bandwidth=40gbit,connection=5gbit 64512 2x1 \
        network=bandwidth=40gbit
    in_force fabric 64512 2x1 network=fabric
}

# The last node's limit is the least, and all must cut their messages by it.
eager_limits_differ() {
    # shellcheck disable=SC2016 # for the ranks' shell
    prologue='[[ $node != node2 ]] || export OMPI_MCA_btl_tcp_eager_limit=16384' \
        in_force '.*' 15360 2,1,2
}

# Nothing compares the nodes of a session, so what a node finds must not count.
eager_limits_differ_in_a_session() {
    (($(openmpi_major) >= 5)) || skip
    # shellcheck disable=SC2016 # for the ranks' shell
    prologue='[[ $node != node1 ]] || export OMPI_MCA_btl_tcp_eager_limit=16384' \
        limit=30 launch 2,1 trace=1 -- sessions 1
    has '^passed session 1'
    has '^coll:sparse: fastest for allreduce on 2 nodes '
}

small_eager_limit() {
    in_force '.*' 0 2x1 --mca btl_tcp_eager_limit 2048 --mca btl_tcp_rndv_eager_limit 2048
}

# One round where the latency counts, and the fewest messages where their work does.
figures_change_the_plan() {
    job 8x1 trace=1 network=latency=1ms,overhead=1us -- calls times=3 barrier
    counts 1 '^coll:sparse: fastest for barrier on 8 nodes is [a-z]+ radix=8 rails=1 segment=[0-9]+$'
    job 8x1 trace=1 network=latency=1us,overhead=1ms -- calls times=3 barrier
    counts 1 '^coll:sparse: fastest for barrier on 8 nodes is [a-z]+ radix=[23] '
}

own_figures() {
    job 8x1 trace=1 network=latency=1us,overhead=1ms -- calls barrier \
        'dup=network latency=1ms,overhead=1us' barrier
    counts 1 '^coll:sparse: fastest for barrier on 8 nodes is [a-z]+ radix=[23] '
    counts 1 '^coll:sparse: fastest for barrier on 8 nodes is [a-z]+ radix=8 '
}

# `sent CHOICE LAYOUT CALL...` sets `messages` and `peers` from the report.
sent() {
    job "$2" "${*: -1}_inter_node=$1" -- calls "${@:3}"
    messages=$(sed -En 's/^transport.* network=([0-9]+).*/\1/p' report)
    peers=$(sed -En 's/^peers most=[0-9]+ mean=//p' report)
}

radix() {
    local radix
    for radix in 2:24 8:56; do
        sent "dissemination radix=${radix%:*}" 8x1 barrier
        ((messages == ${radix#*:})) || complain "$messages messages at radix ${radix%:*}"
    done
}

rails() {
    local rails
    for rails in 1:0.25 2:0.50 4:1.00; do
        sent "direct rails=${rails%:*}" 2x4 bytes=100000 allreduce
        [[ $peers == "${rails#*:}" ]] || complain "$peers peers a rank on ${rails%:*} rails"
    done
}

# Left to Open MPI, a rank whose connections are not counted would make one call a tick: a second.
sockets_are_polled() {
    shim=faulty limit=30 job 3x3 -x FAULT=uncounted --mca mpi_event_tick_rate 1000000 -- \
        calls times=100 allreduce
    [[ -f struck ]] || skip # btl/tcp is no library of its own
}

too_few_peers() {
    refused 'coll_sparse_max_peers: 2 is too few for the 8 nodes of MPI_COMM_WORLD; .* is 5$' \
        8x1 max_peers=2 -- calls bcast
    lacks '^started'
    job 8x1 max_peers=5 -- calls every
    has '^peers most=5 ' report
    lacks '^coll:sparse'
}

# Two ranks a node can share five links, and one cannot.
too_few_peers_for_a_part() {
    job 8x2 max_peers=3 -- calls every alternate every alternate every
    has '^passed'
    counts 2 '^coll:sparse: warning: coll_sparse_max_peers: 3 is too few for the 8 nodes of a .* 5$'
}

# `differing SETTING PATTERN`, on the last rank.
differing() {
    prologue="((rank < 2)) || export OMPI_MCA_coll_sparse_$1" \
        refused "$2.* between rank 0 and rank 2" 3 -- calls bcast
}

differing_lines() {
    rules 'network cloud' 'include default'
    printf '%s\n' 'network ethernet' 'include default' >other.rules
    differing dynamic_rules_filename=other.rules 'rules differ'
}

check quick "the parameter beats the file" parameter_beats_file
check quick "eager limits that differ" eager_limits_differ
check quick "eager limits that differ, in a session" eager_limits_differ_in_a_session
check usual "an eager limit too small to cut by" small_eager_limit
check usual "the figures change the plan" figures_change_the_plan
check usual "radix" radix
check quick "rails" rails
check quick "sockets are polled" sockets_are_polled
check usual "too few peers" too_few_peers
check usual "too few peers for a part of the job" too_few_peers_for_a_part
check quick "absurd figures" refused 'coll_sparse_network: "bandwidth=0gbit" is not auto, ethernet' \
    2 network=bandwidth=0gbit -- calls bcast
check usual "no peers" refused 'coll_sparse_max_peers: "0" is not auto or' 2 max_peers=0 -- calls bcast
check usual "a network in the info key" own_figures
check usual "differing networks" differing network=cloud coll_sparse_network
check usual "differing network lines" differing_lines
check usual "differing max_peers" differing max_peers=8 coll_sparse_max_peers
