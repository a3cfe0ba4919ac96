#!/usr/bin/env bash
# Rules decide what runs, or the user is told why not.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `decided COLLECTIVE BYTES WHAT`: the trace has that decision.
decided() { has "^coll:sparse: $1 ranks=[0-9]+ nodes=[0-9]+ bytes=$2 .*$3"; }

first_match() {
    rules 'allreduce inter_node 4- * tree' \
        'allreduce inter_node 3 0-1k doubling' \
        'allreduce inter_node * * ring' \
        'bcast,reduce intra_node 2 1k- p2p' \
        'alltoall global 2-5 * flat' \
        'gather global 6- * flat' \
        'scan global * * previous'
    launch 2,1,2 trace=1 -- calls bytes=1024 allreduce bcast reduce alltoall gather scan \
        bytes=1025 allreduce bytes=1023 bcast nonblocking alltoall persistent allreduce
    decided allreduce 1024 'inter_node=doubling rule=site.rules:2$'
    decided allreduce 1025 'inter_node=ring rule=site.rules:3$'
    decided bcast 1024 'global=hierarchical intra_node=p2p .*rule=site.rules:4$'
    decided reduce 1024 'intra_node=p2p .*rule=site.rules:4$'
    decided bcast 1023 'global=previous rule=none$'
    decided alltoall 1024 'global=flat .*rule=site.rules:5$'
    decided gather 1024 'global=previous rule=none$'
    decided scan 1024 'global=previous rule=site.rules:7$'
    decided alltoall 1023 'global=flat .* form=nonblocking$'
    decided allreduce 1023 'inter_node=doubling .* form=persistent$'
    lacks warning
}

# The first node matches no rule, and must not fall back alone.
nodes_of_different_sizes() {
    rules '* intra_node 3 * p2p' '* intra_node 4 * tuned'
    options=--world random 2,3,1,4
}

include_default() {
    rules 'bcast global * * previous' 'include default' 'reduce global * * previous'
    launch 2 trace=1 -- calls bcast reduce
    decided bcast 8 'global=previous rule=site.rules:1$'
    decided reduce 8 'global=hierarchical .*rule=default.rules:[0-9]+$'
}

skipped_with_a_warning() {
    rules 'alltoall inter_node * * direct' 'allreduce inter_node * * ring' \
        'bcast global * * xhc' 'gather intra_node * * adapt' '* inter_node * * tree'
    job 2,1,2 round_robin overlay=circulant trace=1 -- \
        calls bytes=64 alltoall bcast gather matrices allreduce
    local line=0 collective
    for collective in alltoall allreduce bcast gather; do
        has "^coll:sparse: warning: site.rules:$((++line)): .*$collective"
        decided $collective 64 'inter_node=tree rule=site.rules:5$'
    done
}

han_file() {
    rules '2 # collectives' 'allreduce 1' ' global_communicator 1' '  1 2' '   0 han' \
        '   1000 tuned' '7 1' ' 0 1' '  1 1' '   0 1'
    launch 2x2 trace=1 -- calls allreduce bcast reduce bytes=1000 allreduce
    decided allreduce 8 'global=hierarchical .*rule=site.rules:5$'
    decided allreduce 1000 'global=tuned rule=site.rules:6$'
    decided bcast 8 'intra_node=basic .*rule=site.rules:10$'
    decided reduce 8 'global=hierarchical .*rule=default.rules'
}

# Equal in meaning, though saved in another way.
same_rules_saved_differently() {
    printf 'bcast intra_node * 1024- p2p\n' >0.rules
    printf '\xef\xbb\xbf# site\r\nBCAST\tIntra_Node\t*\t1KiB-\tP2P' >1.rules
    # shellcheck disable=SC2016 # for the ranks' shell
    prologue='export OMPI_MCA_coll_sparse_dynamic_rules_filename=$rank.rules' \
        job 2 -- calls bytes=1024 bcast
    has '^call bcast hierarchical/p2p' report
}

info_key() {
    launch 3 trace=1 -- calls 'dup=bcast intra_node * * p2p' bcast reduce \
        'set=bcast global * * flat' bytes=9 bcast world bytes=10 bcast
    decided bcast 8 'intra_node=p2p .*rule=coll_sparse_rules:1$'
    decided bcast 9 'global=flat .*rule=coll_sparse_rules:1$'
    decided bcast 10 'intra_node=shm .*rule=default.rules'
    has '^passed'
}

# `stopped_at_start PATTERN [LAYOUT]`
stopped_at_start() {
    refused "$1" "${2:-3}" -- calls bcast
    lacks '^started'
}

bad_file() {
    rules '# one' '# two' 'allreduce  internode * * tree'
    stopped_at_start 'site.rules:3:12: unknown level "internode"; did you mean "inter_node"\?$' "$1"
}

unknown_component() {
    rules 'bcast global * * witness'
    stopped_at_start 'site.rules:1:18: .*witness'
}

missing_file() {
    OMPI_MCA_coll_sparse_dynamic_rules_filename=absent.rules \
        stopped_at_start 'absent.rules.*No such'
}

# `other_file_on_node1 FILE PATTERN`
other_file_on_node1() {
    rules 'bcast global * * flat'
    echo 'bcast global * * previous' >other.rules
    prologue="[[ \$node != node1 ]] || export OMPI_MCA_coll_sparse_dynamic_rules_filename=$1" \
        stopped_at_start "$2" 2x2
}

differing_info_keys() {
    # shellcheck disable=SC2016 # for the ranks' shell
    prologue='((rank < 2)) || set -- "${@/flat/previous}"' \
        refused 'coll_sparse_rules differ between rank 0 and rank 2' 3 -- \
        calls 'dup=bcast global * * flat' bcast
}

check quick "the first match wins" first_match
check usual "nodes of different sizes" nodes_of_different_sizes
check usual "include default" include_default
check quick "rules that cannot apply" skipped_with_a_warning
check quick "a file of coll/han" han_file
check usual "the same rules, saved differently" same_rules_saved_differently
check quick "the info key" info_key
check quick "a bad file" bad_file 3
check usual "a bad file on 2x2" bad_file 2x2
check usual "a component that is not there" unknown_component
check usual "a missing file" missing_file
check usual "a file missing on one node" other_file_on_node1 absent.rules 'absent.rules.*node1'
check quick "differing files" other_file_on_node1 other.rules \
    'rules differ between rank 0 and rank 2$'
check usual "a bad info key" refused 'coll_sparse_rules:1:7: unknown level' 3 -- \
    calls 'dup=bcast gobal * * flat' bcast
check usual "differing info keys" differing_info_keys
