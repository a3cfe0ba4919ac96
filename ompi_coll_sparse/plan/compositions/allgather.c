/* Allgather and allgatherv: a gather inside each node, an allgather between the nodes, and a bcast
 * inside each. On a flat node all ranks get the node's part first, and then the others' from their
 * carriers. */
#include "plan/compositions/allgather.h"

#include "plan/compositions/compositions.h"

struct sparse_demand sparse_allgather_demand(const struct sparse_layout *layout,
                                             const struct sparse_buffer *buffer)
{
    size_t copies = layout->nodes > 1 ? 3 : 3 * (size_t)layout->ranks;
    return (struct sparse_demand){SPARSE_ALLGATHER, sparse_largest_part(layout, buffer), 1,
                                  .node_copies = copies,
                                  .vacant = sparse_vacant_share(layout, buffer)};
}

void sparse_allgather_segment(const struct sparse_hierarchy *h, const struct sparse_buffer *buffer,
                              struct sparse_ref block, size_t index)
{
    struct sparse_ref own = sparse_own_part(h, buffer, index, block);
    struct sparse_block *of_ranks =
        sparse_by_member(h, sparse_parts_of_ranks(h, buffer, index, h->builder->node).blocks);
    if (h->nodes.size == 1) {
        sparse_allgather(&h->node, own, of_ranks);
        return;
    }
    struct sparse_block *of_nodes = sparse_parts_of_nodes(h, buffer, index);
    struct sparse_ref ours = h->node.size > 1 ? of_nodes[h->nodes.me].at : own;
    if (sparse_node_is_flat(h)) {
        struct sparse_team nodes = sparse_held_by(&h->nodes, SPARSE_EVERY_RANK);
        if (h->node.size > 1)
            sparse_allgather(&h->node, own, of_ranks);
        sparse_allgather(&nodes, ours, of_nodes);
    } else {
        if (h->node.size > 1)
            sparse_gather(&h->node, h->leader, own, of_ranks);
        sparse_allgather(&h->nodes, ours, of_nodes);
        sparse_bcast_row(&h->node, h->leader, sparse_whole_row(of_nodes, h->nodes.size));
    }
}

static void plan_segment(void *context, size_t index)
{
    const struct sparse_hierarchy *h = context;
    struct sparse_buffer output = sparse_users_buffer(h->problem, SPARSE_OUTPUT);
    sparse_allgather_segment(h, &output,
                             h->problem->in_place
                                 ? sparse_block_at(&output, h->problem->position).at
                                 : sparse_ref(SPARSE_INPUT, 0),
                             index);
}

void sparse_plan_allgather(struct sparse_builder *builder)
{
    struct sparse_buffer output = sparse_users_buffer(builder->problem, SPARSE_OUTPUT);
    struct sparse_demand demand = sparse_allgather_demand(builder->problem->layout, &output);
    struct sparse_hierarchy *h = sparse_hierarchy(builder, demand);
    sparse_in_segments(h, demand.bytes, plan_segment, h);
}
