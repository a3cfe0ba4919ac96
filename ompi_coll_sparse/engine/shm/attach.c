#include "engine/shm/attach.h"

#include "engine/bootstrap/service.h"
#include "engine/shm/region.h"
#include "engine/shm/spares.h"
#include "engine/watch/watch.h"

enum { CONNECTED = 1, HAS_CMA = 2, OVERSUBSCRIBED = 4 };

struct sparse_attachment {
    struct sparse_service service;
    struct sparse_layout node;
    int members, me;
    uint64_t members_hash;
    bool modest;
    struct sparse_channel *channel;
    enum { EXCHANGING, VOTING, DECIDED } stage;
    uint8_t vote;
    struct sparse_region_descriptor descriptors[];
};

/* Of the node's processes, in order. It only picks the spare to offer, so a collision is harmless.
 */
static uint64_t hash_members(const struct sparse_run *run, const struct sparse_map *map)
{
    int start = sparse_node_start(&map->layout, map->node);
    uint64_t hash = 0;
    for (int position = start; position < start + map->node_size; position++) {
        int rank = sparse_layout_rank(&map->layout, position);
        hash += ompi_group_get_proc_name(run->comm->c_local_group, rank).vpid + 1;
        hash *= UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash;
}

/* Spares give way to a channel that is needed. */
static void offer_new(struct sparse_attachment *state)
{
    do
        state->channel = sparse_channel_offer(state->members, state->me, state->modest);
    while (!state->channel && sparse_spares_clear());
}

static int start_exchange(struct sparse_attachment *state, const struct sparse_run *run)
{
    sparse_channel_describe(state->channel, &state->descriptors[state->me]);
    return sparse_service_start(&state->service, &state->node, run->comm, run->tag,
                                state->descriptors, sizeof *state->descriptors, NULL);
}

static int start_vote(struct sparse_attachment *state, const struct sparse_run *run)
{
    state->stage = VOTING;
    if (state->channel && sparse_channel_connect(state->channel, state->descriptors))
        state->vote = CONNECTED | (state->channel->has_cma ? HAS_CMA : 0) |
                      (opal_progress_yield_when_idle ? OVERSUBSCRIBED : 0);
    else
        sparse_spares_clear(); /* they may hold what a later try needs */
    return sparse_service_start(&state->service, &state->node, run->comm, run->tag, &state->vote, 1,
                                sparse_bitwise_and());
}

/* All members have the same descriptors, and so go the same way. */
static int after_exchange(struct sparse_attachment *state, const struct sparse_run *run)
{
    bool any_spare = false;
    for (int member = 0; member < state->members; member++)
        any_spare = any_spare || state->descriptors[member].connected;
    if (!any_spare)
        return start_vote(state, run);
    if (sparse_channel_can_resume(state->descriptors, state->members)) {
        state->stage = DECIDED;
        return OMPI_SUCCESS;
    }
    if (state->descriptors[state->me].connected) {
        sparse_channel_free(state->channel, true);
        offer_new(state);
    }
    return start_exchange(state, run);
}

static void after_vote(struct sparse_attachment *state)
{
    state->stage = DECIDED;
    if (state->vote & CONNECTED) {
        state->channel->has_cma = state->vote & HAS_CMA;
        state->channel->oversubscribed = state->vote & OVERSUBSCRIBED;
        state->channel->members_hash = state->members_hash;
    } else if (state->channel) {
        sparse_channel_free(state->channel, false);
        state->channel = NULL;
    }
}

static int start(struct sparse_attachment **attachment, const struct sparse_run *run,
                 const struct sparse_map *map, bool modest)
{
    struct sparse_attachment *state = *attachment =
        calloc(1, sizeof *state + map->node_size * sizeof *state->descriptors);
    if (!state)
        return MPI_ERR_NO_MEM;
    state->node = sparse_layout_of_node(&map->layout, map->node);
    state->members = map->node_size;
    state->me = map->position - sparse_node_start(&map->layout, map->node);
    state->members_hash = hash_members(run, map);
    state->modest = modest;
    if (!modest || sparse_half_of_shm_is_free())
        state->channel = sparse_spares_take(state->members_hash);
    if (!state->channel)
        offer_new(state);
    return start_exchange(state, run);
}

int sparse_attach(struct sparse_attachment **attachment, struct sparse_run *run,
                  const struct sparse_map *map, bool modest)
{
    int status = *attachment ? OMPI_SUCCESS : start(attachment, run, map, modest);
    struct sparse_attachment *state = *attachment;
    while (status == OMPI_SUCCESS && state->stage != DECIDED) {
        status = sparse_service_advance(&state->service, run);
        if (status == OMPI_SUCCESS && state->stage == EXCHANGING)
            status = after_exchange(state, run);
        else if (status == OMPI_SUCCESS)
            after_vote(state);
    }
    /* After an error nothing is freed: peers may use the region, and pending transfers the state.
     */
    if (status != OMPI_SUCCESS)
        return status;
    run->channel = state->channel;
    sparse_service_free(&state->service);
    free(state);
    *attachment = NULL;
    return OMPI_SUCCESS;
}

void sparse_detach(struct sparse_run *run)
{
    sparse_spares_keep(run->channel);
    run->channel = NULL;
}
