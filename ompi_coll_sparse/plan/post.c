#include "plan/shipment.h"

#include <string.h>

/* Tuning constants. The largest head stays under TCP's eager limit. */
enum { SMALLEST_HEAD = SPARSE_MIN_MESSAGE, LARGEST_HEAD = 60 << 10, LARGEST_NODE_HEAD = 16 << 10 };

void *sparse_post_memory(struct sparse_plan *plan, const struct sparse_post *post, size_t bytes)
{
    return sparse_take(plan, &plan->cargo[post->cargo], bytes);
}

struct sparse_parcel sparse_post_room(struct sparse_plan *plan, struct sparse_post *post,
                                      size_t bytes)
{
    char *common =
        post->lending ? sparse_plot_take(&plan->plot, &plan->problem.commons, bytes) : NULL;
    return (struct sparse_parcel){
        .at = sparse_address(common ? common : sparse_post_memory(plan, post, bytes)),
        .in_commons = common};
}

void sparse_post_prepare(struct sparse_plan *plan, struct sparse_post *post, size_t links)
{
    size_t room = plan->problem.max_scratch / 32;
    size_t in_node = sparse_min(room / plan->node.size, LARGEST_NODE_HEAD);
    size_t in_network = sparse_min(sparse_min(room / links, LARGEST_HEAD),
                                   sparse_message_bytes(plan, &plan->network));
    /* A delegated exchange moves whole heads, however little they hold. */
    post->head[SPARSE_INTRA_NODE] = sparse_max(plan->node.delegated ? 0 : in_node, SMALLEST_HEAD);
    post->head[SPARSE_INTER_NODE] =
        sparse_max(plan->network.delegated ? 0 : in_network, SMALLEST_HEAD);
}

void sparse_post_add(struct sparse_plan *plan, struct sparse_post *post,
                     struct sparse_parcel parcel)
{
    if (post->count == post->room) {
        post->room = 2 * post->room + 16;
        struct sparse_parcel *larger = sparse_post_memory(plan, post, post->room * sizeof *larger);
        if (post->count)
            memcpy(larger, post->parcels, post->count * sizeof *larger);
        post->parcels = larger;
    }
    post->parcels[post->count++] = parcel;
    post->arrivals++;
}

void sparse_post_end_round(struct sparse_plan *plan, struct sparse_post *post)
{
    sparse_wait_until(plan, post->earlier_tickets);
    sparse_drain(plan);
    post->earlier_tickets = plan->tickets;
}

void sparse_post_begin_round(struct sparse_plan *plan, struct sparse_post *post)
{
    post->cargo = !post->cargo;
    post->count = post->room = 0;
    sparse_arena_clear(&plan->cargo[post->cargo]);
}

size_t *sparse_post_sort(struct sparse_plan *plan, struct sparse_post *post, int hops)
{
    size_t *starts = memset(sparse_post_memory(plan, post, (hops + 2) * sizeof *starts), 0,
                            (hops + 2) * sizeof *starts);
    struct sparse_parcel *sorted = sparse_post_memory(plan, post, post->count * sizeof *sorted);
    for (size_t i = 0; i < post->count; i++)
        starts[post->parcels[i].hop + 2]++;
    for (int hop = 0; hop < hops; hop++)
        starts[hop + 2] += starts[hop + 1];
    for (size_t i = 0; i < post->count; i++)
        sorted[starts[post->parcels[i].hop + 1]++] = post->parcels[i];
    post->parcels = sorted;
    post->room = post->count;
    return starts;
}

void sparse_post_open(struct sparse_plan *plan, struct sparse_post *post,
                      const struct sparse_team *team, enum sparse_collective form, int members)
{
    post->team = team;
    post->form = form;
    post->stage = SPARSE_POST_IDLE;
    post->expected = post->shipped = 0;
    post->inbox = sparse_post_memory(plan, post, sizeof *post->inbox * 2 * members);
    post->outbox = post->inbox + members;
}

