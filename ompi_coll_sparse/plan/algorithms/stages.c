/* Calls an algorithm's own function, or makes the stage from those that it has. The costs at the
 * end follow the same derivations. */
#include "plan/algorithms/stages.h"

#include "plan/algorithms/ring.h"
#include "plan/algorithms/tree.h"
#include "topology/digits.h"

const struct sparse_algorithm_code *sparse_code_of(enum sparse_algorithm algorithm)
{
    static const struct sparse_algorithm_code *const codes[SPARSE_DELEGATE + 1] = {
#define SPARSE_ALGORITHM(ID, name, ...) [SPARSE_##ID] = &sparse_##name##_algorithm,
#include "rules/algorithms.def"
        [SPARSE_DELEGATE] = &sparse_delegate_algorithm};
    return codes[algorithm];
}

void sparse_bcast(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes)
{
    for (size_t done = 0, piece; team->size > 1; done += piece) {
        piece = sparse_min(team->piece, bytes - done);
        (team->algorithm->bcast ? team->algorithm->bcast
                                : sparse_tree_bcast)(team, root, sparse_plus(data, done), piece);
        if (done + piece == bytes)
            break;
    }
}

void sparse_bcast_row(const struct sparse_team *team, int root, struct sparse_row row)
{
    for (struct sparse_block run; (run = sparse_next_run(&row)).bytes;)
        sparse_bcast(team, root, run.at, run.bytes);
}

struct sparse_ref sparse_reduce(const struct sparse_team *team, int root, struct sparse_ref operand,
                                const struct sparse_ref *result, size_t bytes)
{
    sparse_reduce_fn *reduce =
        team->algorithm->reduce ? team->algorithm->reduce : sparse_tree_reduce;
    if (team->size == 1)
        return operand;
    /* Operands that may not be combined yet lie a whole segment apart. */
    if (bytes <= team->piece || !sparse_may_regroup(team->builder->problem))
        return reduce(team, root, operand, result, bytes);
    bool has_room = result || team->me == root;
    struct sparse_ref total = result ? *result : sparse_team_scratch(team, has_room ? bytes : 0);
    for (size_t done = 0; done < bytes; done += team->piece) {
        struct sparse_ref place = sparse_plus(total, done);
        reduce(team, root, sparse_plus(operand, done), has_room ? &place : NULL,
               sparse_min(team->piece, bytes - done));
    }
    return total;
}

/* What comes down a tree trails what goes up, so that both directions stay busy. */
static int lags_at_root(const struct sparse_algorithm_code *code, int size, int radix)
{
    return sparse_smaller(1 + sparse_tree_depth(code->tree, size, radix), SPARSE_MOST_LAG);
}

static void turn_at_root(const struct sparse_team *team)
{
    for (int lags = lags_at_root(team->algorithm, team->size, team->radix); lags > 0; lags--)
        sparse_next_round(team);
}

static bool splits_allreduce(const struct sparse_algorithm_code *code, bool has_bytes)
{
    return has_bytes && code->reduce_scatter && code->allgather;
}

void sparse_allreduce(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes)
{
    const struct sparse_algorithm_code *code = team->algorithm;
    if (team->size == 1) {
        sparse_copy(team, result, operand, bytes);
    } else if (code->allreduce) {
        code->allreduce(team, operand, result, bytes);
    } else if (splits_allreduce(code, bytes > 0)) {
        struct sparse_block *totals = sparse_split(team, result, bytes, team->size);
        code->reduce_scatter(team, sparse_split(team, operand, bytes, team->size),
                             totals[team->me].at);
        code->allgather(team, totals[team->me].at, totals);
    } else {
        sparse_reduce(team, 0, operand, &result, bytes);
        turn_at_root(team);
        sparse_bcast(team, 0, result, bytes);
    }
}

void sparse_gather(const struct sparse_team *team, int root, struct sparse_ref own,
                   struct sparse_block *parts)
{
    bool has_own = team->size > 1 && team->algorithm->gather;
    (has_own ? team->algorithm->gather : sparse_tree_gather)(team, root, own, parts);
}

void sparse_scatter(const struct sparse_team *team, int root, struct sparse_ref own,
                    struct sparse_block *parts)
{
    bool has_own = team->size > 1 && team->algorithm->scatter;
    (has_own ? team->algorithm->scatter : sparse_tree_scatter)(team, root, own, parts);
}

void sparse_allgather(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts)
{
    if (team->size > 1 && team->algorithm->allgather) {
        team->algorithm->allgather(team, own, parts);
        return;
    }
    sparse_gather(team, 0, own, parts);
    turn_at_root(team);
    sparse_bcast_row(team, 0, sparse_whole_row(parts, team->size));
}

