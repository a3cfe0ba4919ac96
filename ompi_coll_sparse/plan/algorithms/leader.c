/* A scan in two rounds, in which member 0 does all the combining. */
#include "plan/algorithms/algorithm.h"

static void scan(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive)
{
    int last = team->size - 1 - exclusive; /* whose operand counts */
    if (team->me > 0) {
        if (team->me <= last)
            sparse_send(team, 0, operand, bytes);
        sparse_receive(team, 0, sparse_store(result), bytes);
        sparse_exchange(team);
        return;
    }
    struct sparse_ref *prefixes = sparse_temporary(team->builder, team->size, sizeof *prefixes);
    prefixes[0] = operand;
    for (int member = 1; member <= last; member++) {
        prefixes[member] = sparse_team_scratch(team, bytes);
        sparse_receive(
            team, member,
            (struct sparse_delivery){SPARSE_FROM_RIGHT, prefixes[member], prefixes[member - 1]},
            bytes);
    }
    sparse_exchange(team);
    for (int member = 1; member < team->size; member++)
        sparse_send(team, member, prefixes[member - exclusive], bytes);
    if (!exclusive)
        sparse_then_deliver(team, sparse_store(result), operand, bytes);
    sparse_exchange(team);
}

const struct sparse_algorithm_code sparse_leader_algorithm = {.scan = scan};
