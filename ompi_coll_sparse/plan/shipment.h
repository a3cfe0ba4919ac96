/* What crosses a link in one exchange of a post. */
#ifndef SPARSE_SHIPMENT_H
#define SPARSE_SHIPMENT_H

#include "plan/post.h"

/* The parcels that are `inside` follow the labels, as do the places of those that are lent. */
struct sparse_manifest {
    uint64_t length, parcels;
    struct sparse_note note;
    struct sparse_label labels[];
};

static inline size_t sparse_head_bytes(const struct sparse_post *post)
{
    return post->head[post->team->level];
}

static inline size_t sparse_rest_bytes(const struct sparse_post *post,
                                       const struct sparse_shipment *shipment)
{
    return shipment->length - sparse_min(shipment->length, sparse_head_bytes(post));
}

/* Receives the parcels that travel alone, and holds all. The labels must be there; the bytes need
 * not be. */
void sparse_shipment_unpack(struct sparse_plan *plan, struct sparse_post *post,
                            const struct sparse_shipment *shipment);

/* Has another component move the heads, or the rests. */
void sparse_post_delegate(struct sparse_plan *plan, struct sparse_post *post);

#endif
