/* Each member takes one part of the vector: van de Geijn's bcast, and Rabenseifner's reductions.
 * With radix k they take 2 log_k N rounds.
 *
 * Where every pair is linked, the root takes no part. It then only scatters or gathers, the others
 * only exchange, and in a pipeline each byte passes each port once.
 */
#include "plan/algorithms/bruck.h"
#include "plan/algorithms/tree.h"

struct division {
    struct sparse_team takers;
    struct sparse_block *by_taker, *by_member;
};

static struct division divide(const struct sparse_team *team, int root, struct sparse_ref vector,
                              size_t bytes)
{
    int size = team->size, count = size - sparse_all_linked(team);
    struct division division = {count < size ? sparse_subteam(team, NULL, root + 1, count) : *team,
                                sparse_split(team, vector, bytes, count),
                                sparse_temporary(team->builder, size, sizeof(struct sparse_block))};
    division.by_member[root] = (struct sparse_block){vector, 0};
    for (int i = 0; i < count; i++)
        division.by_member[count < size ? (root + 1 + i) % size : i] = division.by_taker[i];
    return division;
}

static void bcast(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes)
{
    struct division division = divide(team, root, data, bytes);
    struct sparse_ref own = division.by_member[team->me].at;
    sparse_tree_scatter(team, root, own, division.by_member);
    if (division.takers.size > 1)
        sparse_bruck_allgather_but(&division.takers, own, division.by_taker,
                                   division.takers.size < team->size ? -1 : root);
}

static struct sparse_ref reduce(const struct sparse_team *team, int root, struct sparse_ref operand,
                                const struct sparse_ref *result, size_t bytes)
{
    struct division division = divide(team, root, operand, bytes);
    struct sparse_block mine = division.by_member[team->me];
    if (division.takers.size > 1) {
        mine.at = sparse_team_scratch(team, mine.bytes);
        sparse_bruck_reduce_scatter(&division.takers, division.by_taker, mine.at);
    }
    if (team->me != root) {
        sparse_tree_gather(
            team, root, mine.at,
            sparse_side_by_side(team, division.by_member, team->size, sparse_nowhere()));
        return operand;
    }
    bool took_part = division.takers.me >= 0;
    struct sparse_ref total = result ? *result : sparse_team_scratch(team, bytes), others = total;
    if (!took_part && sparse_same(total, operand))
        others = sparse_team_scratch(team, bytes);
    sparse_tree_gather(team, root, mine.at, divide(team, root, others, bytes).by_member);
    if (!took_part)
        sparse_combine_into(team, total, others, operand, bytes);
    return total;
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    if (stage != SPARSE_BCAST && stage != SPARSE_REDUCE)
        return sparse_bruck_cost(model, model->nodes, bytes);
    int takers = model->nodes - model->all_pairs;
    double part = sparse_cost_part(model, bytes, takers);
    struct sparse_cost rooted = sparse_tree_cost(
        model, SPARSE_KNOMIAL, stage == SPARSE_BCAST ? SPARSE_SCATTER : SPARSE_GATHER, part);
    struct sparse_cost exchange = sparse_bruck_cost(model, takers, part);
    if (!model->all_pairs) {
        /* A root that has all parts starts on the exchange at once, which slows its scatter. */
        rooted.time += stage == SPARSE_BCAST ? exchange.port : 0;
        return sparse_cost_then(rooted, exchange);
    }
    /* The root's children pass on a share of the parts as well. */
    if (model->radix < model->nodes)
        exchange.port += rooted.port / model->radix;
    struct sparse_cost both = sparse_cost_beside(rooted, exchange);
    both.work = exchange.work + rooted.work / takers;
    return both;
}

const struct sparse_algorithm_code sparse_halving_algorithm = {
    .bcast = bcast,
    .reduce = reduce,
    .allgather = sparse_bruck_allgather,
    .reduce_scatter = sparse_bruck_reduce_scatter,
    .cost = cost,
};
