#!/usr/bin/env bash
# Each parameter takes effect, however it is given, and a wrong one stops the job.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

only_when_asked() {
    unset OMPI_MCA_coll
    launch 2 trace=1 -- calls every
    lacks '^coll:sparse'
    job 2 priority=45 -- calls every
    launch 2 priority=5 trace=1 -- calls every
    lacks '^coll:sparse'
}

listed_by_ompi_info() {
    local collective level parameter
    ompi_info --param coll sparse --level 9 --parsable >output
    for parameter in priority:45 overlay:spread max_peers:auto network:auto reproducible:false \
        max_scratch:64m max_shm:64m max_dynamic_errors:10 dump_dynamic_rules:false trace:false \
        report: dynamic_rules_filename: stall_warning:600 stall_abort:0; do
        has ":coll_sparse_${parameter/:/:value:}$"
    done
    for collective in $(collectives); do
        for level in global:hierarchical intra_node:cma inter_node:ring; do
            has ":coll_sparse_${collective}_${level%:*}:value:auto$"
            has ":coll_sparse_${collective}_${level%:*}:help:.*${level#*:}"
        done
    done
}

# `every_pair LEVEL CHOICE`: all 17 parameters of a level, against a file that says otherwise.
every_pair() {
    local collective settings=()
    rules '* global * * hierarchical' '* intra_node * * shm' '* inter_node * * tree'
    for collective in $(collectives); do settings+=("${collective}_$1=$2"); done
    job 2,1,1 trace=1 "${settings[@]}" -- calls every
    for collective in $(collectives); do has "^coll:sparse: $collective .* $1=$2 "; done
}

ways_to_set() {
    mkdir .openmpi
    echo 'coll_sparse_gather_intra_node = p2p fanin=2' >.openmpi/mca-params.conf
    HOME=$PWD OMPI_MCA_coll_sparse_reduce_intra_node=p2p \
        job 2 trace=1 --mca coll_sparse_bcast_intra_node "p2p segment=1k" -- calls every
    for collective in bcast reduce gather; do
        has "^coll:sparse: $collective .* intra_node=p2p.* rule=.*_${collective}_intra_node"
    done
    counts 3 'intra_node=p2p'
}

through_mpi_t() {
    launch 2,1 scan_global=previous 'bcast_inter_node=ring segment=4k' -- \
        variables coll_sparse_bcast_inter_node coll_sparse_reduce_global coll_sparse_overlay
    has '^coll_sparse_bcast_inter_node=ring segment=4k$'
    has '^coll_sparse_reduce_global=auto$'
    has '^coll_sparse_overlay=spread$'
    has '^passed'
}

overlays() {
    local overlay
    for overlay in ring_tree:4 circulant:5 mesh:7 spread:7; do
        job 8x1 "overlay=${overlay%:*}" -- calls bytes=100000 every
        has "^peers most=${overlay#*:} " report
    done
}

messages() { sed -En "s/^transport.* $1=([0-9]+).*/\\1/p" report; }

# `more_messages TRANSPORT LAYOUT COLLECTIVE SETTING OTHER_SETTING`
more_messages() {
    local few
    job "$2" "$4" -- calls bytes=1000000 "$3"
    few=$(messages "$1")
    job "$2" "$5" -- calls bytes=1000000 "$3"
    (($(messages "$1") > 2 * few)) || complain "$few messages, and then $(messages "$1")"
}

max_shm() {
    job 2 max_shm=0 -- calls bytes=100000 every usage
    has '^transport shm=0 cma=0 p2p=[1-9]' report
    has '^shared 0$'
    job 2 max_shm=512k -- calls bytes=100000 every nonblocking every persistent every usage
    has '^transport shm=[1-9]' report
    (($(sed -n 's/^shared //p' output) <= 512 * 1024))
}

earning_shared_memory() {
    job 2 -- calls allreduce usage times=100 allreduce usage
    [[ $(grep '^shared' output | paste -sd,) == 'shared 0,shared '[1-9]* ]]
}

max_dynamic_errors() {
    rules '* intra_node * * libnbc' 'include default'
    job 2 -- calls every
    (($(grep -c '^coll:sparse: warning: site.rules:1' output) >= 10))
    (($(grep -c '^coll:sparse: warning: ' output) <= 2 * 10))
    job 2 max_dynamic_errors=1 -- calls every
    has '^coll:sparse: warning: '
    (($(grep -c '^coll:sparse: warning: ' output) <= 2))
    job 2 max_dynamic_errors=0 -- calls every
    lacks '^coll:sparse'
}

dump_dynamic_rules() {
    rules '# a comment' 'bcast intra_node 2-4 1k- p2p' 'include default'
    job 3 dump_dynamic_rules=1 scan_global=flat -- calls bcast
    counts 1 '^coll:sparse: rule: bcast +intra_node +2-4 +1k- +p2p +# site.rules:2$'
    counts 1 '^coll:sparse: rule: scan +global .* flat +# coll_sparse_scan_global$'
    has '^coll:sparse: rule: .* # default.rules:[0-9]+$'
}

# Below sparse, coll/han would add the calls that make its sub-communicators.
without_han=(-x OMPI_MCA_coll_han_priority=-1)

