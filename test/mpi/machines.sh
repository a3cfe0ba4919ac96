#!/usr/bin/env bash
# Machines as they really are. All ranks must go on together, with right results and no noise.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

iterations=80

quietly() {
    random "$@"
    lacks '^coll:sparse|^---|Signal'
}

# `faulty FAULT RANKS LAYOUT [SETTING...]`, where RANKS is a pattern of the shell.
faulty() {
    [[ $1 != *mmap ]] || export OMPI_MCA_memory=^patcher # it would overwrite the shim's mmap
    shim=faulty prologue="[[ \$rank != $2 ]] || export FAULT=$1" quietly "${@:3}"
    [[ -f struck ]] || complain "nothing met the fault"
}

without_shared_memory() {
    faulty "$@"
    [[ $2 != '*' ]] || has '^transport shm=0 cma=0 ' report
}

still_shares() {
    faulty "$@"
    has '^transport shm=[1-9]' report
}

# Open MPI's own transport in the node is off: its files are larger.
small_files() {
    OMPI_MCA_btl=self,tcp prologue='ulimit -f 700' quietly 3
    has '^transport shm=[1-9]' report
}

# Open MPI's own use of CMA is turned off, as it has to be in such a container.
without_cma() {
    export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma
    options=--world faulty cma "$@"
    has '^transport shm=[1-9][0-9]* cma=0 ' report
}

cma_rule_without_cma() {
    export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma
    rules "* intra_node * * cma"
    shim=faulty job 3 -x FAULT=cma -- calls bytes=300000 every
    has '^coll:sparse: warning: site.rules:1'
}

# `right_map SETTING...`: whatever the launcher says, every collective runs on the real nodes.
right_map() {
    limit=30 job 2,3,1 trace=1 "$@" -- \
        calls every bytes=70000 every nonblocking every persistent every
    has '^passed'
    has '^coll:sparse: barrier ranks=6 nodes=3 '
    has '^transport shm=[1-9]' report
    has '^peers most=[1-5] ' report
}

misled() {
    shim=faulty right_map round_robin "$@"
    # On 6.0 nothing asks for the launcher's map, unless the modex fails.
    [[ -f struck || $* == *FAULT=* ]] || (($(openmpi_major) < 6)) || skip
    [[ -f struck ]] || complain "nothing met the fault"
}

# Sessions have no MPI_Init in which to settle on a map.
misled_session() {
    (($(openmpi_major) >= 5)) || skip
    shim=faulty limit=30 launch 2,1,2 trace=1 -x LIE=uneven -- sessions 1
    has '^passed session 1'
    has '^coll:sparse: barrier ranks=5 nodes=3 '
}

session_without_modex() {
    (($(openmpi_major) >= 5)) || skip
    ! shim=faulty limit=30 launch 2,1 -x FAULT=modex -- sessions 1 || complain "the job went on"
    has '^coll:sparse: error: the launcher does not pass on'
}

# Each emulated node has a /dev/shm of its own. Open MPI's transport there is off: it would fail.
with_dev_shm() {
    OMPI_MCA_btl=self,tcp SHM=2m prologue="$1" quietly 3,2
    has '^transport shm=[1-9]' report
}

# Unable to tell that the ranks share a core, Open MPI does not yield: keep the calls few.
small_cpuset() {
    local core
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    prologue="taskset -cp $core \$\$ >/dev/null" iterations=$2 \
        quietly "$1" --bind-to none -x "OMPI_MCA_mpi_yield_when_idle=$3"
}

ucx() {
    export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_TLS=self,posix
    OMPI_MCA_coll=basic,libnbc,self limit=20 launch 2 -- calls every || skip
    random 2
    passes ordering "hundreds_in_flight many_idups" 2
}

# Fails the component's allocations on one rank, one in each job. The job may go on, or stop.
failed_allocations() {
    local at status
    needs_no_sanitizer
    for ((at = 1; ; at += 1 + at * $1 / 100)); do
        status=0
        rm -f struck
        shim=faulty prologue="((rank != 1)) || export FAULT_AT=$at" limit=15 launch "$2" -- \
            calls every bytes=70000 every nonblocking every persistent every || status=$?
        [[ -f struck ]] || break
        ((status != 124 && status != 137)) || complain "the job hung"
        lacks '^FAILED|Signal: '
        if ((status == 0)); then has '^passed'; else has 'coll:sparse: error: |MPI_ERR_'; fi
    done
    ((at > 1 && status == 0))
}

check quick "no memfd on one rank" with options=--world without_shared_memory memfd 0 3
check usual "no memfd" without_shared_memory memfd '*' 2,2
check usual "little shared memory on one rank" faulty fallocate 0 3,2
check usual "little shared memory" faulty fallocate '*' 3
check usual "no memory for more slots" still_shares growth '*' 3
check usual "one rank cannot open the others' files" faulty proc 1 3
check usual "one rank cannot map shared memory" faulty mmap 1 3,2
check quick "one rank cannot map the others' slots" still_shares peer_mmap 1 3
check usual "no rank can map the others' slots" still_shares peer_mmap '*' 4,2
check usual "a limit on the size of files" small_files
check quick "CMA denied to one rank" without_cma 2 3
check usual "CMA denied" without_cma '*' 3
check usual "CMA denied, and a rule that asks for it" cma_rule_without_cma
check usual "a launcher with no node map" misled -x FAULT=node_map
check quick "a launcher that tells each rank another map" misled -x LIE=uneven
check quick "a launcher with wrong maps and no modex" misled -x LIE=uneven -x FAULT=modex
check usual "a launcher that calls all ranks local" misled -x LIE=all_local -x FAULT=modex
check usual "a launcher that misleads a session" misled_session
check usual "a launcher that tells a session nothing" session_without_modex
check usual "a launcher with addresses for names" with NAMES=ip right_map
check usual "a launcher with aliases for names" with NAMES=alias right_map
check quick "a launcher with the hash store" with PMIX_MCA_gds=hash right_map -x PMIX_MCA_gds
check usual "a launcher that fetches on demand" right_map \
    --mca pmix_base_async_modex 1 --mca pmix_base_collect_data 0
check usual "/dev/shm with 1 MiB left" with_dev_shm 'fallocate -l 1m /dev/shm/ballast'
check full "/dev/shm full" with_dev_shm 'fallocate -l 2m /dev/shm/ballast'
check usual "/dev/shm read-only" with_dev_shm 'mount -o remount,ro /dev/shm'
check usual "few descriptors" with "prologue=ulimit -n 40" quietly 6
check usual "a cpuset of one core" small_cpuset 4 120 1
check full "a cpuset of one core, without yielding" small_cpuset 2 10 0
check usual "pml/ucx" ucx
check usual "some failed allocations" failed_allocations 60 2
check full "failed allocations on one node" failed_allocations 5 3
check full "failed allocations on 2,1" failed_allocations 10 2,1

# With this store, a rank that binds itself knows its own locality and nobody else's.
check quick "a launcher that tells no rank where the others are bound" with PMIX_MCA_gds=hash \
    with iterations=40 random 4 -x PMIX_MCA_gds
