/* Gather: inside each node, and then between the nodes. Scatter is the same backwards. */
#include "plan/compositions/gather.h"

#include "plan/compositions/compositions.h"

struct gather {
    struct sparse_hierarchy *h;
    const struct sparse_buffer *buffer;
    int top; /* the index of the rank that holds the node's part */
    size_t index;
    struct sparse_ref own;
    struct sparse_block *of_nodes;
};

static bool is_root(const struct sparse_hierarchy *h)
{
    return h->root == h->builder->me;
}

/* Another component has only the leaders, so a root that is none leaves the network to its own. */
static bool through_leader(const struct sparse_hierarchy *h)
{
    return sparse_is_delegated(&h->nodes) &&
           h->problem->root != sparse_node_start(h->problem->layout, h->root_node);
}

static void inside_node(const struct gather *call)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_block *parts =
        sparse_parts_of_ranks(h, call->buffer, call->index, h->builder->node).blocks;
    if (!is_root(h))
        parts = sparse_side_by_side(&h->node, parts, h->node.size,
                                    h->builder->me == call->top ? call->of_nodes[h->nodes.me].at
                                                                : sparse_nowhere());
    (sparse_gathers(h->problem) ? sparse_gather : sparse_scatter)(
        &h->node, sparse_member(&h->node, call->top), call->own, sparse_by_member(h, parts));
}

static void hand_over(const struct gather *call)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_row all = sparse_whole_row(call->of_nodes, h->nodes.size);
    bool leads = h->builder->me == 0;
    if (h->root <= 0 || !through_leader(h) || !(leads || is_root(h)))
        return;
    int other = leads ? sparse_member(&h->node, h->root) : h->leader;
    if (leads == sparse_gathers(h->problem))
        sparse_send_row(&h->node, other, all);
    else
        sparse_receive_row(&h->node, other, all, NULL);
    sparse_exchange(&h->node);
}

static void between_nodes(const struct gather *call)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_team nodes = sparse_held_by(&h->nodes, through_leader(h) ? 0 : call->top);
    if (nodes.size > 1)
        (sparse_gathers(h->problem) ? sparse_gather : sparse_scatter)(
            &nodes, h->root_node, call->of_nodes[nodes.me].at, call->of_nodes);
}

/* Only the root has places for the parts, and those of a node may not lie side by side. */
static void place_parts(struct gather *call)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_block *parts = call->of_nodes;
    if (through_leader(h) || call->buffer->starts || h->nodes.size == 1)
        parts[h->root_node].bytes = 0;
    for (int node = 0; node < h->nodes.size; node++) {
        if (!is_root(h))
            parts[node].at = sparse_nowhere();
        else if (call->buffer->places && parts[node].bytes)
            parts[node] = (sparse_gathers(h->problem) ? sparse_room_for : sparse_packed)(
                &h->node, sparse_parts_of_ranks(h, call->buffer, call->index, node));
    }
    if (h->root < 0 && h->node.size == 1)
        parts[h->nodes.me].at = call->own;
    else if (h->root < 0)
        parts[h->nodes.me].at =
            sparse_scratch(h->builder, h->builder->me == call->top ? parts[h->nodes.me].bytes : 0);
    else if (through_leader(h) && !is_root(h))
        sparse_find_room(&h->nodes, sparse_whole_row(parts, h->nodes.size));
}

static void plan_segment(void *context, size_t index)
{
    struct gather *call = context;
    const struct sparse_hierarchy *h = call->h;
    bool gathers = sparse_gathers(h->problem);
    call->top = sparse_rooted_holder(h);
    call->index = index;
    call->own = sparse_own_part(h, call->buffer, index,
                                h->problem->in_place
                                    ? sparse_block_at(call->buffer, h->problem->position).at
                                    : sparse_ref(gathers ? SPARSE_INPUT : SPARSE_OUTPUT, 0));
    call->of_nodes = sparse_parts_of_nodes(h, call->buffer, index);
    place_parts(call);
    if (!gathers) {
        hand_over(call);
        between_nodes(call);
        inside_node(call);
        return;
    }
    inside_node(call);
    between_nodes(call);
    hand_over(call);
    for (int node = 0; is_root(h) && call->buffer->places && node < h->nodes.size; node++)
        if (call->of_nodes[node].bytes)
            sparse_unpack(&h->node, sparse_parts_of_ranks(h, call->buffer, index, node),
                          call->of_nodes[node].at);
}

struct sparse_demand sparse_gather_demand(const struct sparse_problem *problem, size_t block)
{
    const struct sparse_layout *layout = problem->layout;
    size_t copies = layout->nodes > 1 ? 4 : 3 * (size_t)layout->ranks;
    struct sparse_buffer buffer = {.block = block};
    return (struct sparse_demand){sparse_gathers(problem) ? SPARSE_GATHER : SPARSE_SCATTER,
                                  sparse_largest_part(layout, &buffer), 1, .node_copies = copies,
                                  .vacant = sparse_vacant_share(layout, &buffer)};
}

void sparse_gather_or_scatter(struct sparse_hierarchy *h, const struct sparse_buffer *buffer)
{
    size_t largest = sparse_largest_part(h->problem->layout, buffer);
    if (largest)
        sparse_in_segments(h, largest, plan_segment, &(struct gather){h, .buffer = buffer});
}

void sparse_plan_gather(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    struct sparse_buffer buffer =
        sparse_users_buffer(problem, sparse_gathers(problem) ? SPARSE_OUTPUT : SPARSE_INPUT);
    sparse_gather_or_scatter(
        sparse_hierarchy(builder, sparse_gather_demand(problem, problem->bytes)), &buffer);
}
