/* From neighbour to neighbour: N - 1 rounds of one message, and each part passes a port once. */
#include "plan/algorithms/ring.h"

static struct sparse_row part_behind(const struct sparse_team *team, struct sparse_block *parts,
                                     int distance)
{
    return (struct sparse_row){parts, team->size, sparse_around(team->me, -distance, team->size),
                               1};
}

static void allgather(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts)
{
    sparse_copy(team, parts[team->me].at, own, parts[team->me].bytes);
    for (int round = 0; round + 1 < team->size; round++) {
        sparse_send_row(team, sparse_around(team->me, 1, team->size),
                        part_behind(team, parts, round));
        sparse_receive_row(team, sparse_around(team->me, -1, team->size),
                           part_behind(team, parts, round + 1), NULL);
        sparse_exchange_overlapped(team);
    }
}

static void reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result)
{
    struct sparse_block *totals = sparse_side_by_side(team, operands, team->size, sparse_nowhere());
    totals[team->me].at = result;
    sparse_find_room(team, sparse_whole_row(totals, team->size));
    for (int round = 0; round + 1 < team->size; round++) {
        sparse_send_row(team, sparse_around(team->me, 1, team->size),
                        part_behind(team, round ? totals : operands, round + 1));
        sparse_receive_row(team, sparse_around(team->me, -1, team->size),
                           part_behind(team, totals, round + 2), operands);
        sparse_exchange_overlapped(team);
    }
}

void sparse_chain_scan(const struct sparse_team *team, struct sparse_ref operand,
                       struct sparse_ref result, size_t bytes, bool exclusive)
{
    bool first = team->me == 0, last = team->me + 1 == team->size;
    struct sparse_ref inclusive = first ? operand : result;
    if (!first)
        sparse_receive(team, team->me - 1,
                       exclusive ? sparse_store(result)
                                 : (struct sparse_delivery){SPARSE_FROM_LEFT, result, operand},
                       bytes);
    sparse_exchange(team);
    if (exclusive && !first && !last) {
        inclusive = sparse_team_scratch(team, bytes);
        sparse_combine_into(team, inclusive, result, operand, bytes);
    }
    if (!last)
        sparse_send(team, team->me + 1, inclusive, bytes);
    if (first && !exclusive)
        sparse_then_deliver(team, sparse_store(result), operand, bytes);
    sparse_exchange(team);
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    struct sparse_cost round = {0};
    (void)stage;
    sparse_cost_round(&round, model, 1, bytes, SPARSE_BOTH_WAYS);
    round.traffic += bytes; /* the totals */
    struct sparse_cost cost = sparse_cost_times(round, model->nodes - 1);
    /* Unlike in a wider exchange, the owner of a large part sends it only once. */
    cost.port *= 1 - model->vacant;
    cost.connection *= 1 - model->vacant;
    cost.work *= 1 - model->vacant;
    cost.load *= 1 - model->vacant;
    return cost;
}

const struct sparse_algorithm_code sparse_ring_algorithm = {
    .tree = SPARSE_CHAIN,
    .route = SPARSE_BY_RING,
    .allgather = allgather,
    .reduce_scatter = reduce_scatter,
    .cost = cost,
};
