#!/usr/bin/env bash
# The predefined ops.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# Only optional types may be refused.
against_a_loop() {
    passes ops against_a_loop "$@"
    ! grep '^refused' output | grep -vE 'MPI_REAL16|MPI_COMPLEX32|f90_' >&2 || complain "refused"
}
check quick "every type and op on 2" against_a_loop 2
check usual "every type and op on 2,1,2" against_a_loop 2,1,2

check quick "NaNs and zeros on 2" same_bits ops reproducible=1 2 2x1
check usual "NaNs and zeros on 5" same_bits ops reproducible=1 5 "3,2 round_robin max_scratch=64k"
