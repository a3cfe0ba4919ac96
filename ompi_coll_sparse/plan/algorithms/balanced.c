/* For parts of unequal sizes. A direct exchange takes the largest part N - 1 times through its
 * owner's port. Here the exchange is one of equal slices, and one more round moves the bytes
 * between the owners of the parts and those of the slices. */
#include "plan/algorithms/bruck.h"
#include "plan/algorithms/direct.h"

/* What each block of `cut` has in common with `ours`. Both lists cut up the same vector. */
static struct sparse_block *overlaps(const struct sparse_team *team, const struct sparse_block *cut,
                                     const struct sparse_block *ours, struct sparse_ref at)
{
    struct sparse_block *common = sparse_temporary(team->builder, team->size, sizeof *common);
    size_t start = 0, from = 0, bytes = ours[team->me].bytes;
    for (int member = 0; member < team->me; member++)
        start += ours[member].bytes;
    for (int member = 0; member < team->size; member++) {
        size_t to = from + cut[member].bytes;
        size_t first = sparse_min(sparse_max(from, start) - start, bytes);
        size_t end = sparse_min(sparse_max(to, start) - start, bytes);
        common[member] = (struct sparse_block){sparse_plus(at, first), end - first};
        from = to;
    }
    return common;
}

/* This member's block of `before` is at `source`, and its block of `after` goes to `target`. */
static void recut(const struct sparse_team *team, const struct sparse_block *before,
                  struct sparse_ref source, const struct sparse_block *after,
                  struct sparse_ref target)
{
    sparse_direct_alltoall(team, overlaps(team, after, before, source),
                           overlaps(team, before, after, target), false);
    sparse_exchange_overlapped(team);
}

static void allgather(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts)
{
    struct sparse_row row = sparse_whole_row(parts, team->size);
    struct sparse_block all = sparse_room_for(team, row);
    struct sparse_block *slices = sparse_split(team, all.at, all.bytes, team->size);
    recut(team, parts, own, slices, slices[team->me].at);
    sparse_direct_allgather(team, slices[team->me].at, slices);
    sparse_unpack(team, row, all.at);
}

static void reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result)
{
    struct sparse_block all = sparse_packed(team, sparse_whole_row(operands, team->size));
    struct sparse_block *slices = sparse_split(team, all.at, all.bytes, team->size);
    struct sparse_ref total = sparse_team_scratch(team, slices[team->me].bytes);
    sparse_direct_reduce_scatter(team, slices, total);
    recut(team, slices, total, operands, result);
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    double slice =
        sparse_cost_part(model, bytes * model->nodes * (1 - model->vacant), model->nodes);
    int slices = sparse_smaller(model->nodes - 1, (int)(bytes / (slice + 1)) + 1);
    struct sparse_model even = *model;
    struct sparse_cost moving = {0};
    (void)stage;
    even.vacant = 0;
    sparse_cost_round(&moving, model, slices, bytes / slices, SPARSE_BOTH_WAYS);
    struct sparse_cost both =
        sparse_cost_then(moving, sparse_bruck_cost(&even, model->nodes, slice));
    both.connection = sparse_longer(moving.connection, both.connection - moving.connection);
    both.traffic = 3 * bytes * model->nodes;
    return both;
}

const struct sparse_algorithm_code sparse_balanced_algorithm = {
    .tree = SPARSE_STAR,
    .widest = true,
    .allgather = allgather,
    .reduce_scatter = reduce_scatter,
    .cost = cost,
};