void sparse_post_expect(struct sparse_plan *plan, struct sparse_post *post, int member)
{
    post->inbox[post->expected++] = (struct sparse_shipment){
        .member = member, .bytes = sparse_post_memory(plan, post, sparse_head_bytes(post))};
}

static void receive_heads(struct sparse_plan *plan, struct sparse_post *post)
{
    for (int i = 0; !post->team->delegated && i < post->expected; i++)
        sparse_receive(plan, post->team, post->inbox[i].member,
                       sparse_address(post->inbox[i].bytes), sparse_head_bytes(post));
}

/* Returns whether the rest holds something that the planner has to read. */
static bool receive_rest(struct sparse_plan *plan, struct sparse_post *post,
                         struct sparse_shipment *in)
{
    const struct sparse_manifest *manifest = (const struct sparse_manifest *)in->bytes;
    size_t head = sparse_head_bytes(post), alignment = _Alignof(struct sparse_manifest);
    in->length = manifest->length;
    in->note = manifest->note;
    if (in->length <= head)
        return false;
    struct sparse_parcel room = sparse_post_room(plan, post, in->length + alignment);
    in->bytes =
        memcpy((char *)(sparse_divide_up(room.at.offset, alignment) * alignment), manifest, head);
    in->in_commons = room.in_commons;
    if (!post->team->delegated)
        sparse_receive(plan, post->team, in->member, sparse_address(in->bytes + head),
                       in->length - head);
    return post->team->level == SPARSE_INTRA_NODE ||
           sizeof *manifest + manifest->parcels * sizeof *manifest->labels > head;
}

struct sparse_ref sparse_post_destination(struct sparse_plan *plan,
                                          const struct sparse_label *label)
{
    struct sparse_block block = sparse_incoming(plan, label->source);
    if (label->offset + label->bytes > block.bytes)
        sparse_fail(plan, sparse_block_too_long);
    return sparse_plus(block.at, label->offset);
}

/* Puts this rank's own parcels, from `first` on, into its buffer. */
static void deliver(struct sparse_plan *plan, struct sparse_post *post, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < post->count; i++) {
        const struct sparse_parcel *parcel = &post->parcels[i];
        if (parcel->label.target == plan->problem.position)
            sparse_copy(plan, sparse_post_destination(plan, &parcel->label), parcel->at,
                        parcel->label.bytes);
        else
            post->parcels[kept++] = *parcel;
    }
    post->count = kept;
}

bool sparse_post_complete(struct sparse_plan *plan, struct sparse_post *post)
{
    while (post->stage != SPARSE_POST_RESTS) {
        bool wait = ++post->stage == SPARSE_POST_HEADS && post->expected > 0;
        if (post->stage == SPARSE_POST_HEADS)
            receive_heads(plan, post);
        for (int i = 0; post->stage == SPARSE_POST_RESTS && i < post->expected; i++)
            wait = receive_rest(plan, post, &post->inbox[i]) || wait;
        if (post->team->delegated)
            sparse_post_delegate(plan, post);
        if (wait)
            return false;
    }
    size_t held = post->count;
    for (int i = 0; i < post->expected; i++)
        sparse_shipment_unpack(plan, post, &post->inbox[i]);
    sparse_arrive(plan);
    deliver(plan, post, held);
    return true;
}

bool sparse_post_pairs(struct sparse_plan *plan, struct sparse_post *post, size_t *next,
                       size_t rounds)
{
    size_t spare = sparse_pairs_spare(plan);
    if (*next == 0 && spare)
        plan->landing = sparse_address(sparse_post_memory(plan, post, spare));
    for (; *next < rounds; ++*next) {
        if (plan->step_count >= plan->batch_steps)
            return false;
        /* Frees the spare, and bounds what is packed for point-to-point. */
        if (*next > 0 && (spare || !plan->problem.shared_memory))
            sparse_settle(plan);
        sparse_pairs_round(plan, *next, plan->landing);
    }
    return true;
}
