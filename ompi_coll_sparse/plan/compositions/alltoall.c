/* The alltoalls. Blocks for the same node go straight to their targets, and the router takes the
 * others. In the v and w forms it first takes a header for every block. */
#include "plan/algorithms/direct.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/header.h"
#include "plan/compositions/pairwise.h"
#include "plan/compositions/router.h"
#include "plan/teams/transports.h"

#include <stdlib.h>

/* Tuning constants: the bytes that a node sends in a segment, to how many nodes at least, and the
 * piece that is worth more than a larger group of ranks. */
enum { SEGMENT_BYTES = 2 << 20, FEWEST_DISTANCES = 4, GOOD_PIECE = 64 << 10 };

/* The headers from one source to the ranks of one node. */
struct sighting {
    int source, node;
    char *headers;
};

struct alltoall {
    struct sparse_hierarchy *h;
    struct sparse_router router;
    size_t windows, local_piece;
    size_t busy_windows; /* past these, nothing passes through this rank */

    struct sparse_headers sent, received; /* by position */
    struct sighting *sightings;
    size_t sighting_count, sighting_room;
};

static void exchange_locally(const struct sparse_router *router, size_t index)
{
    const struct alltoall *call = router->context;
    const struct sparse_team *node = &router->node;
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

static void plan_segment(void *context, size_t index)
{
    const struct alltoall *call = context;
    size_t pass = index / call->windows, window = index % call->windows;
    if (pass < sparse_router_passes(&call->router) && window < call->busy_windows)
        sparse_route_segment(&call->router, pass, window, index);
    else
        exchange_locally(&call->router, index);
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

/* All ranks give the same `largest`. `passing` is the longest block that passes through this one,
 * and `local` the longest that it has with its own node. */
static void route_blocks(struct alltoall *call, size_t largest, size_t passing, size_t local)
{
    struct sparse_hierarchy *h = call->h;
    struct sparse_router *router = &call->router;
    int phases = sparse_route_phases(router->route);
    /* In each phase a bundle may land, be handed on, and be packed twice. */
    size_t copies =
        (4 * (size_t)phases + 4) * (sparse_route_is_symmetric(router->route) ? 1 : h->nodes.size);
    h->schedule =
        sparse_fit(h->problem, (struct sparse_demand){.unit = 1, .unknown_size = true},
                   h->problem->delegates ? SIZE_MAX : SEGMENT_BYTES, copies, phases, &h->fits);
    shape_segments(router, h->schedule.segment, largest);
    call->local_piece =
        sparse_max(sparse_min(h->node.piece, h->schedule.segment / h->node.size), 1);
    /* Another component must be called equally often by all. */
    if (h->problem->delegates)
        passing = local = largest;
    call->windows = sparse_divide_up(largest, router->piece);
    call->busy_windows = sparse_divide_up(passing, router->piece);
    size_t segments =
        passing ? (sparse_router_passes(router) - 1) * call->windows + call->busy_windows : 0;
    sparse_pipeline(h->builder, h->schedule,
                    sparse_max(segments, sparse_divide_up(local, call->local_piece)), plan_segment,
                    call);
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
    const struct alltoall *call = router->context;
    (void)source, (void)first;
    for (int i = 0; i < count; i++)
        blocks[i].bytes = call->sent.each ? call->sent.each : router->h->problem->bytes;
}

static struct sparse_block outgoing_header(const struct sparse_router *router, int position)
{
    const struct alltoall *call = router->context;
    return (struct sparse_block){sparse_address(sparse_header_at(call->sent, position)),
                                 call->sent.each};
}

static struct sparse_block incoming_header(const struct sparse_router *router, int position)
{
    const struct alltoall *call = router->context;
    return (struct sparse_block){sparse_address(sparse_header_at(call->received, position)),
                                 call->received.each};
}

static void note_headers(const struct sparse_router *router, int source, int node,
                         struct sparse_ref at)
{
    struct alltoall *call = router->context;
    call->sightings = sparse_grow(call->h->builder, call->sightings, call->sighting_count,
                                  &call->sighting_room, sizeof *call->sightings);
    call->sightings[call->sighting_count++] =
        (struct sighting){source, node, (char *)(uintptr_t)at.offset};
}

static int by_source_and_node(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return a->source != b->source ? a->source - b->source : a->node - b->node;
}

static void measure_payloads(const struct sparse_router *router, int source, int first, int count,
                             struct sparse_block *blocks)
{
    const struct alltoall *call = router->context;
    const struct sparse_problem *problem = call->h->problem;
    struct sparse_headers headers = call->sent;
    if (source != problem->position) {
        struct sighting key = {source, sparse_layout_node_at(problem->layout, first), NULL};
        const struct sighting *seen =
            bsearch(&key, call->sightings, call->sighting_count, sizeof key, by_source_and_node);
        headers.memory = seen->headers;
        first -= sparse_node_start(problem->layout, key.node);
    }
    for (int i = 0; i < count; i++)
        blocks[i].bytes = sparse_payload_bytes(headers, first + i);
}

static struct sparse_block outgoing_payload(const struct sparse_router *router, int position)
{
    const struct alltoall *call = router->context;
    return (struct sparse_block){users_outgoing(router, position).at,
                                 sparse_payload_bytes(call->sent, position)};
}

static struct sparse_block incoming_payload(const struct sparse_router *router, int position)
{
    const struct alltoall *call = router->context;
    return (struct sparse_block){users_incoming(router, position).at,
                                 sparse_payload_bytes(call->received, position)};
}

static void read_headers(void *context, size_t index)
{
    const struct alltoall *call = context;
    (void)index;
    for (int position = 0; position < call->h->problem->layout->ranks; position++)
        sparse_read_header(call->h->builder, call->received, position,
                           sparse_incoming(call->h->problem, position));
}

/* Every rank has heard from every other, so all find the same bound on the blocks. */
static void route_payloads(void *context)
{
    struct alltoall *call = context;
    struct sparse_builder *builder = call->h->builder;
    const struct sparse_layout *layout = builder->problem->layout;
    size_t bits = 0, longest[2] = {0, 0}; /* with other nodes, and with this one */
    for (int position = 0; position < layout->ranks; position++) {
        bool local =
            position >= builder->node_start && position < builder->node_start + builder->node_size;
        bits = sparse_max(bits, sparse_header_at(call->received, position)->largest_bits);
        longest[local] =
            sparse_max(longest[local], sparse_max(sparse_payload_bytes(call->sent, position),
                                                  sparse_payload_bytes(call->received, position)));
    }
    for (size_t i = 0; i < call->sighting_count; i++) {
        struct sparse_headers headers = {call->sightings[i].headers, call->sent.each};
        for (int target = 0; target < sparse_node_size(layout, call->sightings[i].node); target++)
            longest[0] = sparse_max(longest[0], sparse_payload_bytes(headers, target));
    }
    if (call->sighting_count)
        qsort(call->sightings, call->sighting_count, sizeof *call->sightings, by_source_and_node);
    sparse_plan_once(builder, read_headers, call);
    call->router.in_place = builder->problem->in_place;
    call->router.outgoing = outgoing_payload;
    call->router.incoming = incoming_payload;
    call->router.measure = measure_payloads;
    call->router.holds = NULL;
    if (bits)
        route_blocks(call, (size_t)1 << bits, longest[0], longest[1]);
}

/* In one segment, whose scratch stays for the planning of the blocks. */
static void route_headers(void *context, size_t index)
{
    struct alltoall *call = context;
    struct sparse_builder *builder = call->h->builder;
    int ranks = builder->problem->layout->ranks, bits = 0;
    for (int position = 0; position < ranks; position++) {
        sparse_write_header(builder, call->sent, position,
                            sparse_outgoing(builder->problem, position));
        /* Blocks inside headers count as none, and the others are longer than one byte. */
        while (sparse_payload_bytes(call->sent, position) > (size_t)1 << bits)
            bits++;
    }
    for (int position = 0; position < ranks; position++)
        sparse_header_at(call->sent, position)->largest_bits = bits;
    builder->scratch_lasts = true;
    sparse_route_segment(&call->router, 0, 0, index);
    builder->scratch_lasts = false;
}

static struct sparse_router router_of(struct alltoall *call)
{
    struct sparse_hierarchy *h = call->h;
    struct sparse_router router = {
        h,
        h->node,
        sparse_held_by(&h->nodes, sparse_is_delegated(&h->nodes) ? 0 : h->builder->me),
        {h->nodes.algorithm->route, h->nodes.size, h->nodes.radix},
        .measure = measure_equal,
        .meanwhile = exchange_locally,
        .context = call};
    if (sparse_is_delegated(&router.node))
        router.node.transport = &sparse_by_component;
    if (sparse_is_delegated(&router.nodes))
        router.nodes.transport = &sparse_by_component;
    router.nodes.rails = 1;
    return router;
}

void sparse_plan_alltoall(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    const struct sparse_layout *layout = problem->layout;
    bool varies = problem->collective != SPARSE_ALLTOALL;
    size_t ranks = layout->largest_node;
    size_t between_nodes = ranks * ranks * (varies ? SPARSE_USUAL_BLOCK : problem->bytes);
    struct alltoall *call = builder->context = sparse_keep(builder, 1, sizeof *call);
    struct sparse_hierarchy *h = call->h = sparse_hierarchy(
        builder, (struct sparse_demand){SPARSE_ALLTOALL, between_nodes, 1, 1, .one_segment = true});
    struct sparse_router *router = &call->router;
    *router = router_of(call);
    if (layout->nodes == 1 ||
        (sparse_nodes_are_ranks(h) && router->route.kind == SPARSE_BY_DIGITS &&
         sparse_route_phases(router->route) == 1)) {
        sparse_plan_pairwise(h);
        return;
    }
    router->rails = (int)sparse_max(sparse_min(h->nodes.rails, between_nodes / h->nodes.stripe), 1);
    router->in_place = problem->in_place && !varies;
    router->outgoing = varies ? outgoing_header : users_outgoing;
    router->incoming = varies ? incoming_header : users_incoming;
    if (!varies) {
        route_blocks(call, problem->bytes, problem->bytes, problem->bytes);
        return;
    }
    call->sent = sparse_new_headers(builder, layout->ranks, ranks * layout->ranks);
    call->received = sparse_new_headers(builder, layout->ranks, ranks * layout->ranks);
    router->holds = note_headers;
    router->distances = layout->nodes;
    router->group = layout->largest_node;
    router->piece = call->local_piece = call->sent.each;
    sparse_plan_once(builder, route_headers, call);
    builder->resume = route_payloads;
}
