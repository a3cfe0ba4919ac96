# shellcheck shell=bash
# A Slurm of its own for test/cluster. All that it writes is in the cluster's private /run.

# start_slurm RANKS...: one node for each. Their NodeNames are cn0, cn1 and so on, unlike their hosts.
start_slurm() {
    local i slots=("$@") cgroup=disabled
    export SLURM_CONF=/run/slurm/slurm.conf
    mkdir -p /run/slurm /run/munge
    head -c 128 /dev/urandom >/run/munge/key
    munged --force --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge/log
    cat >"$SLURM_CONF" <<END
ClusterName=emulated
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmdLogFile=/run/slurm/%n.log
SlurmctldLogFile=/run/slurm/head.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MailProg=/bin/true
TmpFS=/run/slurm/%n
PartitionName=all Nodes=ALL Default=YES
END
    for i in "${!slots[@]}"; do
        echo "NodeName=cn$i NodeHostname=node$i CPUs=${slots[i]}" >>"$SLURM_CONF"
    done
    # The machine's cgroups are not ours. Releases that cannot do without get the passive plugin.
    [[ $(slurmd -V) > 'slurm-wlm 24' ]] || cgroup=cgroup/v1
    echo "CgroupPlugin=$cgroup" >/run/slurm/cgroup.conf
    slurmctld
    for i in "${!slots[@]}"; do /run/remote "node$i" slurmd -N "cn$i"; done
    for ((i = 0; i < 300; i++)); do
        [[ $(sinfo --noheader --format '%D %T') != "$# idle" ]] || return 0
        sleep 0.1
    done
    echo "cluster: Slurm's nodes did not come up" >&2
    tail /run/slurm/*.log >&2
    return 1
}
