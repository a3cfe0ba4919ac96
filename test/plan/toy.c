/* A whole algorithm, as a newcomer would add it: the root sends to each member in turn. */
#include "plan/algorithms/algorithm.h"

int toy_calls[SPARSE_LEVELS];

static void bcast(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes)
{
    toy_calls[team->level]++;
    for (int member = 0; team->me == root && member < team->size; member++)
        if (member != root)
            sparse_send(team, member, data, bytes);
    if (team->me != root)
        sparse_receive(team, root, sparse_store(data), bytes);
    sparse_exchange(team);
}

const struct sparse_algorithm_code sparse_toy_algorithm = {.bcast = bcast};
