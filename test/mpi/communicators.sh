#!/usr/bin/env bash
# Every kind of communicator, threads, and MPI sessions.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

kinds="self create_group split_type neighbours inter attributes_stay unequal_inheritance"
teardown="left_unfreed first_call_in_finalize"

ends_cleanly() {
    passes communicators "$@"
    has '^passed the callback'
}

overtaking() {
    runner=launch passes communicators overtaking 3 trace=1
    has '^coll:sparse: barrier ranks=3 .* global=hierarchical'
}

# Merged jobs go to the previous module, and each job's own world stays with sparse.
spawn() {
    runner=launch passes communicators spawn "$@" trace=1
    has '^passed first_child'
    has '^passed second_child'
    has '^coll:sparse: alltoallw ranks=2 .* global=hierarchical'
    lacks '^coll:sparse: [a-z_]* ranks=[4-9] .* global=hierarchical'
}

# With any component, Open MPI 5.0.7 finds no route to the second children on another node.
spawn_on_cluster() {
    (($(openmpi_major) < 5)) || skip
    spawn 2,1 --oversubscribe
}

threads() {
    job "$@" -- threads
    has '^passed'
}

sessions() {
    (($(openmpi_major) >= 5)) || skip
    # In a second session, Open MPI's btl/sm may rarely look for a peer's file before it is there.
    launch "$1" trace=1 -- sessions "$2" || {
        has 'system call failed during shared memory initialization'
        launch "$1" trace=1 -- sessions "$2"
    }
    has "^passed session $2"
    counts "$2" '^coll:sparse: bcast .* bytes=12 global=hierarchical.* form=persistent'
}

check quick "kinds of communicator on 3,1,2" ends_cleanly "$kinds $teardown" 3,1,2
check usual "kinds of communicator on one node" ends_cleanly "$kinds $teardown" 4
check quick "teardown under a delegating rule" ruled "$to_tuned" \
    ends_cleanly "attributes_stay $teardown" 2,2
check usual "one rank" with runner=launch passes communicators self 1
check usual "messages may overtake" overtaking
check quick "spawn and merge" spawn 2
check usual "spawn and merge on 2,1" spawn_on_cluster
check quick "threads on one node" threads 2
check usual "threads on 2,1" threads 2,1
check usual "threads under a delegating rule" ruled "$to_tuned" threads 2,2
check quick "sessions on one node" sessions 3 2
# With any component, the TCP transport of Open MPI 5.0.7 fails in a second session.
check usual "a session on 2,1,2" sessions 2,1,2 1
