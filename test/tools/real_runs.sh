#!/usr/bin/env bash
# Holds explain to what real jobs trace, and simulate to the messages that they send.
# shellcheck source=test/mpi/lib.bash
. "${srcdir:?}/test/mpi/lib.bash"

# Fills `calls` with every collective at three sizes. Twelve ranks, or a divisor, share them evenly.
list_calls() {
    local collective bytes root=0
    calls=()
    for collective in $(collectives); do
        for bytes in 96 4800 153600; do
            calls+=("$collective" "$bytes" $((root++ % 4)))
        done
    done
}

# `run LAYOUT [OPTION...]` runs the calls as a job, under the settings that these options of the
# tool stand for, and leaves the tool's command line in `options`.
run() {
    local option settings=(trace=1 report=report) program=(../tools/calls)
    options=(--network auto --layout "$@")
    for option in "${@:2}"; do
        case $option in
        --round-robin) settings+=(--map-by node) ;;
        --non-commutative) program+=("$option") ;;
        --reproducible) settings+=(reproducible=1) ;;
        --overlay=*) settings+=("${option#--}") ;;
        --max-peers=*) settings+=("max_peers=${option#*=}") ;;
        --network=*) settings+=("${option#--}") ;;
        --max-scratch=*) settings+=("max_scratch=${option#*=}") ;;
        --force=*) option=${option#*=} && settings+=("allreduce_$option") ;;
        esac
    done
    [[ ! -f site.rules ]] || options+=(--rules site.rules)
    list_calls
    launch "$1" "${settings[@]}" -- "${program[@]}" "${calls[@]}"
}

explained() {
    local option own=()
    for option in "${options[@]}"; do
        [[ $option == --force=* && $1 != allreduce ]] || own+=("$option")
    done
    ompi-sparse explain "${own[@]}" "$@" | sed -n 1p
}

# A job traces each decision once, at the first size that has it. Stock components add calls.
traces() {
    local i collective bytes
    run "$@"
    sed -n 's/^coll:sparse: \([a-z_]* ranks=\)/\1/p' output >traced
    while read -r collective _ _ bytes _; do
        explained "$collective" "${bytes#bytes=}"
    done <traced >expected
    diff traced expected >&2
    sed -i 's/ bytes=[0-9]*//' traced
    for ((i = 0; i < ${#calls[@]}; i += 3)); do
        has "^$(explained "${calls[@]:i:2}" | sed 's/ bytes=[0-9]*//')\$" traced
    done
}

messages() {
    local i sum=0 count
    run "$@"
    for ((i = 0; i < ${#calls[@]}; i += 3)); do
        count=$(ompi-sparse simulate "${options[@]}" --root "${calls[i + 2]}" "${calls[@]:i:2}")
        count=${count#*messages: }
        sum=$((sum + ${count%%$'\n'*}))
    done
    has "^transport .* network=$sum\$" report
}

both() {
    traces "$@"
    messages "$@"
}

nonblocking() {
    local collective
    rules 'bcast,allreduce inter_node * * tuned' 'allreduce inter_node * * ring' 'include default'
    launch 2x2 trace=1 -- ../bench/collbench -t 0.001 -s 64 iallreduce ibcast
    for collective in allreduce bcast; do
        has "^coll:sparse: $(ompi-sparse explain -r site.rules -l 2x2 --nonblocking $collective 64 |
            sed -n 1p)\$"
    done
}

mixed='bcast global * 100k- previous
gather global 6-12 0-1k tuned
scatter,barrier global * * flat
reduce inter_node * 4k- basic
allreduce,allgather intra_node 3 * p2p
* inter_node * 0-1k direct
* inter_node 3- 0-8k doubling
* inter_node * 100k- halving segment=32k
* inter_node * * ring'
with_components() { ruled "$mixed" traces "$@"; }
partial() {
    rules 'allreduce,scan inter_node * 1k- doubling' 'bcast intra_node 1 * p2p'
    traces "$@"
}

check quick 'explain: one node' traces 4
check quick 'explain: mixed rules' with_components 3,1,2
check quick 'explain: dealt ranks, ordered op' with_components 3x2 --round-robin --non-commutative
check quick 'explain: reproducible' with_components 2x2 --reproducible --overlay=ring_tree
check quick 'explain: calls without a rule' partial 2,1,1 --force=inter_node=ring
check quick 'explain: non-blocking' nonblocking
check quick 'defaults' both 3,1,2
check quick 'simulate: dealt ranks, ordered op' messages 3x2 --round-robin --non-commutative
check quick 'simulate: little scratch' messages 6x1 --max-scratch=256k --overlay=ring_tree
check quick 'simulate: rails' messages 2x3 --network=cloud
check quick 'simulate: few peers' messages 12x1 --max-peers=6
while read -r name level overlay served; do
    [[ $level != inter_node ]] || check quick "simulate: $name" \
        ruled "$served $level * * $name" messages 2,1,1,1,1 --overlay="$overlay"
done < <("$programs/tables" algorithms)
check full 'twelve nodes' both 12x1
