/* An exchange of shipments, through another component. */
#include "plan/shipment.h"

#include <string.h>

/* Lays the heads or the rests of one box side by side. `single` is the side of a rooted exchange
 * that has one block. */
static struct sparse_share lay_out(struct sparse_plan *plan, struct sparse_post *post,
                                   const struct sparse_shipment *box, int count, bool single)
{
    bool heads = post->stage == SPARSE_POST_HEADS;
    int members = single ? 1 : post->team->size;
    int *counts = sparse_post_memory(plan, post, 2 * sizeof(int) * members),
        *offsets = counts + members;
    size_t total = 0;
    for (int member = 0; member < members; member++)
        counts[member] = heads ? (int)sparse_head_bytes(post) : 0;
    for (int i = 0; !heads && i < count; i++)
        counts[single ? 0 : box[i].member] = (int)sparse_rest_bytes(post, &box[i]);
    for (int member = 0; member < members; total += counts[member++])
        offsets[member] = (int)total;
    if (!single && post->form != SPARSE_ALLTOALLV && post->team->me != 0)
        total = 0;
    return (struct sparse_share){
        sparse_address(memset(sparse_post_memory(plan, post, total), 0, total)), total, counts,
        offsets};
}

void sparse_post_delegate(struct sparse_plan *plan, struct sparse_post *post)
{
    bool heads = post->stage == SPARSE_POST_HEADS;
    bool one_out = post->form == SPARSE_GATHERV, one_in = post->form == SPARSE_SCATTERV;
    size_t skip = heads ? 0 : sparse_head_bytes(post);
    struct sparse_delegation call = {
        .collective = post->form,
        .even = heads,
        .input = lay_out(plan, post, post->outbox, post->shipped, one_out),
        .output = lay_out(plan, post, post->inbox, post->expected, one_in)};
    for (const struct sparse_shipment *out = post->outbox; out < post->outbox + post->shipped;
         out++)
        sparse_copy(plan, sparse_plus(call.input.at, call.input.offsets[one_out ? 0 : out->member]),
                    sparse_address(out->bytes + skip),
                    heads ? out->length - sparse_rest_bytes(post, out)
                          : sparse_rest_bytes(post, out));
    sparse_delegate(plan, post->team, call);
    for (const struct sparse_shipment *in = post->inbox; in < post->inbox + post->expected; in++) {
        int block = one_in ? 0 : in->member;
        sparse_copy(plan, sparse_address(in->bytes + skip),
                    sparse_plus(call.output.at, call.output.offsets[block]),
                    call.output.counts[block]);
    }
}
