#include "player.h"

#include <stdlib.h>
#include <string.h>

static struct message locate(struct cast *cast, struct actor *actor, struct sparse_ref ref,
                             size_t bytes)
{
    size_t offset = ref.offset + actor->shift[ref.space], length = actor->bytes[ref.space];
    if (!bytes)
        return (struct message){0};
    /* No memory is at the lowest addresses, so these are refs that should not have been used. */
    if (ref.space == SPARSE_ADDRESS ? offset < 1 << 22
                                    : offset >= length || bytes > length - offset) {
        cast->failure = "a step leaves its buffer";
        return (struct message){0};
    }
    return (struct message){.memory = (char *)((uintptr_t)actor->memory[ref.space] + offset),
                            .bytes = bytes};
}

static void copy_range(const struct message *range, char *plain, size_t bytes, bool writing)
{
    if (range->bytes)
        memmove(writing ? range->memory : plain, writing ? plain : range->memory,
                sparse_min(bytes, range->bytes));
}

void actor_read(struct cast *cast, struct actor *actor, struct sparse_ref from, void *to,
                size_t bytes)
{
    struct message range = locate(cast, actor, from, bytes);
    copy_range(&range, to, bytes, false);
}

static struct message locate_target(struct cast *cast, struct actor *actor, struct sparse_ref ref,
                                    size_t bytes)
{
    const struct sparse_problem *problem = &actor->plan.problem;
    bool is_source = problem->collective == SPARSE_BCAST && problem->position == problem->root;
    if (bytes && (ref.space == SPARSE_INPUT || (ref.space == SPARSE_OUTPUT && is_source)))
        cast->failure = "a step writes to the user's input";
    return locate(cast, actor, ref, bytes);
}

void actor_write(struct cast *cast, struct actor *actor, struct sparse_ref to, const void *from,
                 size_t bytes)
{
    struct message range = locate_target(cast, actor, to, bytes);
    copy_range(&range, (char *)from, bytes, true);
}

void cast_reduce(const struct cast *cast, void *target, const void *left, const void *right,
                 size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)target)[i] =
            cast->op(((const uint64_t *)left)[i], ((const uint64_t *)right)[i]);
}

/* Returns a copy of the message's bytes, and their checksum. */
static char *contents(const struct message *message, uint64_t *checksum)
{
    size_t words = message->bytes / sizeof(uint64_t) + 1;
    uint64_t *copy = calloc(words, sizeof *copy);
    copy_range(message, (char *)copy, message->bytes, false);
    *checksum = 0;
    for (size_t i = 0; i < words; i++)
        *checksum = *checksum * 1000003 + copy[i];
    return (char *)copy;
}

static char *take_delivery(struct cast *cast, const struct message *message, size_t room)
{
    uint64_t checksum;
    char *bytes = contents(message, &checksum);
    if (checksum != message->checksum)
        cast->failure = "a source changed before it was received";
    if (message->bytes > room)
        cast->failure = "a message is longer than its receive";
    return bytes;
}

static struct message *oldest(struct actor *actor, int peer, bool sending)
{
    while (actor->first_open < actor->transfer_count && actor->transfers[actor->first_open].done)
        actor->first_open++;
    for (size_t i = actor->first_open; i < actor->transfer_count; i++) {
        struct message *message = &actor->transfers[i];
        if (!message->done && message->peer == peer && message->sending == sending)
            return message;
    }
    return NULL;
}

/* Matches messages of that pair in order, up to this one. */
static bool complete(struct cast *cast, struct actor *actor, const struct message *message)
{
    int me = actor->plan.problem.position;
    int source = message->sending ? me : message->peer,
        target = message->sending ? message->peer : me;
    while (!message->done) {
        struct message *send = oldest(&cast->actors[source], target, true);
        struct message *receive = oldest(&cast->actors[target], source, false);
        if (!send || !receive)
            return false;
        char *bytes = take_delivery(cast, send, receive->bytes);
        copy_range(receive, bytes, send->bytes, true);
        free(bytes);
        send->done = receive->done = true;
    }
    return true;
}

