#include "engine/shm/attach.h"

#include "engine/bootstrap/service.h"
#include "engine/run/backoff.h"
#include "engine/shm/region.h"

enum { CONNECTED = 1, MAY_LEND = 2, OVERSUBSCRIBED = 4 };

struct sparse_attachment {
    struct sparse_service service;
    struct sparse_layout node;
    struct sparse_channel *channel;
    bool voting;
    uint8_t vote;
    struct sparse_region_descriptor cards[];
};

static int advance(struct sparse_attachment *attachment, const struct sparse_run *run, int me)
{
    int (*go_on)(struct sparse_run *) =
        run->backoff.in_background ? sparse_run_advance : sparse_run_wait;
    int status = go_on(&attachment->service.run);
    if (status != OMPI_SUCCESS || attachment->voting)
        return status;
    attachment->voting = true;
    if (attachment->channel && sparse_channel_connect(attachment->channel, attachment->cards, me))
        attachment->vote = CONNECTED | (attachment->channel->may_lend ? MAY_LEND : 0) |
                           (opal_progress_yield_when_idle ? OVERSUBSCRIBED : 0);
    status = sparse_service_start(&attachment->service, &attachment->node, run->comm, run->tag,
                                  &attachment->vote, 1, sparse_bitwise_and());
    return status == OMPI_SUCCESS ? go_on(&attachment->service.run) : status;
}

int sparse_attach(struct sparse_attachment **attachment, struct sparse_run *run,
                  const struct sparse_map *map, bool modest)
{
    struct sparse_attachment *state = *attachment;
    int me = map->position - sparse_node_start(&map->layout, map->node), status = OMPI_SUCCESS;
    if (!state) {
        state = *attachment = calloc(1, sizeof *state + map->node_size * sizeof *state->cards);
        if (!state)
            return MPI_ERR_NO_MEM;
        state->node = sparse_layout_of_node(&map->layout, map->node);
        state->channel = sparse_channel_offer(map->node_size, modest, &state->cards[me]);
        status = sparse_service_start(&state->service, &state->node, run->comm, run->tag,
                                      state->cards, sizeof *state->cards, NULL);
    }
    if (status == OMPI_SUCCESS)
        status = advance(state, run, me);
    /* After an error, others may be using the region and transfers the state: both stay. */
    if (status != OMPI_SUCCESS)
        return status;

    if (state->vote & CONNECTED) {
        run->channel = state->channel;
        run->channel->may_lend = state->vote & MAY_LEND;
        run->channel->oversubscribed = state->vote & OVERSUBSCRIBED;
    } else if (state->channel) {
        sparse_channel_release(state->channel, false);
    }
    sparse_service_free(&state->service);
    free(state);
    *attachment = NULL;
    return OMPI_SUCCESS;
}
