#!/usr/bin/env bash
# Jobs that srun starts, on nodes whose NodeNames (cn0...) differ from their host names (node0...).
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `srun_job LAYOUT PLACEMENT PROGRAM [ARGUMENT...]`. It also reads `prologue`, as launch does.
srun_job() {
    needs_no_sanitizer
    ((EUID == 0)) || skip
    compgen -G '/usr/lib*/slurm*/mpi_pmix.so' >/dev/null ||
        compgen -G '/usr/lib/*/slurm*/mpi_pmix.so' >/dev/null || skip
    needs_cluster
    MPIRUN=srun OMPI_MCA_coll_sparse_report=$PWD/report OMPI_MCA_coll_sparse_trace=1 \
        timeout -k 5 90 "$srcdir/test/cluster" "$1" --distribution "$2" bash -c \
        "echo \"rank \$SLURM_PROCID on \$SLURMD_NODENAME\"; ${prologue-:}; exec \"\$@\"" - \
        "$programs/$3" "${@:4}" </dev/null >output 2>&1
}

# `placed PLACEMENT NODE`, with the node that rank 1 must be on.
placed() {
    srun_job 3,1,2 "$1" random --seed 17 --iterations 100 --max-bytes 400000
    has '^passed'
    has "^rank 1 on $2$"
    has '^coll:sparse: [a-z_]* ranks=6 nodes=3 '
    has '^transport shm=[1-9].* network=[1-9]' report
    lacks '^fallback' report
}

bounded_connections() {
    OMPI_MCA_coll_sparse_overlay=ring_tree srun_job 4x2 cyclic calls every connections
    has '^connections [1-5]$' # a ring of four, and one more link of the tree
}

# srun leaves the other ranks running when one fails, unless it is told of an abort.
turned_off() {
    local status=0
    export OMPI_MCA_coll_sparse_startup_timeout=2
    # shellcheck disable=SC2016 # for the ranks' shell
    prologue='[[ $SLURMD_NODENAME != cn1 ]] || export OMPI_MCA_coll=^sparse' \
        srun_job 2,2 block calls every || status=$?
    ((status != 0 && status != 124)) || complain "the exit status is $status"
    has '^coll:sparse: error: on host (cn|node)1 \(rank 2\) the component is missing'
}

check quick "block placement" placed block cn0
check quick "cyclic placement" placed cyclic cn1
check usual "the bound on connections" bounded_connections
check quick "turned off on one node" turned_off
