#!/usr/bin/env bash
# Handing a level to another component: seen from that component, and right with the stock ones.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

witness() {
    cp "$programs/.libs/mca_coll_witness.so" .
    export OMPI_MCA_opal_mca_base_component_path+=":$PWD"
    "$@"
}

never_chosen_by_itself() {
    job 2,1 -- calls every
    lacks '^witness'
}

# `whole_calls LEVEL LAYOUT RANKS`: the witness gets each call as the user made it.
whole_calls() {
    local collective
    rules "* $1 * * witness" 'include default'
    launch "$2" -- calls every
    has '^passed'
    for collective in $(collectives); do
        counts 1 "^witness: $collective ranks=$3 for $collective$"
    done
}

# `parts LEVEL CHOICE SIZES...` on nodes of 4, 1 and 2: the witness sees groups of those sizes only.
parts() {
    local collective size
    rules "* $1 * * witness" "$2" 'include default'
    job 4,1,2 -- calls every
    for collective in $(collectives); do
        for size in "${@:3}"; do has "^witness: [a-z_]+ ranks=$size for $collective$"; done
        has "^call $collective hierarchical/.*witness" report
    done
    lacks "^witness: [a-z_]+ ranks=[^$(printf %s "${@:3}")]"
}

# Sub-communicators cannot be made without waiting, and the witness has no such forms.
only_blocking_calls() {
    rules '* global * 8 witness' '* intra_node * * witness' '* inter_node * * witness' \
        'include default'
    job 2,2 -- calls nonblocking every persistent every
    lacks '^witness|warning'
}

# Delegation would change the order of the operands.
not_when_order_matters() {
    rules '* intra_node * * witness' 'include default'
    job 2x2 "$@" -- calls bytes=64 matrices allreduce reduce scan
    lacks '^witness'
    has '^coll:sparse: warning: site.rules:1'
}

absent_on_one_node() {
    rules '* inter_node * * tuned' 'include default'
    # shellcheck disable=SC2016 # for the ranks' shell
    OMPI_MCA_coll=^han prologue='[[ $node != node1 ]] || export OMPI_MCA_coll=^han,tuned' \
        job 2,1,2 priority=45 -- calls every
    has '^coll:sparse: warning: site.rules:1'
    lacks tuned report
}

# `stock COMPONENT LEVEL COLLECTIVES`: it must run those, and the rest must be right too.
# A whole call reaches the component with the user's own datatypes, where Open MPI has faults of
# its own (ompi_datatype_sndrcv drops the tail of some over 64 KiB), so those calls are kept plain.
# It also reads `nodes`, a layout.
stock() {
    local collective
    ompi_info --parsable >components
    grep -q "^mca:coll:$1:version" components || skip
    rules "* $2 * * $1" 'include default'
    launch "${nodes:-3,2,2}" report=report -- calls bytes=1000 every nonblocking every
    for collective in ${3-}; do has "^call $collective ([a-z0-9/]*/)?$1[/ ]" report; done
    if [[ -z ${3-} ]]; then
        has '^coll:sparse: warning: site.rules:1: '
        lacks "[ /]$1[/ ]" report
    elif [[ $2 == global ]]; then
        options=--plain runner=launch random "${nodes:-3,1,2}"
    elif [[ $1 =~ ^(adapt|sm|xhc|acoll|ucc)$ ]]; then
        # Without sparse too, their reductions fail on a datatype whose lower bound is not 0.
        options="--form blocking --plain" random 3,1,2
    else
        options="--form blocking" random 3,1,2
    fi
}

check usual "the witness is never chosen by itself" witness never_chosen_by_itself
check quick "global" witness whole_calls global 2,1 3
check usual "intra_node on a single node" witness whole_calls intra_node 3 3
check quick "intra_node" witness parts intra_node '* inter_node * * ring' 4 2
check quick "inter_node" witness parts inter_node '* intra_node * * p2p' 3
check usual "only blocking calls" witness only_blocking_calls
check usual "not under reproducible" witness not_when_order_matters reproducible=1
check usual "not for an op that does not commute" witness not_when_order_matters round_robin
check usual "a component that one node lacks" absent_on_one_node

iterations=100
for level in global intra_node inter_node; do
    when=usual
    [[ $level != intra_node ]] || when=quick
    check $when "tuned at $level" stock tuned $level "allgather allreduce alltoall bcast reduce"
    check usual "basic at $level" stock basic $level "$(collectives)"
    check usual "adapt at $level" stock adapt $level "bcast reduce"
done
check usual "libnbc at global" stock libnbc global "$(collectives)"
check usual "sm at intra_node" stock sm intra_node "allreduce barrier bcast reduce"
check usual "han at global" stock han global "allgather allreduce bcast gather reduce scatter"
check usual "han at inter_node" stock han inter_node bcast

# Without XPMEM, the xhc of Open MPI 6.0.0rc2 crashes in reductions of over 4 KiB.
check quick "xhc at intra_node" with bytes=1000 stock xhc intra_node "allreduce barrier bcast reduce"
# acoll declines fewer than 16 ranks. Told to take them, it hangs between nodes, without sparse too.
check quick "acoll at intra_node" with OMPI_MCA_coll_acoll_comm_size_thresh=2 \
    stock acoll intra_node "allreduce barrier bcast reduce"
check usual "acoll at global" with nodes=4x4 with iterations=30 \
    stock acoll global "allreduce barrier bcast reduce"
export UCX_TLS=self,tcp UCX_NET_DEVICES=eth0
check quick "ucc at inter_node" stock ucc inter_node "allreduce barrier bcast reduce"
check usual "ucc at global" stock ucc global "allreduce barrier bcast reduce"
for pair in libnbc:intra_node libnbc:inter_node sm:global sm:inter_node han:intra_node; do
    check usual "${pair/:/ declines at }" stock "${pair%:*}" "${pair#*:}"
done
