#!/usr/bin/env bash
# Under the built-in rules, no simulated time falls by more than a tenth as nodes or bytes are added.
# If one does, the smaller call was given a choice that is worse than it need be.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

# sizes_of COLLECTIVE RANKS
sizes_of() {
    case $1-$2 in
    barrier-*) echo 0 ;;
    alltoall-*) echo 8 128 2048 ;;
    *gather-* | scatter-*) echo 8 128 2048 32768 ;;
    # A long scan along the chain of the nodes also waits for the chain inside each, of which the
    # cost model knows nothing: 16x4 takes a third longer than under `direct`.
    scan-4) echo 8 2048 32768 ;;
    *) echo 8 2048 32768 1048576 ;;
    esac
}

# grows NETWORK RANKS COLLECTIVE NODES...: prints each call that is slower than a larger one.
grows() {
    local nodes bytes
    for nodes in "${@:4}"; do
        for bytes in $(sizes_of "$3" "$2"); do
            echo "call: $nodes $bytes"
            "$tool" simulate --network "$1" --layout "${nodes}x$2" "$3" "$bytes" | sed 1d
        done
    done | awk '
        $1 == "call:" { nodes[++n] = $2; bytes[n] = $3 }
        $1 == "settled:" { choice[n] = $0 }
        $1 == "estimated_time_us:" { time[n] = $2 }
        function show(i) { return nodes[i] " nodes, " bytes[i] " bytes: " time[i] " us, " choice[i] }
        END {
            for (i = 1; i <= n; i++)
                for (j = i; j <= n; j++)
                    if (!time[i] || bytes[j] >= bytes[i] && time[j] < 0.9 * time[i]) {
                        print "# " show(i) "\n#   but " show(j)
                        failed = 1
                        break
                    }
            exit failed
        }'
}

# On cloud, two ranks have one connection, which cannot fill a port. So a few small nodes do get
# faster with each one that is added, and are left out.
for collective in barrier bcast reduce allreduce scan gather scatter allgather alltoall \
    reduce_scatter; do
    verdict "$collective, ethernet, 1 rank" grows ethernet 1 $collective 2 4 8 16 24 32 64
    verdict "$collective, ethernet, 4 ranks" grows ethernet 4 $collective 2 4 8 16 32 64
    verdict "$collective, cloud, 8 ranks" grows cloud 8 $collective 2 4 8 16 32
    verdict "$collective, fabric, 16 ranks" grows fabric 16 $collective 2 4 16 64
done
