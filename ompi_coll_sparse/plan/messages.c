/* Steps that move data between ranks, and the waits for them. */
#include "plan/build.h"

/* Tuning constant: one round in this many sends synchronously, so that a long message cannot pile
 * up at a slow receiver. */
enum { ROUNDS_PER_HANDSHAKE = 32 };

/* A receive that has been started, and the reduction that follows it if `bytes` is not 0. */
struct sparse_pending {
    uint32_t ticket;
    size_t bytes;
    struct sparse_ref target, left, right;
};

static bool shares_memory(const struct sparse_plan *plan, const struct sparse_team *team)
{
    return team->level == SPARSE_INTRA_NODE && plan->problem.shared_memory;
}

/* The gate: every message passes here, and none leaves the node but along the overlay. */
static struct sparse_step *start_transfer(struct sparse_plan *plan, enum sparse_step_kind kind,
                                          const struct sparse_team *team, int member, size_t bytes)
{
    const struct sparse_layout *layout = plan->problem.layout;
    struct sparse_step *step = sparse_emit(plan, kind, bytes);
    int position = plan->node_start + member;
    if (team->level == SPARSE_INTER_NODE) {
        int node = sparse_around(member, team->rotation, team->size);
        if (!sparse_is_leader(plan) ||
            !sparse_overlay_linked(plan->problem.overlay, team->size, plan->node_index, node))
            sparse_fail(plan, sparse_off_the_overlay);
        position = sparse_node_start(layout, node);
        step->flags = SPARSE_ACROSS_NODES;
    }
    step->peer = sparse_layout_rank(layout, position);
    step->first = plan->tickets++;
    plan->unpaced_bytes += bytes;
    return step;
}

static struct sparse_step *publish(struct sparse_plan *plan, struct sparse_ref source, size_t bytes)
{
    const struct sparse_problem *problem = &plan->problem;
    struct sparse_step *step = sparse_emit(plan, SPARSE_PUBLISH, bytes);
    step->source = sparse_wrapped(plan, source);
    if (problem->choice[SPARSE_INTRA_NODE].algorithm == SPARSE_CMA)
        step->flags |= SPARSE_BY_REFERENCE;
    if (problem->unit > 1 && problem->unit <= SPARSE_LARGEST_SLOT_ELEMENT)
        step->flags |= SPARSE_ELEMENTS;
    plan->published = true;
    return step;
}

size_t sparse_message_bytes(const struct sparse_plan *plan, const struct sparse_team *team)
{
    size_t most = plan->problem.choice[team->level].message, unit = plan->problem.unit;
    return most ? sparse_max(most / unit, 1) * unit : SIZE_MAX;
}

void sparse_send(struct sparse_plan *plan, const struct sparse_team *team, int member,
                 struct sparse_ref source, size_t bytes)
{
    if (shares_memory(plan, team)) {
        struct sparse_step *step = publish(plan, source, bytes);
        step->peer = member;
        step->count = 1;
        return;
    }
    struct sparse_step *step;
    size_t most = sparse_message_bytes(plan, team), done = 0;
    do {
        step = start_transfer(plan, SPARSE_SEND, team, member, sparse_min(most, bytes - done));
        step->source = sparse_wrapped(plan, sparse_plus(source, done));
    } while ((done += step->bytes) < bytes);
    if (plan->round % ROUNDS_PER_HANDSHAKE == ROUNDS_PER_HANDSHAKE - 1)
        step->flags |= SPARSE_SYNCHRONOUS;
}

void sparse_multicast(struct sparse_plan *plan, const struct sparse_team *team,
                      const struct sparse_tree *children, struct sparse_ref source, size_t bytes)
{
    int count = children ? children->child_count : team->size - 1;
    bool together = count > 1 && shares_memory(plan, team);
    struct sparse_step *step = NULL;
    for (int i = 0; i < count; i++) {
        int member = children ? children->children[i].member : i + (i >= team->me);
        if (!together) {
            sparse_send(plan, team, children ? member : sparse_around(team->me, i + 1, team->size),
                        source, bytes);
            continue;
        }
        if (i % SPARSE_MOST_READERS == 0) {
            step = publish(plan, source, bytes);
            step->peer = member;
            step->first = (uint32_t)plan->peer_count;
        }
        plan->peers =
            sparse_grow(plan, plan->peers, plan->peer_count, &plan->peer_room, sizeof(int));
        plan->peers[plan->peer_count++] = member;
        step->count++;
    }
}