void sparse_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result)
{
    if (team->size > 1 && team->algorithm->reduce_scatter) {
        team->algorithm->reduce_scatter(team, operands, result);
        return;
    }
    struct sparse_block all = sparse_packed(team, sparse_whole_row(operands, team->size));
    struct sparse_ref total = sparse_reduce(team, 0, all.at, NULL, all.bytes);
    turn_at_root(team);
    sparse_scatter(
        team, 0, result,
        sparse_side_by_side(team, operands, team->size, team->me == 0 ? total : sparse_nowhere()));
}

void sparse_scan(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive)
{
    bool has_own = team->size > 1 && team->algorithm->scan;
    (has_own ? team->algorithm->scan : sparse_chain_scan)(team, operand, result, bytes, exclusive);
}

static struct sparse_cost route_cost(const struct sparse_algorithm_code *code,
                                     const struct sparse_model *model, double bytes)
{
    struct sparse_cost cost = {0};
    struct sparse_route route = {code->route, model->nodes, model->radix};
    double nodes = model->nodes;
    if (code->route != SPARSE_BY_DIGITS) {
        /* On a ring, half of a node's traffic is still under way in the average phase. In a tree,
         * a quarter of all traffic passes the top. */
        int peers = model->nodes > 2 ? 2 : 1;
        double pairs = code->route == SPARSE_BY_TREE ? nodes * nodes / 4 : nodes / 2;
        sparse_cost_round(&cost, model, peers, bytes * pairs / peers, SPARSE_BOTH_WAYS);
        return sparse_cost_times(cost, sparse_route_phases(route));
    }
    for (int phase = 0; phase < sparse_route_phases(route); phase++) {
        struct sparse_digit digit = sparse_digit(model->nodes, model->radix, phase);
        int peers = digit.low + digit.high;
        sparse_cost_round(&cost, model, peers, bytes * nodes / (peers + 1), SPARSE_BOTH_WAYS);
    }
    return cost;
}

/* Of a stage that is not made of two others. */
static struct sparse_cost plain_cost(const struct sparse_algorithm_code *code, bool is_own,
                                     const struct sparse_model *model, enum sparse_collective stage,
                                     double bytes)
{
    if (is_own && code->cost)
        return code->cost(model, stage, bytes);
    /* Nothing is known of its own function, so every member may get from every other. */
    enum sparse_tree_kind kind = is_own                 ? SPARSE_STAR
                                 : stage == SPARSE_SCAN ? SPARSE_CHAIN
                                                        : code->tree;
    struct sparse_cost cost = sparse_tree_cost(model, kind, stage, bytes);
    cost.traffic *= is_own ? 2 : 1;
    return cost;
}

static struct sparse_cost up_and_down(const struct sparse_algorithm_code *code,
                                      const struct sparse_model *model, struct sparse_cost up,
                                      struct sparse_cost down)
{
    struct sparse_cost both = sparse_cost_beside(up, down);
    both.lags += lags_at_root(code, model->nodes, model->radix);
    return both;
}

struct sparse_cost sparse_stage_cost(const struct sparse_algorithm_code *code,
                                     const struct sparse_model *model, enum sparse_collective stage,
                                     double bytes)
{
    double all = bytes * model->nodes, part = sparse_cost_part(model, bytes, model->nodes);
    struct sparse_model of_parts = sparse_model_of_parts(model);
#define COST(function, STAGE, bytes) plain_cost(code, code->function, model, SPARSE_##STAGE, bytes)
    switch (stage) {
    case SPARSE_BCAST:
        return COST(bcast, BCAST, bytes);
    case SPARSE_REDUCE:
        return COST(reduce, REDUCE, bytes);
    case SPARSE_GATHER:
        return COST(gather, GATHER, bytes);
    case SPARSE_SCATTER:
        return COST(scatter, SCATTER, bytes);
    case SPARSE_SCAN:
        return COST(scan, SCAN, bytes);
    case SPARSE_ALLGATHER:
        return code->allgather
                   ? COST(allgather, ALLGATHER, bytes)
                   : up_and_down(code, model, COST(gather, GATHER, bytes), COST(bcast, BCAST, all));
    case SPARSE_REDUCE_SCATTER:
        return code->reduce_scatter ? COST(reduce_scatter, REDUCE_SCATTER, bytes)
                                    : up_and_down(code, model, COST(reduce, REDUCE, all),
                                                  COST(scatter, SCATTER, bytes));
    case SPARSE_ALLREDUCE:
        if (code->allreduce)
            return COST(allreduce, ALLREDUCE, bytes);
        if (splits_allreduce(code, bytes > 0))
            return sparse_cost_then(COST(reduce_scatter, REDUCE_SCATTER, part),
                                    COST(allgather, ALLGATHER, part));
        return up_and_down(code, model, COST(reduce, REDUCE, bytes), COST(bcast, BCAST, bytes));
    default:
        return route_cost(code, &of_parts, bytes);
    }
#undef COST
}
