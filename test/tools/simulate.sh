#!/usr/bin/env bash
# The simulator's figures, against what can be worked out by hand.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

# gives NAME 'KEY: VALUE;...' CHOICE ARGUMENT...
gives() {
    local missing
    "$tool" simulate --force "inter_node=$3" "${@:4}" >found
    missing=$(tr ';' '\n' <<<"$2" | grep -vxFf found)
    verdict "$1" test -z "$missing"
    [[ -z $missing ]] || cat found
}

# A thousand bytes take one microsecond through each of the two ports.
model=(--latency 10 --overhead 0 --bandwidth 8)
gives 'one message' 'rounds: 1;messages: 1;busiest_link_bytes: 1000;estimated_time_us: 12.00' \
    tree -l 2x1 "${model[@]}" bcast 1000
gives 'overhead at both ends' 'estimated_time_us: 16.00' tree -l 2x1 "${model[@]}" --overhead 2 \
    bcast 1000
gives 'a round trip past the eager limit' 'estimated_time_us: 32.00' tree -l 2x1 "${model[@]}" \
    --eager-limit 999 bcast 1000
gives 'senders share a port' 'connections: 8;estimated_time_us: 19.00' direct -l 9x1 -o mesh \
    "${model[@]}" bcast 1000
gives 'receivers share a port' 'estimated_time_us: 19.00' direct -l 9x1 -o mesh "${model[@]}" \
    --shm-bandwidth 1e9 gather 1000
gives 'reductions take time' 'estimated_time_us: 14.00' tree -l 2x1 "${model[@]}" \
    --reduction-speed 0.5 reduce 1000
gives 'shared memory' 'messages: 0;estimated_time_us: 5.00' tree -l 2 -f intra_node=shm \
    --shm-latency 3 --shm-bandwidth 1 bcast 1000
gives 'figures from --network' 'estimated_time_us: 16.00' tree -l 2x1 \
    --network latency=10us,overhead=2us,bandwidth=8gbit bcast 1000

# Four frames of 9,000 bytes: each takes 9 us through a port, and 36 us of a connection.
free_node=(--shm-latency 0 --shm-bandwidth 1e9)
gives 'the rate of a connection' 'estimated_time_us: 136.00' 'tree segment=1m' -l 2x1 \
    "${model[@]}" --connection 2 bcast 36000
gives 'rails fill the port' 'connections: 4;estimated_time_us: 55.00' 'tree rails=4 segment=1m' \
    -l 2x8 "${model[@]}" "${free_node[@]}" --connection 2 bcast 36000
# The root's node sends eight messages: all from its leader, or shared among its ranks.
work=(--latency 10 --overhead 2 --bandwidth 1e5 "${free_node[@]}")
gives 'one rank does the work' 'estimated_time_us: 28.00' direct -l 9x8 -o mesh "${work[@]}" bcast 8
gives 'carriers share the work' 'estimated_time_us: 20.00' direct -l 9x8 "${work[@]}" bcast 8

gives 'a large job, rank by rank' 'rounds: 12;messages: 4095;played: every rank' 'tree radix=2' \
    -l 4096x64 bcast 8
gives 'one node for all' 'messages: 16773120;connections: 4096;played: one node, which stands for all' \
    ring -l 4096x1 allgather 8
gives 'extrapolation' 'messages: 1072693248;busiest_link_bytes: 1073741824' 'tree segment=1k' \
    -l 1024x1 bcast 1g
gives 'lengths that arrive with the data' 'messages: 2;busiest_link_bytes: 2512' tree -l 2x2 -o mesh \
    gatherv 1000

# between NAME KEY LEAST MOST ARGUMENT...
between() {
    local value
    value=$(
        [[ -n ${SPARSE_SANITIZERS-} ]] || ulimit -v $((2 << 20))
        "$tool" simulate "${@:5}" | sed -n "s/^$2: \([0-9]*\).*/\1/p"
    )
    verdict "$1" test "${value:--1}" -ge "$3" -a "${value:--1}" -le "$4"
    echo "# $2: $value"
}

# 64 x 65,472 blocks of 64k take 21.97 s through a port.
between 'alltoall on 1024x64' estimated_time_us 21970000 66000000 -l 1024x64 alltoall 64k
between 'allreduce on 4096x64' estimated_time_us 10 1000 -l 4096x64 allreduce 64k

# The nodes of three and of four ranks have twelve blocks for each other, and three rails.
between 'an alltoall loads its rails evenly' busiest_link_bytes 400000 400000 \
    -l 3,1,4,2 -n auto alltoall 100000
between 'an alltoallv may be large, and gets all rails' connections 12 18 -l 4x2 -n auto alltoallv 100000

# A scan over dealt ranks is a chain through all of them. It has as many rounds, or is refused.
between 'a chain is played whole' rounds 511 100000 -l 64x8 --round-robin scan 1m
refuses 'a chain that is too long' 1 'no sound estimate' simulate -l 16384x8 --round-robin scan 1m

refuses 'too many headers' 1 'all of it must be played' simulate -l 4096x64 alltoallv 8
refuses 'another component' 1 'another component' simulate -l 4x2 -f inter_node=tuned bcast 8
refuses 'no bytes' 1 'nothing to simulate' simulate -l 4x2 bcast 0
refuses 'no bandwidth' 2 '--bandwidth takes a number' simulate -l 4x2 --bandwidth 0 bcast 8
refuses 'wrong latency' 2 'not "nan"' simulate -l 4x2 --latency nan bcast 8
refuses 'wrong network' 2 'not "token_ring"' simulate -l 4x2 --network token_ring bcast 8
