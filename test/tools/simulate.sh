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

# A thousand bytes take one microsecond on the wire.
model=(--latency 10 --overhead 0 --bandwidth 8)
gives 'one message' 'rounds: 1;messages: 1;busiest_link_bytes: 1000;estimated_time_us: 11.00' \
    tree -l 2x1 "${model[@]}" bcast 1000
gives 'overhead at both ends' 'estimated_time_us: 15.00' tree -l 2x1 "${model[@]}" --overhead 2 \
    bcast 1000
gives 'a round trip past the eager limit' 'estimated_time_us: 31.00' tree -l 2x1 "${model[@]}" \
    --eager-limit 999 bcast 1000
gives 'senders share a port' 'connections: 8;estimated_time_us: 18.00' direct -l 9x1 -o mesh \
    "${model[@]}" bcast 1000
gives 'receivers share a port' 'estimated_time_us: 18.00' direct -l 9x1 -o mesh "${model[@]}" \
    --shm-bandwidth 1e9 gather 1000
gives 'reductions take time' 'estimated_time_us: 13.00' tree -l 2x1 "${model[@]}" \
    --reduction-speed 0.5 reduce 1000
gives 'shared memory' 'messages: 0;estimated_time_us: 5.00' tree -l 2 -f intra_node=shm \
    --shm-latency 3 --shm-bandwidth 1 bcast 1000

gives 'leaders alone' 'rounds: 12;messages: 49152;connections: 24576;extrapolated: no' doubling \
    -l 4096x64 allreduce 8
gives 'one node for all' 'messages: 16773120;connections: 4096;played: one node, which stands for all' \
    ring -l 4096x1 allgather 8
gives 'extrapolation' 'messages: 1072693248;busiest_link_bytes: 1073741824' 'tree segment=1k' \
    -l 1024x1 bcast 1g

for collective in allreduce bcast allgather; do
    for bytes in 8 64k; do
        verdict "4096x64 $collective $bytes" grep -q '^estimated_time_us: [1-9]' < <(
            [[ -n ${SPARSE_SANITIZERS-} ]] || ulimit -v $((2 << 20))
            "$tool" simulate --layout 4096x64 "$collective" "$bytes"
        )
    done
done

refuses 'too much to relay' 1 'all of it must really move' simulate -l 4096x64 alltoall 8
refuses 'another component' 1 'another component' simulate -l 4x2 -f inter_node=tuned bcast 8
refuses 'no bytes' 1 'nothing to simulate' simulate -l 4x2 bcast 0
refuses 'no bandwidth' 2 '--bandwidth takes a number' simulate -l 4x2 --bandwidth 0 bcast 8
refuses 'wrong latency' 2 'not "nan"' simulate -l 4x2 --latency nan bcast 8
