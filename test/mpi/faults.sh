#!/usr/bin/env bash
# The kinds of fault that users have met in other collective components.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

small="empty fewer_elements_than_ranks every_root stale_caches non_commutative"
large="equal_signatures lower_bounds negative_extent bottom in_place short_last_segment
    large_elements freed_early overlapping_blocks"
waiting="slow_rank barrier_waits progress_while_waiting progress_without_waiting wildcard_receive"
set_up="many_idups first_call_beside_idup iallreduces_beside_idup hundreds_in_flight
    communicator_freed_early"

check quick "arguments on one node" passes buffers "$small attach $large $small" 3
check usual "arguments on 2x2" passes buffers "$small attach $large" 2x2
check full "arguments on 3,1,2, round-robin" passes buffers "$small $large" 3,1,2 round_robin
check usual "arguments over two hops" passes buffers "$small in_place" 2,1,1,1,1,2,1,1 max_peers=5
check full "arguments over three hops" with limit=300 \
    passes buffers "$small equal_signatures lower_bounds" 22x1 max_peers=10
check usual "arguments on 9,2" passes buffers "$small attach in_place short_last_segment" 9,2
check usual "arguments, in segments of 1k" ruled $'* inter_node * * tree segment=1k
* intra_node * * shm segment=1k' passes buffers "in_place short_last_segment large_elements" 2,1
for algorithm in ring halving; do
    check usual "$algorithm with few elements, and with an op that does not commute" \
        ruled "* inter_node * * $algorithm" \
        passes buffers "fewer_elements_than_ranks non_commutative" 2,1,2,1 round_robin
done
check usual "slices with few elements" ruled "* intra_node * * shm pattern=slices" \
    passes buffers "fewer_elements_than_ranks non_commutative" 4

over_2_gib() {
    needs_memory 13
    limit=300 passes buffers over_2_gib 2x2 -x "HUGE=$1"
}
for collective in $(collectives | grep -v barrier); do
    check full "$collective of over 2 GiB on 2x2" over_2_gib "$collective"
done

check quick "progress and set-up on one node" passes ordering "$waiting $set_up" 3
check usual "progress and set-up on 2,1,2" passes ordering "$waiting $set_up" 2,1,2
check usual "progress and set-up on rails" ruled "* inter_node * * fastest rails=3" \
    passes ordering "$waiting $set_up" 3,3
check full "progress and set-up over two hops" passes ordering "$waiting $set_up" 8x1 max_peers=5
check quick "progress on a crowded node" with OMPI_MCA_mpi_yield_when_idle=1 \
    passes ordering progress_while_asleep 2,1
check usual "early return with cma" ruled "* intra_node * * cma" passes ordering slow_rank 3
check usual "set-up under a delegating rule" ruled "$to_tuned" \
    passes ordering "many_idups first_call_beside_idup first_call_holds_up_no_idup" 2,2

check usual "placement {0,3} {1,2}" passes buffers "$small in_place" 2x2 nodes="0 1 1 0"
check usual "placement {0,2} {1,3}" passes buffers "$small in_place" 2x2 round_robin
check usual "placement 3,1" passes buffers "$small in_place" 3,1

# Only bcast is left to sparse, and the rest goes down to the modules below it.
stacked() {
    rules "bcast global * * hierarchical"
    options="--plain --form blocking" bytes=30000 runner=launch random 3 report=report "$@"
    has '^call bcast hierarchical/' report
    has '^call allreduce previous ' report
}
# In Open MPI 6.0.0rc2, coll/sync crashes when it leaves a communicator, with or without sparse.
below_sync() {
    OMPI_MCA_coll=^sparse limit=20 launch 2 "$@" -- calls bcast || skip
    stacked "$@"
}
check quick "falling back below coll/sync" below_sync -x OMPI_MCA_coll_sync_barrier_before=3
check usual "falling back below coll/monitoring" with OMPI_MCA_pml=ob1,monitoring \
    stacked -x OMPI_MCA_pml_monitoring_enable=1

# These programs are wrong on purpose.
truncates() {
    runner=launch passes endings truncation "$1"
    has '^coll:sparse: error: ranks disagree on call 1 .* bcast of 8 bytes'
}
check quick "truncation reaches the error handler" ruled "* intra_node * * p2p" truncates 2
check usual "receive counts that are too long" passes endings long_receive_counts 2x1 overlay=mesh
check usual "truncation between nodes" truncates 1,1

# Open MPI's own shared memory would be left behind too, so it is off.
leaves_nothing() {
    local status=0 before
    before=$(ls -A /dev/shm)
    OMPI_MCA_btl=self,tcp limit=20 launch 3 -- endings "$1" || status=$?
    ((status != 124 && status != 137 || status == 137 && ${2-0})) || complain "the job hung"
    has '^passed attaching'
    lacks "^passed $1"
    for file in $(comm -13 <(echo "$before") <(ls -A /dev/shm)); do
        [[ $file == vader_segment.* || $file == sm_segment.* ]] || complain "/dev/shm/$file is left"
    done
}
check usual "nothing is left after MPI_Abort" leaves_nothing aborted
check usual "nothing is left after SIGKILL" leaves_nothing killed 1
check usual "nothing is left after Ctrl-C" leaves_nothing interrupted
