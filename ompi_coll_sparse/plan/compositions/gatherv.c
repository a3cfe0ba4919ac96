/* Gatherv and scatterv: a gather or scatter of the headers, and then one of the blocks along the
 * same trees. Where there are several nodes, each tells all of its ranks the headers that it has
 * seen, for the sake of its carriers. */
#include "plan/algorithms/tree.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/gather.h"
#include "plan/compositions/header.h"
#include "plan/compositions/pairwise.h"

struct gatherv {
    struct sparse_hierarchy *h;
    struct sparse_headers headers; /* by position */
};

static struct sparse_block *headers_of_nodes(const struct gatherv *call)
{
    const struct sparse_hierarchy *h = call->h;
    struct sparse_buffer all = {sparse_address(call->headers.memory), .block = call->headers.each};
    struct sparse_block *parts = sparse_temporary(h->builder, h->nodes.size, sizeof *parts);
    for (int node = 0; node < h->nodes.size; node++)
        parts[node] = sparse_blocks_of_node(h->problem->layout, &all, node);
    return parts;
}

/* Another component needs all leaders to agree on the sizes, so then every node sees every
 * header. */
static struct sparse_row seen_here(const struct sparse_hierarchy *h, struct sparse_block *of_nodes)
{
    if (sparse_is_delegated(&h->nodes))
        return sparse_whole_row(of_nodes, h->nodes.size);
    return sparse_branch_row(&h->nodes, of_nodes, sparse_tree_of(&h->nodes, h->root_node).self);
}

static void gather_headers(void *context, size_t index)
{
    const struct gatherv *call = context;
    const struct sparse_hierarchy *h = call->h;
    int position = h->problem->position;
    int holder = sparse_is_delegated(&h->nodes) ? 0 : sparse_rooted_holder(h);
    int top = sparse_member(&h->node, holder);
    struct sparse_team nodes = sparse_held_by(&h->nodes, holder);
    struct sparse_block *of_nodes = headers_of_nodes(call);
    (void)index;
    sparse_write_header(h->builder, call->headers, position,
                        sparse_outgoing(h->problem, h->problem->root));
    struct sparse_block ours = of_nodes[nodes.me];
    sparse_gather(&h->node, top, sparse_address(sparse_header_at(call->headers, position)),
                  sparse_by_member(h, sparse_split(&h->node, ours.at, ours.bytes, h->node.size)));
    if (sparse_is_delegated(&nodes))
        sparse_allgather(&nodes, ours.at, of_nodes);
    else
        sparse_gather(&nodes, h->root_node, ours.at, of_nodes);
    if (nodes.size > 1)
        sparse_bcast_row(&h->node, top, seen_here(h, of_nodes));
}

static void scatter_headers(void *context, size_t index)
{
    const struct gatherv *call = context;
    const struct sparse_hierarchy *h = call->h;
    struct sparse_block *of_nodes = headers_of_nodes(call);
    struct sparse_row all = sparse_whole_row(of_nodes, h->nodes.size);
    bool all_have_them = h->root >= 0 || sparse_node_is_flat(h);
    (void)index;
    for (int position = 0; h->root == h->builder->me && position < h->problem->layout->ranks;
         position++)
        sparse_write_header(h->builder, call->headers, position,
                            sparse_outgoing(h->problem, position));
    if (h->root >= 0)
        sparse_bcast_row(&h->node, sparse_member(&h->node, h->root), all);
    if (sparse_is_delegated(&h->nodes)) {
        sparse_bcast_row(&h->nodes, h->root_node, all);
    } else {
        struct sparse_team nodes = sparse_held_by(&h->nodes, all_have_them ? SPARSE_EVERY_RANK : 0);
        sparse_scatter(&nodes, h->root_node, of_nodes[nodes.me].at, of_nodes);
    }
    if (!all_have_them)
        sparse_bcast_row(&h->node, h->leader, seen_here(h, of_nodes));
}

static void read_headers(void *context, size_t index)
{
    const struct gatherv *call = context;
    const struct sparse_problem *problem = call->h->problem;
    (void)index;
    if (!sparse_gathers(problem))
        sparse_read_header(call->h->builder, call->headers, problem->position, problem->root,
                           sparse_incoming(problem, problem->root));
    else if (problem->position == problem->root)
        sparse_read_headers(call->h->builder, call->headers);
}

static void move_blocks(void *context)
{
    struct gatherv *call = context;
    struct sparse_builder *builder = call->h->builder;
    int ranks = builder->problem->layout->ranks;
    struct sparse_buffer buffer = sparse_users_buffer(
        builder->problem, sparse_gathers(builder->problem) ? SPARSE_OUTPUT : SPARSE_INPUT);
    size_t *starts = sparse_keep(builder, ranks + 1, sizeof *starts);
    for (int position = 0; position < ranks; position++)
        starts[position + 1] = starts[position] + sparse_payload_bytes(call->headers, position);
    sparse_hierarchy_resume(call->h);
    buffer.places = buffer.starts;
    buffer.starts = starts;
    sparse_plan_once(builder, read_headers, call);
    sparse_gather_or_scatter(call->h, &buffer);
}

/* Whether the root may as well deal with every rank itself. Inside a node, a tree is worth its
 * headers only where it keeps the root from reading many ranks of other domains. */
static bool is_a_star(const struct sparse_hierarchy *h)
{
    if (h->nodes.size == 1)
        return !sparse_gathers(h->problem) || !h->node.places ||
               h->node.size <= SPARSE_MOST_READERS + 1;
    return sparse_nodes_are_ranks(h) && sparse_all_linked(&h->nodes) &&
           h->nodes.algorithm->tree != SPARSE_CHAIN && h->nodes.radix >= h->nodes.size;
}

void sparse_plan_gatherv(struct sparse_builder *builder)
{
    const struct sparse_layout *layout = builder->problem->layout;
    struct sparse_demand demand = sparse_gather_demand(builder->problem, SPARSE_USUAL_BLOCK);
    demand.unknown_size = true;
    struct sparse_hierarchy *h = sparse_hierarchy(builder, demand);
    if (is_a_star(h)) {
        sparse_plan_pairwise(h);
        return;
    }
    struct gatherv *call = builder->context = sparse_keep(builder, 1, sizeof *call);
    *call = (struct gatherv){h, sparse_new_headers(builder, layout->ranks, layout->ranks, 0)};
    sparse_plan_once(builder, sparse_gathers(h->problem) ? gather_headers : scatter_headers, call);
    sparse_watch_headers(builder, call->headers, layout->ranks);
    builder->resume = move_blocks;
}
