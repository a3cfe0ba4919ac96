/* Another coll component runs the stage, on a sub-communicator that has the team's members. */
#include "plan/algorithms/algorithm.h"
#include "plan/teams/transports.h"

static struct sparse_share one_block(struct sparse_ref at, size_t bytes)
{
    return (struct sparse_share){.at = at, .bytes = bytes};
}

/* The parts side by side in `whole`. Sets `even` if they are all of one size. */
static struct sparse_share divided(const struct sparse_team *team, const struct sparse_block *parts,
                                   struct sparse_block whole, bool *even)
{
    struct sparse_builder *builder = team->builder;
    int *counts = sparse_take(builder, &builder->plan->delegations, 2 * sizeof(int) * team->size);
    int *offsets = counts + team->size;
    *even = true;
    for (int member = 0, offset = 0; member < team->size; offset += counts[member++]) {
        counts[member] = (int)parts[member].bytes;
        offsets[member] = offset;
        *even = *even && counts[member] == counts[0];
    }
    return (struct sparse_share){whole.at, whole.bytes, counts, offsets};
}

static void bcast(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes)
{
    struct sparse_delegation call = {.collective = SPARSE_BCAST, .root = root};
    *(team->me == root ? &call.input : &call.output) = one_block(data, bytes);
    sparse_delegate(team, call);
}

static struct sparse_ref reduce(const struct sparse_team *team, int root, struct sparse_ref operand,
                                const struct sparse_ref *result, size_t bytes)
{
    struct sparse_delegation call = {
        .collective = SPARSE_REDUCE, .root = root, .input = one_block(operand, bytes)};
    if (team->me == root)
        call.output = one_block(result ? *result : sparse_team_scratch(team, bytes), bytes);
    sparse_delegate(team, call);
    return team->me == root ? call.output.at : operand;
}

static void allreduce(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes)
{
    sparse_delegate(team, (struct sparse_delegation){.collective = SPARSE_ALLREDUCE,
                                                     .input = one_block(operand, bytes),
                                                     .output = one_block(result, bytes)});
}

/* A gatherv to `root`, or an allgatherv if that is -1. */
static void collect(const struct sparse_team *team, int root, struct sparse_ref own,
                    struct sparse_block *parts)
{
    struct sparse_row all = sparse_whole_row(parts, team->size);
    bool receives = root < 0 || team->me == root;
    if (!sparse_row_bytes(all))
        return;
    struct sparse_delegation call = {.collective = root < 0 ? SPARSE_ALLGATHERV : SPARSE_GATHERV,
                                     .root = sparse_larger(root, 0),
                                     .input = one_block(own, parts[team->me].bytes)};
    call.output =
        divided(team, parts, receives ? sparse_room_for(team, all) : (struct sparse_block){own, 0},
                &call.even);
    sparse_delegate(team, call);
    if (receives)
        sparse_unpack(team, all, call.output.at);
}

static void allgather(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts)
{
    collect(team, -1, own, parts);
}

static void scatter(const struct sparse_team *team, int root, struct sparse_ref own,
                    struct sparse_block *parts)
{
    struct sparse_row all = sparse_whole_row(parts, team->size);
    size_t bytes = parts[team->me].bytes;
    if (!sparse_row_bytes(all))
        return;
    /* A root whose part is in place must not have it written to. */
    bool in_place = team->me == root && sparse_same(own, parts[root].at);
    struct sparse_delegation call = {
        .collective = SPARSE_SCATTERV,
        .root = root,
        .output = one_block(in_place ? sparse_team_scratch(team, bytes) : own, bytes)};
    call.input = divided(
        team, parts, team->me == root ? sparse_packed(team, all) : (struct sparse_block){own, 0},
        &call.even);
    sparse_delegate(team, call);
}

static void reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result)
{
    struct sparse_delegation call = {.collective = SPARSE_REDUCE_SCATTER,
                                     .output = one_block(result, operands[team->me].bytes)};
    call.input = divided(team, operands,
                         sparse_packed(team, sparse_whole_row(operands, team->size)), &call.even);
    sparse_delegate(team, call);
}

/* Fewer components have an exscan, so each member passes its inclusive prefix to the next. */
static void scan(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive)
{
    struct sparse_ref inclusive = exclusive ? sparse_team_scratch(team, bytes) : result;
    sparse_delegate(team, (struct sparse_delegation){.collective = SPARSE_SCAN,
                                                     .input = one_block(operand, bytes),
                                                     .output = one_block(inclusive, bytes)});
    if (exclusive && team->me + 1 < team->size)
        sparse_send(team, team->me + 1, inclusive, bytes);
    if (exclusive && team->me > 0)
        sparse_receive(team, team->me - 1, sparse_store(result), bytes);
    sparse_exchange(team);
}

/* Only the scratch matters: the component has all parts in one buffer. */
static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    bool in_parts = stage == SPARSE_GATHER || stage == SPARSE_SCATTER ||
                    stage == SPARSE_ALLGATHER || stage == SPARSE_REDUCE_SCATTER;
    return (struct sparse_cost){.traffic = 2 * bytes * (in_parts ? model->nodes : 1)};
}

const struct sparse_algorithm_code sparse_delegate_algorithm = {
    .tree = SPARSE_STAR,
    .widest = true,
    .bcast = bcast,
    .reduce = reduce,
    .allreduce = allreduce,
    .gather = collect,
    .scatter = scatter,
    .allgather = allgather,
    .reduce_scatter = reduce_scatter,
    .scan = scan,
    .cost = cost,
};
