#include "plan/post.h"

#include <string.h>

/* Tuning constants. The largest head stays under TCP's eager limit. A parcel travels alone from the
 * size at which a message costs less than a copy. */
enum { SMALLEST_HEAD = 256, LARGEST_HEAD = 60 << 10, LARGEST_NODE_HEAD = 16 << 10 };
enum { ALONE_IN_NODE = 2 << 10, ALONE_IN_NETWORK = 40 << 10 };

struct manifest {
    uint64_t length, parcels;
    struct sparse_note note;
    struct sparse_label labels[];
};

static struct sparse_ref address(const void *pointer)
{
    return sparse_ref(SPARSE_ADDRESS, (uintptr_t)pointer);
}

static void *take(struct sparse_plan *plan, const struct sparse_post *post, size_t bytes)
{
    return sparse_take(plan, &plan->cargo[post->cargo], bytes);
}

struct sparse_ref sparse_post_take(struct sparse_plan *plan, struct sparse_post *post, size_t bytes)
{
    return address(take(plan, post, bytes));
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

static void hold(struct sparse_plan *plan, struct sparse_post *post, struct sparse_parcel parcel)
{
    if (post->count == post->room) {
        post->room = 2 * post->room + 16;
        struct sparse_parcel *larger = take(plan, post, post->room * sizeof *larger);
        if (post->count)
            memcpy(larger, post->parcels, post->count * sizeof *larger);
        post->parcels = larger;
    }
    post->parcels[post->count++] = parcel;
}

void sparse_post_add(struct sparse_plan *plan, struct sparse_post *post, struct sparse_label label,
                     struct sparse_ref at)
{
    post->arrivals++;
    hold(plan, post, (struct sparse_parcel){.label = label, .at = at});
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
    size_t *starts =
        memset(take(plan, post, (hops + 2) * sizeof *starts), 0, (hops + 2) * sizeof *starts);
    struct sparse_parcel *sorted = take(plan, post, post->count * sizeof *sorted);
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
    post->inbox = take(plan, post, sizeof *post->inbox * 2 * members);
    post->outbox = post->inbox + members;
}

static size_t head_bytes(const struct sparse_post *post)
{
    return post->head[post->team->level];
}

static size_t rest_bytes(const struct sparse_post *post, const struct sparse_shipment *shipment)
{
    return shipment->length - sparse_min(shipment->length, head_bytes(post));
}

static bool travels_alone(const struct sparse_post *post, const struct sparse_label *label)
{
    bool in_node = post->team->level == SPARSE_INTRA_NODE;
    return !post->team->delegated && label->bytes >= (in_node ? ALONE_IN_NODE : ALONE_IN_NETWORK);
}

void sparse_post_expect(struct sparse_plan *plan, struct sparse_post *post, int member)
{
    post->inbox[post->expected++] =
        (struct sparse_shipment){.member = member, .bytes = take(plan, post, head_bytes(post))};
}

void sparse_post_ship(struct sparse_plan *plan, struct sparse_post *post, int member,
                      const struct sparse_parcel *parcels, size_t count, struct sparse_note note)
{
    size_t offset = sizeof(struct manifest) + count * sizeof(struct sparse_label), length = offset;
    for (size_t i = 0; i < count; i++)
        length += travels_alone(post, &parcels[i].label) ? 0 : parcels[i].label.bytes;
    struct manifest *manifest = take(plan, post, length);
    *manifest = (struct manifest){length, count, note};
    for (size_t i = 0; i < count; i++) {
        const struct sparse_label *label = &parcels[i].label;
        manifest->labels[i] = *label;
        if (!travels_alone(post, label)) {
            sparse_copy(plan, sparse_plus(address(manifest), offset), parcels[i].at, label->bytes);
            offset += label->bytes;
        }
    }
    struct sparse_shipment shipment = {member, (char *)manifest, length, note};
    if (post->team->delegated) {
        post->outbox[post->shipped++] = shipment;
        return;
    }
    size_t rest = rest_bytes(post, &shipment), head = length - rest;
    sparse_send(plan, post->team, member, address(manifest), head);
    if (rest)
        sparse_send(plan, post->team, member, address(shipment.bytes + head), rest);
    for (size_t i = 0; i < count; i++)
        if (travels_alone(post, &parcels[i].label))
            sparse_send(plan, post->team, member, parcels[i].at, parcels[i].label.bytes);
}

/* Lays the heads or the rests of one box side by side. `single` is the side of a rooted exchange
 * that has one block. */
static struct sparse_share lay_out(struct sparse_plan *plan, struct sparse_post *post,
                                   const struct sparse_shipment *box, int count, bool single)
{
    bool heads = post->stage == SPARSE_POST_HEADS;
    int members = single ? 1 : post->team->size;
    int *counts = take(plan, post, 2 * sizeof(int) * members), *offsets = counts + members;
    size_t total = 0;
    for (int member = 0; member < members; member++)
        counts[member] = heads ? (int)head_bytes(post) : 0;
    for (int i = 0; !heads && i < count; i++)
        counts[single ? 0 : box[i].member] = (int)rest_bytes(post, &box[i]);
    for (int member = 0; member < members; total += counts[member++])
        offsets[member] = (int)total;
    if (!single && post->form != SPARSE_ALLTOALLV && post->team->me != 0)
        total = 0;
    return (struct sparse_share){address(memset(take(plan, post, total), 0, total)), total, counts,
                                 offsets};
}

/* Has another component move the heads, or the rests. */
static void delegate(struct sparse_plan *plan, struct sparse_post *post)
{
    bool heads = post->stage == SPARSE_POST_HEADS;
    bool one_out = post->form == SPARSE_GATHERV, one_in = post->form == SPARSE_SCATTERV;
    size_t skip = heads ? 0 : head_bytes(post);
    struct sparse_delegation call = {
        .collective = post->form,
        .even = heads,
        .input = lay_out(plan, post, post->outbox, post->shipped, one_out),
        .output = lay_out(plan, post, post->inbox, post->expected, one_in)};
    for (const struct sparse_shipment *out = post->outbox; out < post->outbox + post->shipped;
         out++)
        sparse_copy(plan, sparse_plus(call.input.at, call.input.offsets[one_out ? 0 : out->member]),
                    address(out->bytes + skip),
                    heads ? out->length - rest_bytes(post, out) : rest_bytes(post, out));
    sparse_delegate(plan, post->team, call);
    for (const struct sparse_shipment *in = post->inbox; in < post->inbox + post->expected; in++) {
        int block = one_in ? 0 : in->member;
        sparse_copy(plan, address(in->bytes + skip),
                    sparse_plus(call.output.at, call.output.offsets[block]),
                    call.output.counts[block]);
    }
}

static void receive_heads(struct sparse_plan *plan, struct sparse_post *post)
{
    for (int i = 0; !post->team->delegated && i < post->expected; i++)
        sparse_receive(plan, post->team, post->inbox[i].member, address(post->inbox[i].bytes),
                       head_bytes(post));
}

/* Returns whether any shipment has a rest. */
static bool receive_rests(struct sparse_plan *plan, struct sparse_post *post)
{
    bool any = false;
    for (struct sparse_shipment *in = post->inbox; in < post->inbox + post->expected; in++) {
        const struct manifest *manifest = (const struct manifest *)in->bytes;
        in->length = manifest->length;
        in->note = manifest->note;
        if (!rest_bytes(post, in))
            continue;
        any = true;
        in->bytes = memcpy(take(plan, post, in->length), manifest, head_bytes(post));
        if (!post->team->delegated)
            sparse_receive(plan, post->team, in->member, address(in->bytes + head_bytes(post)),
                           rest_bytes(post, in));
    }
    return any;
}

static void unpack(struct sparse_plan *plan, struct sparse_post *post,
                   const struct sparse_shipment *shipment)
{
    const struct manifest *manifest = (const struct manifest *)shipment->bytes;
    const struct sparse_label *end = manifest->labels + manifest->parcels;
    struct sparse_ref inside = address(end);
    for (const struct sparse_label *label = manifest->labels; label < end; label++) {
        bool alone = travels_alone(post, label);
        struct sparse_ref at;
        if (label->target == plan->problem.position) {
            struct sparse_block block = sparse_incoming(plan, label->source);
            if (label->offset + label->bytes > block.bytes)
                sparse_fail(plan, sparse_block_too_long);
            at = sparse_plus(block.at, label->offset);
            post->arrivals++;
        } else {
            at = alone ? sparse_post_take(plan, post, label->bytes) : inside;
            sparse_post_add(plan, post, *label, at);
        }
        if (alone) {
            sparse_receive(plan, post->team, shipment->member, at, label->bytes);
        } else {
            sparse_copy(plan, at, inside, label->bytes);
            inside = sparse_plus(inside, label->bytes);
        }
    }
}

bool sparse_post_complete(struct sparse_plan *plan, struct sparse_post *post)
{
    bool delegated = post->team->delegated;
    while (post->stage != SPARSE_POST_RESTS) {
        bool wait = post->expected > 0;
        if (++post->stage == SPARSE_POST_HEADS)
            receive_heads(plan, post);
        else
            wait = receive_rests(plan, post);
        if (delegated)
            delegate(plan, post);
        if (wait)
            return false;
    }
    for (int i = 0; i < post->expected; i++)
        unpack(plan, post, &post->inbox[i]);
    sparse_arrive(plan);
    return true;
}

bool sparse_post_pairs(struct sparse_plan *plan, struct sparse_post *post, size_t *next,
                       size_t rounds)
{
    size_t spare = sparse_pairs_spare(plan);
    if (*next == 0 && spare)
        plan->landing = sparse_post_take(plan, post, spare);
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
