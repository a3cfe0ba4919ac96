#!/usr/bin/env bash
# Long irregular datatypes, and types whose gaps are far wider than their data.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

check quick "long lists on 2" passes datatypes long_lists 2
check usual "long lists on 3,1,2 in small pieces" passes datatypes long_lists 3,1,2 round_robin max_scratch=256k
# A search from the type's start for each piece would take this job many minutes.
check usual "very long lists in tiny pieces" ruled '* intra_node * * shm segment=200' \
    passes datatypes very_long_lists 2

# The threshold makes malloc return large blocks to the kernel at once, as it does above 32 MiB.
columns() {
    needs_no_sanitizer
    passes datatypes columns "$@" max_scratch=2m -x MALLOC_MMAP_THRESHOLD_=1000000
}
check quick "columns on 2" columns 2
check usual "columns on 2,1" columns 2,1