trace() {
    rules '# a comment' 'allreduce inter_node * * tree'
    launch 2x2 "${without_han[@]}" trace=1 -- calls times=5 allreduce bcast nonblocking allreduce
    local choices='global=hierarchical intra_node=shm inter_node=tree rule=site.rules:2'
    counts 1 "^coll:sparse: allreduce ranks=4 nodes=2 bytes=8 $choices$"
    counts 1 "^coll:sparse: allreduce ranks=4 nodes=2 bytes=8 $choices form=nonblocking$"
    counts 1 '^coll:sparse: bcast ranks=4 nodes=2 bytes=8 global=previous rule=none$'
    counts 3 '^coll:sparse'
}

report() {
    rules 'allreduce inter_node * * tree' 'scan global * * previous'
    launch 2x2 "${without_han[@]}" report=- -- calls times=5 allreduce times=2 bcast times=1 scan
    counts 1 '^call allreduce hierarchical/shm/tree calls=20 bytes=160 seconds=[0-9.]*[1-9]'
    counts 1 '^call bcast previous calls=8 bytes=64 '
    counts 1 '^fallback no_rule calls=8$'
    counts 1 '^fallback by_rule calls=4$'
    counts 1 '^transport .* network=10$'
    counts 1 '^peers most=1 mean=0.50$'
}

unwritable_report() {
    launch 2 report=absent/report -- calls bcast
    counts 1 '^coll:sparse: warning: .*absent/report'
    has '^call bcast '
}

wrong() { refused "$2" 3 "$1" -- calls bcast; }
differing() {
    prologue="((rank < 2)) || export OMPI_MCA_coll_sparse_$1" \
        refused "$2.* between rank 0 and rank 2" 3 -- calls bcast
}

# Ranks agree on the value, however they spell it.
booleans() {
    # shellcheck disable=SC2016 # for the ranks' shell
    local prologue='words=($WORDS); export OMPI_MCA_coll_sparse_reproducible=${words[rank]}'
    job 4 -x "WORDS=On yES true 1" trace=on dump_dynamic_rules=No -- calls bcast
    has '^coll:sparse: bcast '
    lacks '^coll:sparse: rule: |^---'
    job 4 -x "WORDS=Off NO false 0" trace=oFF dump_dynamic_rules=YES -- calls bcast
    has '^coll:sparse: rule: '
    lacks '^coll:sparse: bcast |^---'
    refused "reproducible differs between rank 0 and rank 2" 3 -x "WORDS=no off on" -- calls bcast
}

# Whatever ompi_info lists, so that no parameter is left out. Any text is the name of a file.
every_wrong_value() {
    local parameter levels='_(global|intra_node|inter_node)$'
    ompi_info --param coll sparse --level 9 --parsable |
        sed -En 's/.*:param:coll_sparse_([a-z_]*):value:.*/\1/p' |
        grep -Ev "$levels|^(build|report|dynamic_rules_filename)$" >parameters
    has '^priority$' parameters
    for parameter in $(<parameters); do
        refused "coll_sparse_$parameter: \"1x\" is not " 1 "$parameter=1x" -- calls bcast
    done
}

# The component must run to say so, although only its priority asks for it.
wrong_priority() {
    unset OMPI_MCA_coll
    wrong priority=high 'coll_sparse_priority.*high'
}

check quick "runs only when named or given a priority" only_when_asked
check quick "ompi_info lists the parameters" listed_by_ompi_info
check usual "the global parameters beat the file" every_pair global flat
check usual "the intra_node parameters beat the file" every_pair intra_node p2p
check quick "the inter_node parameters beat the file" every_pair inter_node ring
check quick "--mca, the environment and a parameter file" ways_to_set
check quick "parameters and counters through MPI_T" through_mpi_t
check usual "overlay" overlays
check usual "max_scratch" more_messages network 2x2 alltoall max_scratch=64m max_scratch=64k
check usual "segment" more_messages network 2x1 bcast "bcast_inter_node=tree segment=256k" \
    "bcast_inter_node=tree segment=16k"
check usual "message" more_messages network 2x1 bcast "bcast_inter_node=tree segment=256k" \
    "bcast_inter_node=tree segment=256k message=16k"
check usual "pipeline" ruled "bcast inter_node * * tree segment=16k" \
    more_messages network 2x2 bcast "bcast_global=hierarchical pipeline="{off,on}
check quick "max_shm" max_shm
check usual "shared memory is earned" earning_shared_memory
check usual "max_dynamic_errors" max_dynamic_errors
check quick "dump_dynamic_rules" dump_dynamic_rules
check quick "trace" trace
check quick "report" report
check usual "a report that cannot be written" unwritable_report
check quick "a wrong choice" wrong bcast_inter_node=rnig 'coll_sparse_bcast_inter_node.*ring'
check usual "a choice of another level" wrong bcast_global=shm 'coll_sparse_bcast_global.*flat'
check usual "a wrong overlay" wrong overlay=star 'coll_sparse_overlay.*circulant, ring_tree, mesh'
check usual "a wrong size" wrong max_scratch=lots 'coll_sparse_max_scratch.*lots'
check quick "booleans in any spelling" booleans
check usual "a wrong boolean" wrong reproducible=2 'coll_sparse_reproducible.*on, off, yes, no'
check usual "a negative count" wrong max_dynamic_errors=-1 'coll_sparse_max_dynamic_errors.*-1'
check usual "a number out of range" wrong jitter=4294967296 'coll_sparse_jitter.*4294967296'
check usual "a wrong priority" wrong_priority
check usual "a wrong value in every parameter" every_wrong_value
check quick "differing overlays" differing overlay=mesh overlay
check usual "differing choices" differing bcast_global=flat parameters
check usual "differing reproducible" differing reproducible=1 reproducible
check usual "differing max_scratch" differing max_scratch=1m max_scratch
