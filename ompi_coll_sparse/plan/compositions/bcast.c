/* Broadcast: inside the root's node, between the nodes, and inside the others. */
#include "plan/compositions/bcast.h"

#include "plan/compositions/compositions.h"
#include "plan/compositions/hierarchy.h"

static void plan_segment(void *context, size_t index)
{
    struct sparse_hierarchy *h = context;
    struct sparse_block data = sparse_result_segment(h, index);
    bool all_have_it = h->root >= 0 ? !sparse_is_delegated(&h->nodes) : sparse_node_is_flat(h);
    struct sparse_team nodes = sparse_held_by(&h->nodes, all_have_it ? SPARSE_EVERY_RANK : 0);
    if (h->root >= 0)
        sparse_bcast(&h->node, sparse_member(&h->node, h->root), data.at, data.bytes);
    sparse_bcast(&nodes, h->root_node, data.at, data.bytes);
    if (h->root < 0 && !all_have_it)
        sparse_bcast(&h->node, h->leader, data.at, data.bytes);
}

void sparse_bcast_output(struct sparse_builder *builder, int root)
{
    size_t bytes = builder->problem->bytes;
    struct sparse_hierarchy *h =
        sparse_hierarchy(builder, (struct sparse_demand){SPARSE_BCAST, bytes, 1, .node_copies = 2});
    sparse_set_root(h, root);
    sparse_in_segments(h, bytes, plan_segment, h);
}

void sparse_plan_bcast(struct sparse_builder *builder)
{
    sparse_bcast_output(builder, builder->problem->root);
}
