#include "plan/compositions/alltoall.h"

#include "plan/algorithms/direct.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/pairwise.h"
#include "plan/teams/transports.h"

/* Tuning constants: the bytes that a node sends in a segment, to how many nodes at least, and the
 * piece that is worth more than a larger group of ranks. */
enum { SEGMENT_BYTES = 2 << 20, FEWEST_DISTANCES = 4, GOOD_PIECE = 64 << 10 };
/* A call in the background may get through only one segment in a visit. */
enum { BACKGROUND_BYTES = 16 << 20 };

static void exchange_locally(const struct sparse_router *router, size_t index)
{
    const struct sparse_alltoall *call = (const struct sparse_alltoall *)router;
    const struct sparse_team *node = &router->node;
    if (index >= call->local_segments)
        return;
    struct sparse_block *outgoing =
        sparse_temporary(node->builder, 2 * (size_t)node->size, sizeof *outgoing);
    struct sparse_block *incoming = outgoing + node->size;
    for (int member = 0; member < node->size; member++) {
        int position = node->builder->node_start + member;
        outgoing[member] =
            sparse_window(router->outgoing(router, position), index, call->local_piece);
        incoming[member] =
            sparse_window(router->incoming(router, position), index, call->local_piece);
    }
    sparse_direct_alltoall(node, outgoing, incoming, router->in_place);
    sparse_exchange(node);
}

/* The first segment from `index` on in which this rank has a part in the router's work. */
static size_t next_routed(struct sparse_alltoall *call, size_t index)
{
    if (!call->busy)
        return index < sparse_router_passes(&call->router) * call->windows ? index : SIZE_MAX;
    for (; call->busy_count > 0; call->busy++, call->busy_count--)
        if (index < call->busy->pass * call->windows + call->busy->windows)
            return sparse_max(index, call->busy->pass * call->windows);
    return SIZE_MAX;
}

static void plan_segment(void *context, size_t index)
{
    struct sparse_alltoall *call = context;
    if (next_routed(call, index) == index)
        sparse_route_segment(&call->router, index / call->windows, index % call->windows, index);
    else
        exchange_locally(&call->router, index);
    if (index + 1 >= call->local_segments)
        call->h->builder->next_segment = next_routed(call, index + 1);
}

/* Divides the bytes of a segment among distances, ranks and the piece. No block is longer than
 * `largest`. */
static void shape_segments(struct sparse_router *router, size_t room, size_t largest)
{
    const struct sparse_problem *problem = router->h->problem;
    size_t ranks = problem->layout->largest_node, half = router->route.nodes / 2;
    size_t fixed = problem->choice[SPARSE_INTER_NODE].segment;
    size_t signs = router->route.nodes > 2 ? 2 : 1;
    size_t piece = sparse_min(largest, fixed ? fixed : GOOD_PIECE);
    size_t distances = sparse_min(half, FEWEST_DISTANCES), group = 1;
    while (group < ranks && (group < (size_t)router->rails ||
                             signs * distances * (group + 1) * (group + 1) * piece <= room))
        group++;
    group = sparse_divide_up(ranks, sparse_divide_up(ranks, group));
    size_t blocks = signs * group * group;
    distances = sparse_max(sparse_min(room / (blocks * piece), half), 1);
    distances = sparse_divide_up(half, sparse_divide_up(half, distances));
    piece = sparse_min(fixed ? piece : largest, room / (blocks * distances));
    router->group = (int)group;
    router->distances = (int)distances;
    router->piece = sparse_divide_up(largest, sparse_divide_up(largest, sparse_max(piece, 1)));
}

void sparse_alltoall_shape(struct sparse_alltoall *call, size_t largest)
{
    struct sparse_hierarchy *h = call->h;
    struct sparse_router *router = &call->router;
    int phases = sparse_route_phases(router->route);
    /* In each phase a bundle may land, be handed on, and be packed twice. */
    size_t copies =
        (4 * (size_t)phases + 4) * (sparse_route_is_symmetric(router->route) ? 1 : h->nodes.size);
    /* Where every rank carries its own, each has its share of that, beside its local pieces. */
    if (phases == 1 && router->rails >= h->node.size && !h->problem->layout->runs &&
        !h->problem->delegates)
        copies = 1 + sparse_divide_up(copies - 1, h->node.size);
    size_t wanted = h->problem->background ? BACKGROUND_BYTES : SEGMENT_BYTES;
    h->schedule = sparse_fit(h->problem, (struct sparse_demand){.unit = 1, .unknown_size = true},
                             h->problem->delegates ? SIZE_MAX : wanted, copies, phases, &h->fits);
    shape_segments(router, h->schedule.segment, largest);
    call->local_piece =
        sparse_max(sparse_min(h->node.piece, h->schedule.segment / h->node.size), 1);
    call->windows = sparse_divide_up(largest, router->piece);
}

