#!/usr/bin/env bash
# What the report says beyond its counts of calls and messages, which parameters.sh has.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `field LINE NAME` of the first line of the report that matches.
field() { grep -Em 1 "$1" report | sed -E "s/.* $2=([0-9.]+).*/\1/"; }
holds() { awk "BEGIN { exit !($1) }" || complain "not $1 in $(<report)"; }

# `late COLLECTIVE RANK HOST WAITERS LAYOUT [SETTING...]`: the rank sleeps for 0.1 s before each of five
# calls. A busy machine makes waits longer, so only their least is checked.
late() {
    passes stalls "late_$1s" "${@:5}" -x "LATE=$2" -x MILLISECONDS=100
    grep -m 1 '^late' report >worst
    has "^late rank=$2 host=$3 calls=[0-9]+ seconds=" worst
    holds "$(field ^late calls) >= 5 && $(field ^late seconds) > 0.3"
    holds "$(field "^size $1 " waiting) > 0.3 * $4"
    holds "$(field "^size $1 " waiting) <= $(field "^size $1 " seconds)"
    holds "$(field ^run waiting) > $(field ^run moving) / 2 && $(field ^run share) <= 100"
}

sizes_and_rules() {
    rules 'allreduce inter_node * 1k- ring' 'scan global * * flat' 'include default'
    job 2x2 bcast_inter_node=tree exscan_inter_node=tree -- calls bytes=8 times=3 allreduce bcast \
        bytes=4000 times=2 allreduce bytes=100 times=1 gatherv scatterv allgatherv alltoallv
    has '^run ranks=4 nodes=2 seconds=' report
    has '^size allreduce ranks=4 nodes=2 bytes=5-8 mean=8 calls=12 .* rule=default.rules:' report
    has '^size allreduce ranks=4 nodes=2 bytes=2049-4096 mean=4000 calls=8 .* rule=site.rules:1$' report
    has '^size bcast .* rule=coll_sparse_bcast_inter_node$' report
    counts 3 '^call (gatherv|scatterv|allgatherv) .* calls=4 bytes=400 ' report
    has '^call alltoallv .* calls=4 bytes=1600 ' report
    has '^unused rule=site.rules:2$' report
    has '^unused rule=coll_sparse_exscan_inter_node$' report
    counts 2 '^unused' report
    for kind in call size; do
        sed -En "s/^$kind .* seconds=([0-9.]+).*/\1/p" report | sort -c -g -r
    done
}

named_by_job() {
    unset SLURM_JOB_ID PBS_JOBID LSB_JOBID FLUX_JOB_ID JOB_ID
    launch 2 'report=%j.txt' -- calls bcast
    has '^call bcast ' [0-9]*.txt
    for collective in scan exscan; do
        launch 2 'report=of-%j.txt' -x LSB_JOBID=77/../x -- calls "$collective"
    done
    has '^call scan ' of-77_.._x.txt
    has '^call exscan ' of-77_.._x-2.txt
}

check quick "a late rank in allreduces" late allreduce 2 node1 3 2x2
check usual "a late rank, compared during the run" late allreduce 1 '.*' 2 3 -x WARM=26
check usual "a late root" late bcast 0 node0 3 2x2
check usual "a late rank in reduces" late reduce 3 node1 1 2x2
check quick "sizes and rules" sizes_and_rules
check usual "a report for each job" named_by_job
