/* Stands in for the components that plans delegate to. */
#include "player.h"

#include <stdlib.h>
#include <string.h>

struct team {
    struct cast *cast;
    int size;
    const struct sparse_delegation *call;
    struct actor **actors;
    const struct sparse_delegation **calls;
};

/* The block for `peer`, if the share is `divided` among the team. */
static struct sparse_share block_of(struct sparse_share share, bool divided, int peer)
{
    if (divided)
        return (struct sparse_share){sparse_plus(share.at, share.offsets[peer]), share.counts[peer],
                                     NULL, NULL};
    return (struct sparse_share){share.at, share.counts ? (size_t)share.counts[0] : share.bytes,
                                 NULL, NULL};
}

static void move(const struct team *team, int source, int target)
{
    enum sparse_collective form = team->call->collective;
    struct sparse_share from = block_of(
        team->calls[source]->input, form == SPARSE_SCATTERV || form == SPARSE_ALLTOALLV, target);
    struct sparse_share to = block_of(team->calls[target]->output,
                                      form != SPARSE_SCATTERV && form != SPARSE_BCAST, source);
    if (from.bytes != to.bytes)
        team->cast->failure = "the counts of a delegation do not match";
    char *bytes = malloc(from.bytes + 1);
    actor_read(team->cast, team->actors[source], from.at, bytes, from.bytes);
    actor_write(team->cast, team->actors[target], to.at, bytes, sparse_min(from.bytes, to.bytes));
    free(bytes);
}

static void move_all(const struct team *team)
{
    const struct sparse_delegation *call = team->call;
    bool from_root = call->collective == SPARSE_BCAST || call->collective == SPARSE_SCATTERV;
    for (int source = 0; source < team->size; source++)
        for (int target = 0; target < team->size; target++)
            if ((!from_root || source == call->root) &&
                (call->collective != SPARSE_GATHERV || target == call->root) &&
                (call->collective != SPARSE_BCAST || target != source))
                move(team, source, target);
}

static void reduce_all(const struct team *team)
{
    enum sparse_collective form = team->call->collective;
    size_t bytes = team->call->input.bytes;
    char *total = calloc(bytes, 2), *operand = total + bytes;
    for (int member = 0; member < team->size; member++) {
        actor_read(team->cast, team->actors[member], team->calls[member]->input.at,
                   member ? operand : total, bytes);
        if (member)
            cast_reduce(team->cast, total, total, operand, bytes);
        if (form == SPARSE_SCAN)
            actor_write(team->cast, team->actors[member], team->calls[member]->output.at, total,
                        bytes);
    }
    for (int member = 0; form != SPARSE_SCAN && member < team->size; member++) {
        const struct sparse_delegation *call = team->calls[member];
        size_t offset = form == SPARSE_REDUCE_SCATTER ? call->input.offsets[member] : 0;
        actor_write(team->cast, team->actors[member], call->output.at, total + offset,
                    call->output.bytes);
    }
    free(total);
}

bool play_component(struct cast *cast, struct actor *actor)
{
    const struct sparse_delegation *call = actor->step->delegation;
    bool inside = call->level == SPARSE_INTRA_NODE, ready = true;
    int size = inside ? actor->node_size : cast->layout->nodes;
    struct team team = {cast, size, call, calloc(size, sizeof(struct actor *)),
                        calloc(size, sizeof(struct sparse_delegation *))};
    for (int member = 0; ready && member < size; member++) {
        struct actor *other = team.actors[member] =
            &cast->actors[inside ? actor->node_start + member
                                 : sparse_node_start(cast->layout, member)];
        ready = !other->ended && other->step->kind == SPARSE_CALL &&
                other->step->delegation->level == call->level;
        team.calls[member] = ready ? other->step->delegation : NULL;
        if (ready &&
            (team.calls[member]->collective != call->collective ||
             team.calls[member]->root != call->root || team.calls[member]->even != call->even))
            cast->failure = "ranks delegate different calls";
    }
    if (ready && !cast->failure) {
        if (sparse_has_trait(call->collective, SPARSE_REDUCES))
            reduce_all(&team);
        else if (call->collective != SPARSE_BARRIER)
            move_all(&team);
        cast->delegations++;
        for (int member = 0; member < size; member++)
            team.actors[member]->step += team.actors[member] != actor;
    }
    free(team.actors);
    free(team.calls);
    return ready;
}
