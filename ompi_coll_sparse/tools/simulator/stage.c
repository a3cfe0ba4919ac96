/* What each step costs. */
#include "tools/simulator/stage.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void sparse_stage_wake(struct sparse_stage *stage, struct sparse_actor *actor)
{
    actor->next_ready = NULL;
    *(stage->first_ready ? &stage->last_ready->next_ready : &stage->first_ready) = actor;
    stage->last_ready = actor;
}

static char *address_of(struct sparse_ref ref)
{
    return ref.space == SPARSE_ADDRESS ? (char *)(uintptr_t)ref.offset : NULL;
}

/* A flat plan takes every rank for a node, so the layout has the last word. */
static bool is_remote(const struct sparse_stage *stage, const struct sparse_actor *actor,
                      const struct sparse_step *step)
{
    const struct sparse_layout *layout = &stage->query->layout;
    return (step->flags & SPARSE_ACROSS_NODES) &&
           (actor->plan.problem.layout == layout ||
            sparse_node_of_rank(layout, step->peer) != actor->node);
}

static void dispatch(struct sparse_stage *stage, struct sparse_actor *actor, int peer, bool remote,
                     double first_byte)
{
    const struct sparse_step *step = actor->step;
    if (!remote && !stage->actors[peer])
        return;
    struct sparse_way *way = sparse_pairs_way(&stage->links, actor->rank, peer, remote);
    bool mirrored = remote && stage->mirrored;
    way->bytes += step->bytes;
    struct sparse_message *message = sparse_way_match(mirrored ? &stage->mirror : way, true);
    message->bytes = step->bytes;
    message->first_byte = first_byte;
    message->hops = actor->hops + remote;
    if (step->bytes && address_of(step->source))
        message->payload =
            memcpy(sparse_tool_resize(NULL, step->bytes, 1), address_of(step->source), step->bytes);
    if (message->awaited)
        sparse_stage_wake(stage, stage->actors[peer]);
}

/* Returns when the last byte has left. */
static double send(struct sparse_stage *stage, struct sparse_actor *actor)
{
    const struct sparse_model *model = stage->model;
    const struct sparse_step *step = actor->step;
    if (is_remote(stage, actor, step)) {
        actor->clock += model->overhead;
        double start = fmax(actor->clock, actor->sending_until);
        dispatch(stage, actor, step->peer, true, start + model->latency);
        stage->messages++;
        return actor->sending_until = start + step->bytes / actor->bandwidth;
    }
    if (!(step->flags & SPARSE_BY_REFERENCE))
        actor->clock += step->bytes / model->shm_bandwidth;
    double visible = actor->clock + model->shm_latency;
    if (step->kind == SPARSE_SEND)
        dispatch(stage, actor, step->peer, false, visible);
    for (uint32_t i = 0; step->kind == SPARSE_PUBLISH && i < step->count; i++)
        dispatch(stage, actor, sparse_reader_rank(&actor->plan, step, i), false, visible);
    return actor->clock;
}

static struct sparse_message *post(struct sparse_stage *stage, struct sparse_actor *actor, int peer,
                                   bool remote)
{
    struct sparse_message *message;
    if (remote || stage->actors[peer]) {
        struct sparse_way *way = sparse_pairs_way(&stage->links, peer, actor->rank, remote);
        message = sparse_way_match(remote && stage->mirrored ? &stage->mirror : way, false);
    } else { /* a rank that is not played never keeps its leader waiting */
        message = sparse_tool_zeroed(1, sizeof *message);
        *message = (struct sparse_message){.sent = true, .bytes = actor->step->bytes};
    }
    message->remote = remote;
    message->posted_at = actor->clock;
    message->target = address_of(actor->step->target);
    return message;
}

static void cross_network(const struct sparse_model *model, struct sparse_actor *actor,
                          const struct sparse_message *message)
{
    double start = message->first_byte;
    if (message->bytes > model->eager_limit)
        start = fmax(start, message->posted_at) + 2 * (model->latency + model->overhead);
    actor->receiving_until =
        fmax(start, actor->receiving_until) + message->bytes / actor->bandwidth;
    actor->clock = fmax(actor->clock, actor->receiving_until) + model->overhead;
}

