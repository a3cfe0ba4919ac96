/* The transport between the ranks of one node. */
#include "plan/teams/transports.h"

static void start(const struct sparse_team *team)
{
    const struct sparse_transfer *transfers = team->queue->transfers;
    size_t count = team->queue->count;
    int *readers = sparse_temporary(team->builder, count, sizeof *readers);
    for (size_t first = 0, end; first < count; first = end) {
        end = first;
        do
            readers[end - first] = transfers[end].peer;
        while (++end < count && transfers[end].again);
        if (transfers[first].way == SPARSE_OUTGOING)
            sparse_local_send(team->builder, readers, (int)(end - first), transfers[first].source,
                              transfers[first].bytes);
    }
}

static void finish(const struct sparse_team *team)
{
    for (size_t i = 0; i < team->queue->count; i++) {
        const struct sparse_transfer *transfer = &team->queue->transfers[i];
        if (transfer->way == SPARSE_INCOMING)
            sparse_local_receive(team->builder, transfer->peer, transfer->delivery,
                                 transfer->bytes);
        else if (transfer->way == SPARSE_AT_HAND)
            sparse_deliver(team->builder, transfer->delivery, transfer->source, transfer->bytes);
    }
}

const struct sparse_transport sparse_within_node = {start, finish, .overlaps = false};
