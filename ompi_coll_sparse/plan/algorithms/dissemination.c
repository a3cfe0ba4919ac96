/* Every member gets all operands, by Bruck's allgather, and combines them itself. That takes
 * log_k N rounds on any circulant and for any N, but moves N operands through every port. */
#include "plan/algorithms/bruck.h"

/* Combines the operands of the first `count` members. A barrier has none, and sends a byte. */
static void combine_first(const struct sparse_team *team, int count, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes)
{
    size_t each = sparse_max(bytes, 1);
    struct sparse_ref all = sparse_team_scratch(team, each * team->size);
    struct sparse_block *parts = sparse_temporary(team->builder, team->size, sizeof *parts);
    for (int member = 0; member < team->size; member++)
        parts[member] = (struct sparse_block){sparse_plus(all, member * each), each};
    sparse_copy(team, parts[team->me].at, operand, bytes);
    sparse_bruck_allgather(team, parts[team->me].at, parts);
    if (count == 1)
        sparse_copy(team, result, all, bytes);
    for (int member = count - 2; member >= 0; member--)
        sparse_combine_into(team, result, parts[member].at,
                            member == count - 2 ? parts[count - 1].at : result, bytes);
}

static void allreduce(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes)
{
    combine_first(team, team->size, operand, result, bytes);
}

static void scan(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive)
{
    combine_first(team, team->me + !exclusive, operand, result, bytes);
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    /* Tuning constant: the seconds that the smallest reduction takes. */
    const double combining = 10e-9;
    struct sparse_cost cost = sparse_bruck_cost(model, model->nodes, bytes);
    if (stage != SPARSE_ALLGATHER && bytes > 0)
        cost.time += model->nodes * combining;
    return cost;
}

const struct sparse_algorithm_code sparse_dissemination_algorithm = {
    .allreduce = allreduce,
    .allgather = sparse_bruck_allgather,
    .scan = scan,
    .cost = cost,
};
