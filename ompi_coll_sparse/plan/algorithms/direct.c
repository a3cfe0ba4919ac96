/* From each source straight to each destination: one round of N - 1 messages.
 *
 * A rank's publications leave in order, so readers must go in an order that matches the writers'.
 * Where each has a message of its own, all go round the circle, starting next to themselves.
 */
#include "plan/algorithms/direct.h"

#include "plan/algorithms/bruck.h"
#include "plan/algorithms/doubling.h"
#include "plan/algorithms/fold.h"

/* The other members, in ascending order from the one behind this. */
static int *others_from_next(const struct sparse_team *team)
{
    int *others = sparse_temporary(team->builder, team->size, sizeof *others);
    for (int step = 1; step < team->size; step++)
        others[step - 1] = sparse_around(team->me, step, team->size);
    return others;
}

void sparse_direct_allgather(const struct sparse_team *team, struct sparse_ref own,
                             struct sparse_block *parts)
{
    struct sparse_block mine = parts[team->me];
    if (mine.bytes)
        sparse_multicast(team, others_from_next(team), team->size - 1, own, mine.bytes);
    sparse_then_deliver(team, sparse_store(mine.at), own, mine.bytes);
    for (int member = 0; member < team->size; member++)
        if (member != team->me && parts[member].bytes)
            sparse_receive(team, member, sparse_store(parts[member].at), parts[member].bytes);
    sparse_exchange_overlapped(team);
}

void sparse_direct_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                                  struct sparse_ref result)
{
    bool in_order = sparse_keeps_order(team->builder->problem);
    int size = team->size, *members = sparse_temporary(team->builder, size, sizeof *members);
    struct sparse_block mine = operands[team->me];
    for (int step = 0; step < size; step++) {
        int member = in_order ? step : sparse_around(team->me, step, size);
        members[step] = member;
        if (member != team->me && operands[member].bytes)
            sparse_send(team, member, operands[member].at, operands[member].bytes);
    }
    if (mine.bytes && in_order)
        sparse_receive_in_order(team, members, size,
                                sparse_apart_from(team, mine.at, result, mine.bytes), result,
                                mine.bytes);
    for (int step = size - 1; mine.bytes && !in_order && step > 0; step--, mine.at = result)
        sparse_receive(team, members[step],
                       (struct sparse_delivery){SPARSE_FROM_LEFT, result, mine.at}, mine.bytes);
    sparse_exchange_overlapped(team);
}

void sparse_direct_alltoall(const struct sparse_team *team, const struct sparse_block *outgoing,
                            const struct sparse_block *incoming, bool in_place)
{
    int me = team->me;
    for (int step = 1; step < team->size; step++) {
        int member = sparse_around(me, step, team->size);
        struct sparse_block out = outgoing[member];
        if (out.bytes && in_place)
            out.at = sparse_apart_from(team, out.at, out.at, out.bytes);
        if (out.bytes)
            sparse_send(team, member, out.at, out.bytes);
    }
    sparse_then_deliver(team, sparse_store(incoming[me].at), outgoing[me].at,
                        sparse_min(incoming[me].bytes, outgoing[me].bytes));
    for (int step = 1; step < team->size; step++) {
        int member = sparse_around(me, -step, team->size);
        if (incoming[member].bytes)
            sparse_receive(team, member, sparse_store(incoming[member].at), incoming[member].bytes);
    }
}

/* Each member works out all prefixes of one part of the vector. */
static void scan_by_parts(const struct sparse_team *team, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes, bool exclusive)
{
    int size = team->size, last = size - 1 - exclusive;
    struct sparse_block *operands = sparse_split(team, operand, bytes, size);
    struct sparse_block *results = sparse_split(team, result, bytes, size);
    /* Shifted by one, these are the exclusive prefixes. */
    struct sparse_block *prefixes = sparse_temporary(team->builder, size + 1, sizeof *prefixes);
    *prefixes++ = (struct sparse_block){sparse_nowhere(), 0};
    size_t part = operands[team->me].bytes;
    for (int member = 0; member < size; member++) {
        prefixes[member] = (struct sparse_block){sparse_nowhere(), member <= last ? part : 0};
        operands[member].bytes *= team->me <= last;
        results[member].bytes *= team->me >= exclusive;
    }
    sparse_find_room(team, sparse_whole_row(prefixes, size));
    sparse_direct_alltoall(team, operands, prefixes, false);
    sparse_exchange_overlapped(team);
    for (int member = 1; member <= last; member++)
        sparse_combine_into(team, prefixes[member].at, prefixes[member - 1].at, prefixes[member].at,
                            part);
    sparse_direct_alltoall(team, prefixes - exclusive, results, false);
    sparse_exchange_overlapped(team);
}

static struct sparse_cost cost(const struct sparse_model *model, enum sparse_collective stage,
                               double bytes)
{
    if (stage != SPARSE_SCAN)
        return sparse_bruck_cost(model, model->nodes, bytes);
    return sparse_cost_times(
        sparse_bruck_cost(model, model->nodes, sparse_cost_part(model, bytes, model->nodes)), 2);
}

const struct sparse_algorithm_code sparse_direct_algorithm = {
    .tree = SPARSE_STAR,
    .widest = true,
    .allgather = sparse_direct_allgather,
    .reduce_scatter = sparse_direct_reduce_scatter,
    .scan = scan_by_parts,
    .cost = cost,
};

/* Inside a node, every rank reads the whole of every other's operand. */
const struct sparse_algorithm_code sparse_exchange_algorithm = {
    .tree = SPARSE_STAR,
    .widest = true,
    .replicates = true,
    .allreduce = sparse_doubling_allreduce,
    .allgather = sparse_direct_allgather,
    .reduce_scatter = sparse_direct_reduce_scatter,
    .scan = sparse_doubling_scan,
};
