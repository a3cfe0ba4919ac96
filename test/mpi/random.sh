#!/usr/bin/env bash
# Random calls of every collective and form: on many layouts, and under every algorithm.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

large() { bytes=6000000 iterations=120 random "$@"; }
tiny() { bytes=20000 random "$@"; }

# `forced COLLECTIVES LEVEL CHOICE COMMAND...`: the report must show the choice for each of them.
forced() {
    local collective
    options="--collective ${1//,/ --collective } ${options-}" \
        ruled "$1 $2 * * $3" "${@:4}"
    for collective in ${1//,/ }; do has "^call $collective ([a-z0-9/-]*/)?${3%% *}[/ ]" report; done
    [[ $2 != intra_node ]] || has "^transport.* ${3%% *}=[1-9]" report
}

check quick "2 ranks" large 2
check usual "3 ranks" large 3
check quick "5 ranks" random 5
check usual "13 ranks" random 13
check quick "3,1,4,2" random 3,1,4,2
check usual "1,2,1,1,3,1,1" random 1,2,1,1,3,1,1
check usual "2,3, large" large 2,3
check usual "6x1" random 6x1
check quick "3,2,3 round-robin" random 3,2,3 round_robin
check quick "two hops" with iterations=80 random 2,1,1,3,1,2,1,1 max_peers=5
check usual "two hops, with shared links" with iterations=50 tiny 10x2 max_peers=4 round_robin
check usual "three hops" with iterations=30 with options=--world tiny 22x1 max_peers=10
check usual "more ranks than carriers" with iterations=60 random 11,9
check usual "one large node" with iterations=60 random 1,10,2 round_robin
check usual "rails on a network that needs many" with iterations=80 \
    random 4,3 network=latency=100ns,overhead=10ns,connection=100mbit
check usual "the figures of a fabric" with iterations=80 random 2,3,1,2 network=fabric
check quick "circulant" random 2,1,1,3,1,2 overlay=circulant
check quick "ring_tree" random 2,1,1,3,1,2 overlay=ring_tree
check quick "mesh" random 2,1,3,1,1 overlay=mesh
check quick "reproducible" random 3,1,2 round_robin reproducible=1
check usual "reproducible on ring_tree" random 1,2,1,2,1 reproducible=1 overlay=ring_tree
check usual "reproducible on one node" random 6 reproducible=1
check quick "small max_scratch" random 2,3,1 max_scratch=32k
check usual "small max_scratch on one node" random 4 max_scratch=4k
check usual "small max_shm" random 3,2 max_shm=400k
check quick "jitter" tiny 3,1,2 jitter=1
check usual "jitter on one node" random 4 jitter=2

every=$(collectives | paste -sd,)
check usual "pipeline=off" forced "$every" global "hierarchical pipeline=off" random 3,1,2
check usual "order=fixed" forced "$every" global "hierarchical order=fixed" random 2,3 round_robin
check usual "fanin=2" forced "$every" intra_node "shm fanin=2" random 7,2
check full "fanin=1" forced "$every" intra_node "shm fanin=1" random 5

while read -r algorithm level overlay implemented; do
    [[ $algorithm != previous && $algorithm != hierarchical ]] || continue
    force=(forced "$implemented" "$level")
    layout=2,1,1,3,1
    [[ $level != intra_node ]] || layout=4,2
    # Scans by doubling need consecutive ranks, which few of the random communicators have.
    when=usual
    [[ ! $algorithm =~ ^(flat|cma|ring|halving)$ ]] || when=quick
    check $when "$algorithm" with iterations="$([[ $algorithm == doubling ]] && echo 500 || echo 150)" \
        "${force[@]}" "$algorithm" \
        random $layout overlay="$overlay"
    [[ $level != global ]] || continue
    if [[ $level == inter_node ]]; then
        check usual "$algorithm on rails" with options=--world with bytes=60000 "${force[@]}" \
            "$algorithm radix=3 rails=3" random 3,2,2,3
        [[ $overlay == mesh ]] || check full "$algorithm over two hops" with options=--world \
            "${force[@]}" "$algorithm" random 2,1,1,3,1,2,1,1 max_peers=5
    fi
    segment=100
    [[ $algorithm != cma ]] || segment=20k # smaller messages are copied
    [[ $algorithm != halving && $algorithm != shortest ]] || segment="1000 message=256"
    check usual "$algorithm, tiny segments" "${force[@]}" "$algorithm segment=$segment" \
        "$([[ $algorithm == cma ]] && echo random || echo tiny)" 3,1,2 round_robin \
        overlay="$overlay" max_scratch=64k
done < <("$programs/tables" algorithms)

while read -r pattern implemented; do
    force=(forced "$implemented" intra_node)
    check quick "pattern=$pattern" "${force[@]}" "shm pattern=$pattern" random 5,2
    check usual "pattern=$pattern, tiny segments" "${force[@]}" \
        "p2p pattern=$pattern segment=100" tiny 3,2
    check full "pattern=$pattern on one node" "${force[@]}" "shm pattern=$pattern" random 5
done < <("$programs/tables" patterns)
check usual "scans by exchange" with iterations=400 \
    forced scan,exscan intra_node "p2p pattern=exchange segment=100" tiny 4,1,3