static void check_link(struct cast *cast, struct actor *actor, int peer)
{
    const struct sparse_layout *layout = cast->layout;
    int me = actor->plan.problem.position;
    int a = sparse_layout_node_at(layout, me), b = sparse_layout_node_at(layout, peer);
    if (a == b)
        return;
    bool carried = false;
    bool spares = sparse_has_trait(actor->plan.problem.collective, SPARSE_NEIGHBORS);
    int rails = (spares ? sparse_rails_with_spares : sparse_rails)(&cast->links, a, b);
    for (int rail = 0; sparse_linked(&cast->links, a, b) && rail < rails; rail++)
        carried = carried ||
                  (me == sparse_node_start(layout, a) + sparse_carrier(&cast->links, a, b, rail) &&
                   peer == sparse_node_start(layout, b) + sparse_carrier(&cast->links, b, a, rail));
    if (!carried)
        cast->failure = "a step leaves the overlay";
    actor->heard[peer] = true;
    cast->network_bytes += actor->step->kind == SPARSE_SEND ? actor->step->bytes : 0;
    cast->network_messages += actor->step->kind == SPARSE_SEND;
}

/* Doubles an array whenever its count reaches a power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, 2 * count + 1, size);
}

static void start_transfer(struct cast *cast, struct actor *actor, const struct sparse_step *step)
{
    bool sending = step->kind == SPARSE_SEND;
    actor->transfers = with_room(actor->transfers, actor->transfer_count, sizeof *actor->transfers);
    struct message *message = &actor->transfers[actor->transfer_count++];
    *message = sending ? locate(cast, actor, step->source, step->bytes)
                       : locate_target(cast, actor, step->target, step->bytes);
    message->sending = sending;
    message->peer = sparse_layout_position(cast->layout, step->peer);
    if (sending)
        free(contents(message, &message->checksum));
    check_link(cast, actor, message->peer);
    if (cast->eager)
        complete(cast, actor, message);
}

static void publish(struct cast *cast, struct actor *actor, const struct sparse_step *step)
{
    actor->publications =
        with_room(actor->publications, actor->publication_count, sizeof *actor->publications);
    struct publication *new = &actor->publications[actor->publication_count++];
    *new =
        (struct publication){locate(cast, actor, step->source, step->bytes),
                             calloc(step->count, sizeof(int)), (int)step->count, (int)step->count};
    free(contents(&new->message, &new->message.checksum));
    for (uint32_t i = 0; i < step->count; i++)
        new->readers[i] = actor->node_start +
                          (step->count == 1 ? step->peer : actor->plan.peers[step->first + i]);
    actor->most_readers = (int)sparse_max(actor->most_readers, step->count);
    cast->shared_messages += step->count;
}

/* Copies or reduces `message` into the step's target. */
static void apply(struct cast *cast, struct actor *actor, const struct sparse_step *step,
                  char *message, size_t bytes)
{
    if (step->kind == SPARSE_COMBINE || step->kind == SPARSE_READ_COMBINE) {
        char *other = calloc(bytes + 1, 1);
        bool swapped = step->flags & SPARSE_SWAPPED;
        if ((bytes % actor->plan.problem.unit && !cast->uncut) || bytes != step->bytes)
            cast->failure = "a reduction splits an element";
        cast->shortest_reduction = sparse_min(cast->shortest_reduction, bytes);
        actor_read(cast, actor, step->other, other, bytes);
        cast_reduce(cast, message, swapped ? other : message, swapped ? message : other, bytes);
        free(other);
    }
    actor_write(cast, actor, step->target, message, bytes);
    free(message);
}

static bool read_publication(struct cast *cast, struct actor *actor, const struct sparse_step *step)
{
    struct actor *writer = &cast->actors[actor->node_start + step->peer];
    actor->heard[actor->node_start + step->peer] = true;
    if (writer->first_unread == writer->publication_count)
        return false;
    struct publication *head = &writer->publications[writer->first_unread];
    /* A long publication moves on only while all of its readers are reading. */
    for (int i = 0; head->unread == head->reader_count && i < head->reader_count; i++) {
        const struct sparse_step *theirs = cast->actors[head->readers[i]].step;
        if ((theirs->kind != SPARSE_READ && theirs->kind != SPARSE_READ_COMBINE) ||
            theirs->peer != step->peer)
            return false;
    }
    for (int i = 0; i < head->reader_count; i++) {
        if (head->readers[i] == actor->plan.problem.position) {
            head->readers[i] = -1;
            writer->first_unread += --head->unread == 0;
            apply(cast, actor, step, take_delivery(cast, &head->message, step->bytes),
                  head->message.bytes);
            return true;
        }
    }
    return false;
}

static bool wait_for(struct cast *cast, struct actor *actor, size_t first, size_t count)
{
    for (size_t ticket = first; ticket < first + count; ticket++)
        if (!complete(cast, actor, &actor->transfers[ticket]))
            return false;
    return true;
}

