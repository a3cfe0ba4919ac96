#!/usr/bin/env bash
# Ops of the user's own.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

check quick "whole vectors on 2" passes user_ops whole_vectors 2
check usual "whole vectors on 5" passes user_ops whole_vectors 5
check usual "whole vectors on 3,1,2" passes user_ops whole_vectors 3,1,2
check usual "whole vectors on 2x2, round-robin" passes user_ops whole_vectors 2x2 round_robin
check full "whole vectors on 5x1, reproducible" passes user_ops whole_vectors 5x1 reproducible=1

segments=$'* intra_node * * shm segment=8k\n* inter_node * * tree segment=8k'
check quick "a rule's segment cuts on 3" ruled "$segments" passes user_ops cut_by_a_rule 3
check usual "a rule's segment cuts on 2,1,2" ruled "$segments" passes user_ops cut_by_a_rule 2,1,2
check usual "max_scratch cuts on 2,2" passes user_ops beyond_max_scratch 2,2 max_scratch=2m

# The threshold keeps malloc from hiding a call's memory in what it has kept from earlier ones.
huge_element() {
    needs_no_sanitizer
    needs_memory 2
    passes user_ops one_huge_element "$@" max_scratch=2m max_shm=512k -x MALLOC_MMAP_THRESHOLD_=131072
}
check usual "one huge element on 4x6, round-robin" huge_element 4x6 round_robin
check full "one huge element on 4x6, round-robin, reproducible" huge_element 4x6 round_robin reproducible=1
check full "one huge element on 4x6" huge_element 4x6
check full "one huge element on 24" huge_element 24
