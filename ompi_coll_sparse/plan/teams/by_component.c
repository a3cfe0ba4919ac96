/* The transport through another coll component. */
#include "plan/teams/transports.h"

#include <string.h>

void sparse_delegate(const struct sparse_team *team, struct sparse_delegation delegation)
{
    struct sparse_builder *builder = team->builder;
    if (!team->holds)
        return;
    /* Nothing of ours moves while the other component waits. */
    sparse_wait_for_all(builder);
    struct sparse_delegation *kept =
        sparse_take(builder, &builder->plan->delegations, sizeof *kept);
    *kept = delegation;
    kept->level = team->level;
    if (builder->problem->collective == SPARSE_BARRIER)
        kept->collective = SPARSE_BARRIER;
    sparse_emit(builder, SPARSE_CALL, 0)->delegation = kept;
}

/* Scratch for the transfers of one way, with each peer's side by side. Each transfer's place in it
 * goes into `started`. */
static struct sparse_share lay_out(const struct sparse_team *team, bool outgoing)
{
    struct sparse_builder *builder = team->builder;
    struct sparse_transfer *transfers = team->queue->transfers;
    size_t bytes = 0, array_bytes = 2 * sizeof(int) * team->size;
    int *counts =
        memset(sparse_take(builder, &builder->plan->delegations, array_bytes), 0, array_bytes);
    int *offsets = counts + team->size;
    unsigned way = outgoing ? SPARSE_OUTGOING : SPARSE_INCOMING;
    for (size_t i = 0; i < team->queue->count; i++) {
        if (transfers[i].way == way) {
            transfers[i].started = counts[transfers[i].peer];
            counts[transfers[i].peer] += (int)transfers[i].bytes;
        }
    }
    for (int member = 0; member < team->size; bytes += counts[member++])
        offsets[member] = (int)bytes;
    for (size_t i = 0; i < team->queue->count; i++)
        if (transfers[i].way == way)
            transfers[i].started += offsets[transfers[i].peer];
    return (struct sparse_share){sparse_scratch(builder, bytes), bytes, counts, offsets};
}

static void start(const struct sparse_team *team)
{
    struct sparse_transfer *transfers = team->queue->transfers;
    if (!team->holds)
        return;
    struct sparse_delegation call = {.collective = SPARSE_ALLTOALLV, .input = lay_out(team, true)};
    call.output = lay_out(team, false);
    for (size_t i = 0; i < team->queue->count; i++) {
        if (transfers[i].way == SPARSE_OUTGOING)
            sparse_copy(team, sparse_plus(call.input.at, transfers[i].started), transfers[i].source,
                        transfers[i].bytes);
        else if (transfers[i].way == SPARSE_INCOMING)
            transfers[i].source = sparse_plus(call.output.at, transfers[i].started);
    }
    sparse_delegate(team, call);
}

static void finish(const struct sparse_team *team)
{
    for (size_t i = 0; team->holds && i < team->queue->count; i++) {
        const struct sparse_transfer *transfer = &team->queue->transfers[i];
        if (transfer->way != SPARSE_OUTGOING)
            sparse_deliver(team->builder, transfer->delivery, transfer->source, transfer->bytes);
    }
}

const struct sparse_transport sparse_by_component = {start, finish, .overlaps = false};