static void weigh(struct actor *actor)
{
    size_t scratch = 0;
    for (int bank = 0; bank < SPARSE_BANKS; bank++)
        scratch += actor->bytes[SPARSE_BANK + bank];
    actor->most_scratch = sparse_max(actor->most_scratch, scratch);
}

static bool take_step(struct cast *cast, struct actor *actor)
{
    const struct sparse_step *step = actor->step;
    bool drained = actor->first_unread == actor->publication_count;
    char *copy;
    switch ((enum sparse_step_kind)step->kind) {
    case SPARSE_SEND:
    case SPARSE_RECEIVE:
        start_transfer(cast, actor, step);
        return true;
    case SPARSE_WAIT:
        return wait_for(cast, actor, actor->transfer_count - step->first, step->count);
    case SPARSE_PUBLISH:
        publish(cast, actor, step);
        return true;
    case SPARSE_READ:
    case SPARSE_READ_COMBINE:
        return read_publication(cast, actor, step);
    case SPARSE_COPY:
        for (size_t i = 0; i < step->count; i++) {
            copy = calloc(step->bytes, 1);
            actor_read(cast, actor, sparse_plus(step->source, i * step->other.offset), copy,
                       step->bytes);
            actor_write(cast, actor, sparse_plus(step->target, i * step->first), copy, step->bytes);
            free(copy);
        }
        return true;
    case SPARSE_COMBINE:
        actor_read(cast, actor, step->source, copy = calloc(step->bytes, 1), step->bytes);
        apply(cast, actor, step, copy, step->bytes);
        return true;
    case SPARSE_RESERVE:
        free(actor->memory[step->target.space]);
        actor->memory[step->target.space] = memset(malloc(step->bytes), 0xa5, step->bytes);
        actor->bytes[step->target.space] = step->bytes;
        weigh(actor);
        return true;
    case SPARSE_CALL:
        return play_component(cast, actor);
    case SPARSE_MORE:
        weigh(actor);
        if (drained && !sparse_plan_more(&actor->plan))
            cast->failure = actor->plan.failure;
        return drained;
    case SPARSE_END:
        weigh(actor);
        if (!drained || !wait_for(cast, actor, 0, actor->transfer_count))
            return false;
        sparse_plan_finish(&actor->plan);
        return true;
    default:
        return drained;
    }
}

static const struct sparse_step *repeat(struct actor *actor)
{
    const struct sparse_step *step = actor->step;
    actor->repeats = actor->repeats < step->count ? actor->repeats + 1 : 0;
    actor->repeated++;
    actor->shift[SPARSE_INPUT] = (size_t)actor->repeats * step->source.offset;
    actor->shift[SPARSE_OUTPUT] = (size_t)actor->repeats * step->target.offset;
    actor->shift[SPARSE_KEPT] = (size_t)actor->repeats * step->other.offset;
    return actor->repeats ? step - step->first : step + 1;
}

const char *play(struct cast *cast)
{
    int ranks = cast->layout->ranks, ended = 0;
    cast->shortest_reduction = SIZE_MAX;
    for (int i = 0; i < ranks; i++) {
        int node = sparse_layout_node_at(cast->layout, i);
        cast->actors[i].node_start = sparse_node_start(cast->layout, node);
        cast->actors[i].node_size = sparse_node_size(cast->layout, node);
        cast->actors[i].step = cast->actors[i].plan.steps;
        cast->actors[i].heard = calloc(ranks, sizeof(bool));
    }
    for (bool moved = true; moved && !cast->failure;) {
        moved = false;
        for (struct actor *actor = cast->actors; actor < cast->actors + ranks; actor++) {
            while (!actor->ended && !cast->failure) {
                enum sparse_step_kind kind = actor->step->kind;
                if (!take_step(cast, actor))
                    break;
                moved = true;
                ended += actor->ended = kind == SPARSE_END;
                actor->step = kind == SPARSE_MORE     ? actor->plan.steps
                              : kind == SPARSE_REPEAT ? repeat(actor)
                                                      : actor->step + 1;
            }
        }
    }
    return cast->failure ? cast->failure : ended < ranks ? "deadlock" : NULL;
}

void dismiss(struct actor *actor)
{
    for (int space = 0; space < SPARSE_SPACES; space++)
        free(actor->memory[space]);
    for (size_t i = 0; i < actor->publication_count; i++)
        free(actor->publications[i].readers);
    free(actor->publications);
    free(actor->transfers);
    free(actor->heard);
}