/* Returns the first of the pending receives, which are the last ones. */
static size_t start_receiving(struct sparse_plan *plan, const struct sparse_team *team, int member,
                              struct sparse_ref target, size_t bytes)
{
    struct sparse_step *step;
    size_t most = sparse_message_bytes(plan, team), done = 0, first = plan->pending_count;
    do {
        step = start_transfer(plan, SPARSE_RECEIVE, team, member, sparse_min(most, bytes - done));
        step->target = sparse_wrapped(plan, sparse_plus(target, done));
        plan->pending = sparse_grow(plan, plan->pending, plan->pending_count, &plan->pending_room,
                                    sizeof *plan->pending);
        plan->pending[plan->pending_count++] = (struct sparse_pending){.ticket = step->first};
    } while ((done += step->bytes) < bytes);
    return first;
}

void sparse_receive(struct sparse_plan *plan, const struct sparse_team *team, int member,
                    struct sparse_ref target, size_t bytes)
{
    if (shares_memory(plan, team)) {
        struct sparse_step *step = sparse_emit(plan, SPARSE_READ, bytes);
        step->peer = member;
        step->target = sparse_wrapped(plan, target);
    } else {
        start_receiving(plan, team, member, target, bytes);
    }
}

/* Each message is reduced as it comes, while it is in the cache. */
static void reduce_from_network(struct sparse_plan *plan, const struct sparse_team *team,
                                int member, struct sparse_ref target, struct sparse_ref other,
                                bool swapped, size_t bytes)
{
    struct sparse_ref landing = sparse_scratch(plan, bytes);
    size_t most = sparse_message_bytes(plan, team);
    for (size_t i = start_receiving(plan, team, member, landing, bytes), done = 0;
         i < plan->pending_count; i++, done += most) {
        struct sparse_ref theirs = sparse_plus(landing, done), ours = sparse_plus(other, done);
        plan->pending[i] = (struct sparse_pending){
            plan->pending[i].ticket, sparse_min(most, bytes - done), sparse_plus(target, done),
            swapped ? ours : theirs, swapped ? theirs : ours};
    }
}

void sparse_receive_reduce(struct sparse_plan *plan, const struct sparse_team *team, int member,
                           struct sparse_ref target, struct sparse_ref other, bool swapped,
                           size_t bytes)
{
    if (!bytes) {
        sparse_receive(plan, team, member, target, 0);
    } else if (team->level == SPARSE_INTER_NODE) {
        reduce_from_network(plan, team, member, target, other, swapped, bytes);
    } else if (shares_memory(plan, team) && plan->problem.unit <= SPARSE_LARGEST_SLOT_ELEMENT) {
        struct sparse_step *step = sparse_emit(plan, SPARSE_READ_COMBINE, bytes);
        step->peer = member;
        step->target = target;
        step->other = other;
        step->flags = swapped ? SPARSE_SWAPPED : 0;
    } else {
        /* One at a time, so that scratch does not grow with the node. */
        if (bytes > plan->landing_bytes) {
            plan->landing = sparse_scratch(plan, bytes);
            plan->landing_bytes = bytes;
        }
        sparse_receive(plan, team, member, plan->landing, bytes);
        sparse_arrive(plan);
        sparse_reduce(plan, target, swapped ? other : plan->landing,
                      swapped ? plan->landing : other, bytes);
    }
}

static void wait_for(struct sparse_plan *plan, uint32_t first, uint32_t count)
{
    struct sparse_step *step = plan->step_count ? &plan->steps[plan->step_count - 1] : NULL;
    if (!step || step->kind != SPARSE_WAIT || step->first + step->count != first) {
        step = sparse_emit(plan, SPARSE_WAIT, 0);
        step->first = first;
    }
    step->count += count;
}

void sparse_arrive(struct sparse_plan *plan)
{
    for (size_t i = 0; i < plan->pending_count; i++) {
        const struct sparse_pending *pending = &plan->pending[i];
        wait_for(plan, pending->ticket, 1);
        sparse_reduce(plan, pending->target, pending->left, pending->right, pending->bytes);
    }
    plan->pending_count = 0;
}

void sparse_wait_until(struct sparse_plan *plan, uint32_t ticket)
{
    if ((int32_t)(ticket - plan->waited) > 0) {
        wait_for(plan, plan->waited, ticket - plan->waited);
        plan->waited = ticket;
    }
}

void sparse_pace(struct sparse_plan *plan)
{
    if (plan->unpaced_bytes < plan->problem.max_scratch / 8)
        return;
    sparse_wait_until(plan, plan->paced_tickets);
    plan->paced_tickets = plan->tickets;
    plan->unpaced_bytes = 0;
}

void sparse_drain(struct sparse_plan *plan)
{
    if (plan->published)
        sparse_emit(plan, SPARSE_DRAIN, 0);
    plan->published = false;
}

void sparse_settle(struct sparse_plan *plan)
{
    sparse_arrive(plan);
    sparse_wait_until(plan, plan->tickets);
    sparse_drain(plan);
}
