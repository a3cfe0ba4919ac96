#!/usr/bin/env bash
# Buffers on a stand-in for a GPU, where any access by the host crashes.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/../mpi/lib.bash"

# Only 5.0 asks an accelerator that can be replaced; 4.1 would need a build with CUDA.
needs_accelerator() { (($(openmpi_major) >= 5)) || skip; }

# The trace shows who ran the calls. So would a report, but counting avoids the short path.
device() {
    local collective form
    needs_accelerator
    launch "$@" trace=1 -- ../engine/device
    has '^passed'
    lacks 'global=previous'
    for collective in $(collectives); do
        for form in '' ' form=nonblocking' ' form=persistent'; do
            has "^coll:sparse: $collective .*global=(hierarchical|flat) .*rule=[^ ]*$form\$"
        done
    done
}

# `under RULE PATTERN LAYOUT`: the trace must show the rule's effect.
under() {
    ruled "$1" device "${@:3}"
    has "$2"
}

host_access_crashes() {
    needs_accelerator
    needs_no_sanitizer
    ! launch 2 -- ../engine/device blind || complain "the job succeeded"
    has 'Segmentation fault'
}

check quick "the host cannot touch the device" host_access_crashes
check usual "2 ranks" device 2
check quick "3 ranks" device 3
check quick "2,1,3" device 2,1,3
check usual "2x2 round-robin, little scratch" device 2x2 round_robin max_scratch=256k
check usual "cma" under '* intra_node * * cma' intra_node=cma 3
check usual "p2p" under '* intra_node * * p2p' intra_node=p2p 3
check usual "delegated" under $'* intra_node * * basic\n* inter_node * * basic' inter_node=basic 2,2
