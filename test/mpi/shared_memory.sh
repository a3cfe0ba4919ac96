#!/usr/bin/env bash
# What shared memory costs a process, and that it comes back.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

shares() {
    passes shared_memory "$@"
    has '^transport shm=[1-9]' report
}

# One rank makes a call that the others do not, which `job` would take for a fault of the test's.
stray_message() {
    runner=launch shares stray_message_stays_behind 3 report=report
    lacks '^fallback' report
}

# A sanitizer's allocator takes address space of its own.
measured() {
    needs_no_sanitizer
    shares "$@"
}

check usual "barriers and a broadcast on 24 ranks" \
    measured "barriers_take_little maps_only_its_sources" 24
check quick "core files" shares stays_out_of_core_files 3
check usual "a limit on address space" measured leaves_the_program_its_room 8
check quick "memory comes back" shares comes_back 4
check quick "a writer frees first" shares outlasts_its_writer 3
check quick "a stray message" stray_message