void sparse_alltoall_route(struct sparse_alltoall *call, size_t local)
{
    call->local_segments = sparse_divide_up(local, call->local_piece);
    sparse_pipeline(
        call->h->builder, call->h->schedule,
        sparse_max(sparse_router_passes(&call->router) * call->windows, call->local_segments),
        plan_segment, call);
}

static struct sparse_block users_outgoing(const struct sparse_router *router, int position)
{
    return sparse_outgoing(router->h->problem, position);
}

static struct sparse_block users_incoming(const struct sparse_router *router, int position)
{
    return sparse_incoming(router->h->problem, position);
}

static void measure_equal(const struct sparse_router *router, int source, int first, int count,
                          struct sparse_block *blocks)
{
    (void)source, (void)first;
    for (int i = 0; i < count; i++)
        blocks[i].bytes = ((const struct sparse_alltoall *)router)->block;
}

/* Of the largest node's traffic, if all were as large. */
static double vacant_share(const struct sparse_layout *layout)
{
    double others = (double)layout->largest_node * (layout->nodes - 1);
    return layout->runs ? 1 - (layout->ranks - layout->largest_node) / others : 0;
}

/* A source that keeps to one rail can often send its own bundles, so only the rails that lighten
 * the busiest one are worth having. But if that one would hold up the port, sources use several. */
static void choose_rails(struct sparse_router *router, size_t between_nodes)
{
    const struct sparse_hierarchy *h = router->h;
    const struct sparse_network *network = &h->problem->network;
    int ranks = h->problem->layout->largest_node, rails = h->nodes.rails;
    if (!sparse_has_trait(h->problem->collective, SPARSE_UNSIZED))
        rails = (int)sparse_max(sparse_min(rails, between_nodes / h->nodes.stripe), 1);
    int sources = (int)sparse_divide_up(ranks, rails), shares = sparse_larger(rails / ranks, 1);
    bool holds_up_port =
        sources * network->bandwidth > (h->problem->layout->ranks - ranks) * network->connection;
    while (rails < ranks && holds_up_port && ranks * shares % rails)
        shares++;
    router->rails_of_source = shares;
    router->rails = sparse_smaller((int)sparse_divide_up(ranks, sources) * shares, rails);
}

bool sparse_alltoall_prepare(struct sparse_builder *builder, struct sparse_alltoall *call,
                             size_t block)
{
    const struct sparse_layout *layout = builder->problem->layout;
    size_t between_nodes = block * layout->largest_node * layout->largest_node;
    struct sparse_hierarchy *h = call->h = sparse_hierarchy(
        builder, (struct sparse_demand){SPARSE_ALLTOALL, between_nodes, 1, 1, .one_segment = true,
                                        .vacant = vacant_share(layout)});
    struct sparse_route route = {h->nodes.algorithm->route, h->nodes.size, h->nodes.radix};
    if (layout->nodes == 1 || (sparse_nodes_are_ranks(h) && route.kind == SPARSE_BY_DIGITS &&
                               sparse_route_phases(route) == 1)) {
        sparse_plan_pairwise(h);
        return false;
    }
    struct sparse_router *router = &call->router;
    *router = (struct sparse_router){
        h,
        h->node,
        sparse_held_by(&h->nodes, sparse_is_delegated(&h->nodes) ? 0 : builder->me),
        route,
        .in_place = builder->problem->in_place,
        .outgoing = users_outgoing,
        .incoming = users_incoming,
        .measure = measure_equal,
        .meanwhile = exchange_locally};
    if (sparse_is_delegated(&router->node))
        router->node.transport = &sparse_by_component;
    if (sparse_is_delegated(&router->nodes))
        router->nodes.transport = &sparse_by_component;
    choose_rails(router, between_nodes);
    /* The router gives each message its rail. */
    router->nodes.rails = 1;
    return true;
}

void sparse_plan_alltoall(struct sparse_builder *builder)
{
    struct sparse_alltoall call = {.block = builder->problem->bytes};
    if (!sparse_alltoall_prepare(builder, &call, call.block))
        return;
    sparse_alltoall_shape(&call, call.block);
    sparse_alltoall_route(&call, call.block);
}
