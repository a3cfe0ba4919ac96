/* How each parcel of a shipment travels. */
#include "plan/shipment.h"

#include <string.h>

/* Tuning constants. Bytes travel alone from the size at which a message costs less than a copy. */
enum { ALONE_IN_NODE = 2 << 10, ALONE_IN_NETWORK = 40 << 10, LONGEST_RUN = 256 << 10 };

enum carriage {
    INSIDE,
    ALONE,
    JOINED, /* in the message of the parcel before it */
    LENT,   /* it stays in the sender's commons */
};

static bool in_node(const struct sparse_post *post)
{
    return post->team->level == SPARSE_INTRA_NODE;
}

static char *origin_of(const struct sparse_plan *plan, int member)
{
    char *const *origins = plan->problem.commons.origins;
    return origins ? origins[member] : NULL;
}

/* The end of the run of small parcels that lie side by side, and fit into one message. */
static size_t run_from(const struct sparse_plan *plan, const struct sparse_post *post,
                       const struct sparse_parcel *parcels, size_t first, size_t count,
                       size_t *bytes)
{
    size_t most = sparse_min(sparse_message_bytes(plan, post->team), LONGEST_RUN), end = first + 1;
    *bytes = parcels[first].label.bytes;
    if (in_node(post) || *bytes >= ALONE_IN_NETWORK)
        return end;
    for (; end < count && parcels[end].label.bytes < ALONE_IN_NETWORK &&
           *bytes + parcels[end].label.bytes <= most &&
           sparse_same(parcels[end].at, sparse_plus(parcels[first].at, *bytes));
         end++)
        *bytes += parcels[end].label.bytes;
    return end;
}

/* Returns the bytes that follow the labels. */
static size_t choose_carriages(const struct sparse_plan *plan, struct sparse_post *post,
                               struct sparse_parcel *parcels, size_t count)
{
    size_t lendable = 0, inside = 0;
    for (size_t i = 0; in_node(post) && i < count; i++)
        lendable += parcels[i].in_commons ? parcels[i].label.bytes : 0;
    for (size_t i = 0, bytes; i < count;) {
        size_t end = run_from(plan, post, parcels, i, count, &bytes);
        if (lendable >= SPARSE_WORTH_LENDING && parcels[i].in_commons) {
            parcels[i++].label.carriage = LENT;
            inside += sizeof(uint64_t);
            continue;
        }
        bool alone =
            !post->team->delegated && bytes >= (in_node(post) ? ALONE_IN_NODE : ALONE_IN_NETWORK);
        inside += alone ? 0 : bytes;
        for (size_t first = i; i < end; i++)
            parcels[i].label.carriage = !alone ? INSIDE : i == first ? ALONE : JOINED;
    }
    return inside;
}

static size_t message_bytes(const struct sparse_label *label, const struct sparse_label *end)
{
    size_t bytes = label->bytes;
    while (++label < end && label->carriage == JOINED)
        bytes += label->bytes;
    return bytes;
}

bool sparse_post_ship(struct sparse_plan *plan, struct sparse_post *post, int member,
                      struct sparse_parcel *parcels, size_t count, struct sparse_note note)
{
    size_t offset = sizeof(struct sparse_manifest) + count * sizeof(struct sparse_label);
    size_t length = offset + choose_carriages(plan, post, parcels, count);
    struct sparse_manifest *manifest = sparse_post_memory(plan, post, length);
    struct sparse_shipment shipment = {
        .member = member, .bytes = (char *)manifest, .length = length};
    bool lent = false;
    *manifest = (struct sparse_manifest){length, count, note};
    for (size_t i = 0; i < count; i++) {
        const struct sparse_label *label = &parcels[i].label;
        manifest->labels[i] = *label;
        if (label->carriage == INSIDE) {
            sparse_copy(plan, sparse_address(shipment.bytes + offset), parcels[i].at, label->bytes);
            offset += label->bytes;
        } else if (label->carriage == LENT) {
            uint64_t place = parcels[i].at.offset - (uintptr_t)origin_of(plan, plan->node.me);
            memcpy(shipment.bytes + offset, &place, sizeof place);
            offset += sizeof place;
            lent = true;
        }
    }
    if (post->team->delegated) {
        post->outbox[post->shipped++] = shipment;
        return false;
    }
    size_t rest = sparse_rest_bytes(post, &shipment), head = length - rest;
    sparse_send(plan, post->team, member, sparse_address(manifest), head);
    if (rest)
        sparse_send(plan, post->team, member, sparse_address(shipment.bytes + head), rest);
    for (size_t i = 0; i < count; i++)
        if (manifest->labels[i].carriage == ALONE)
            sparse_send(plan, post->team, member, parcels[i].at,
                        message_bytes(&manifest->labels[i], manifest->labels + count));
    return lent;
}

/* Where the message that starts with `label` goes. */
static struct sparse_parcel land(struct sparse_plan *plan, struct sparse_post *post,
                                 const struct sparse_label *label, size_t bytes)
{
    if (bytes == label->bytes && label->target == plan->problem.position)
        return (struct sparse_parcel){.at = sparse_post_destination(plan, label)};
    return sparse_post_room(plan, post, bytes);
}

void sparse_shipment_unpack(struct sparse_plan *plan, struct sparse_post *post,
                            const struct sparse_shipment *shipment)
{
    const struct sparse_manifest *manifest = (const struct sparse_manifest *)shipment->bytes;
    const struct sparse_label *end = manifest->labels + manifest->parcels;
    const char *inside = (const char *)end;
    struct sparse_parcel parcel = {0};
    for (const struct sparse_label *label = manifest->labels; label < end; label++) {
        if (label->carriage == INSIDE) {
            parcel = (struct sparse_parcel){.at = sparse_address(inside),
                                            .in_commons = shipment->in_commons};
            inside += label->bytes;
        } else if (label->carriage == LENT) {
            uint64_t place;
            memcpy(&place, inside, sizeof place);
            inside += sizeof place;
            parcel = (struct sparse_parcel){
                .at = sparse_plus(sparse_address(origin_of(plan, shipment->member)), place)};
            post->borrowed = true;
        } else if (label->carriage == ALONE) {
            size_t bytes = message_bytes(label, end);
            parcel = land(plan, post, label, bytes);
            sparse_receive(plan, post->team, shipment->member, parcel.at, bytes);
        } else {
            parcel.at = sparse_plus(parcel.at, parcel.label.bytes);
        }
        parcel.label = *label;
        sparse_post_add(plan, post, parcel);
    }
}