/* False if the message has yet to be sent. */
static bool take(struct sparse_stage *stage, struct sparse_actor *actor,
                 struct sparse_message **awaited, double local_speed)
{
    struct sparse_message *message = *awaited;
    /* Where a node gets a few more messages than it sends, the others are taken to be on time. */
    if (!message->sent && message->remote && stage->mirrored)
        sparse_way_match(&stage->mirror, true);
    if (!message->sent) {
        message->awaited = true;
        return false;
    }
    if (message->remote) {
        cross_network(stage->model, actor, message);
    } else {
        actor->lead_in += actor->met_network ? 0 : fmax(message->first_byte - actor->clock, 0);
        actor->clock = fmax(actor->clock, message->first_byte) + message->bytes / local_speed;
    }
    actor->hops = sparse_max(actor->hops, message->hops);
    if (message->payload && message->target)
        memcpy(message->target, message->payload, message->bytes);
    free(message->payload);
    free(message);
    *awaited = NULL;
    return true;
}

static void start_transfer(struct sparse_stage *stage, struct sparse_actor *actor)
{
    const struct sparse_step *step = actor->step;
    struct sparse_ticket ticket = {0};
    actor->met_network = actor->met_network || (step->flags & SPARSE_ACROSS_NODES);
    if (step->kind == SPARSE_SEND)
        ticket.done = send(stage, actor);
    else
        ticket.message = post(stage, actor, step->peer, is_remote(stage, actor, step));
    if (actor->ticket_count == actor->ticket_room) {
        actor->ticket_room = 2 * actor->ticket_room + 8;
        actor->tickets = sparse_tool_resize(actor->tickets, actor->ticket_room, sizeof ticket);
    }
    actor->tickets[actor->ticket_count++] = ticket;
}

static bool wait_for(struct sparse_stage *stage, struct sparse_actor *actor, size_t first,
                     size_t count)
{
    for (; actor->next_ticket < count; actor->next_ticket++) {
        struct sparse_ticket *ticket = &actor->tickets[first + actor->next_ticket];
        if (ticket->message && !take(stage, actor, &ticket->message, stage->model->shm_bandwidth))
            return false;
        actor->clock = fmax(actor->clock, ticket->done);
    }
    actor->next_ticket = 0;
    return true;
}

/* False if the step must wait. */
static bool take_step(struct sparse_stage *stage, struct sparse_actor *actor)
{
    const struct sparse_model *model = stage->model;
    const struct sparse_step *step = actor->step;
    bool reduces = step->kind == SPARSE_COMBINE || step->kind == SPARSE_READ_COMBINE;
    double speed = reduces ? model->reduction_speed : model->shm_bandwidth;
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        start_transfer(stage, actor);
        break;
    case SPARSE_WAIT:
        return wait_for(stage, actor, actor->ticket_count - step->first, step->count);
    case SPARSE_PUBLISH:
        send(stage, actor);
        break;
    case SPARSE_READ:
    case SPARSE_READ_COMBINE:
        if (!actor->reading)
            actor->reading =
                post(stage, actor, sparse_rank_in_node(&actor->plan, step->peer), false);
        return take(stage, actor, &actor->reading, speed);
    case SPARSE_COPY:
        for (size_t i = 0; address_of(step->source) && address_of(step->target) && i < step->count;
             i++)
            memmove(address_of(step->target) + i * step->first,
                    address_of(step->source) + i * step->other.offset, step->bytes);
        actor->clock += step->count * step->bytes / speed;
        break;
    case SPARSE_COMBINE:
        actor->clock += step->bytes / speed;
        break;
    case SPARSE_REPEAT:
        actor->turn = actor->turn < step->count ? actor->turn + 1 : 0;
        actor->step -= actor->turn ? step->first + 1 : 0;
        break;
    case SPARSE_MORE:
        if (!sparse_plan_more(&actor->plan))
            errx(EXIT_FAILURE, "cannot plan rank %d: %s", actor->rank, actor->plan.failure);
        break;
    case SPARSE_END:
        return actor->ended = wait_for(stage, actor, 0, actor->ticket_count);
    case SPARSE_DRAIN:
    case SPARSE_RESERVE:
    case SPARSE_CALL:
        break;
    }
    return true;
}

void sparse_stage_run(struct sparse_stage *stage)
{
    for (struct sparse_actor *actor; (actor = stage->first_ready);) {
        stage->first_ready = actor->next_ready;
        while (!actor->ended) {
            bool replans = actor->step->kind == SPARSE_MORE;
            if (!take_step(stage, actor))
                break;
            actor->step = replans ? actor->plan.steps : actor->step + 1;
            if (--stage->steps_left < 0)
                errx(EXIT_FAILURE, "the plans have too many steps to play; try a smaller call");
        }
    }
}
