#include "plan/compositions/rank_by_rank.h"

/* Tuning constant: a longer segment holds up every rank behind it for longer. */
enum { CHAIN_SEGMENT = 60 << 10 };
enum { FEWEST_COPIES = 3 };

/* A message between two positions that starts, ends or is relayed on this node. It leaves at `lag`,
 * and is taken at `later_lag`. */
struct edge {
    int from, to;
    int lag, later_lag;
    bool is_result; /* it is stored, and not combined */
};

struct sparse_walk {
    struct sparse_hierarchy *h;
    struct edge *edges;
    size_t count, room;
    struct sparse_block operand;
    struct sparse_ref result;
};

static struct sparse_route route_between(const struct sparse_links *links, int source, int target)
{
    int nodes = links->layout->nodes;
    if (source == target || sparse_linked(links, source, target))
        return (struct sparse_route){SPARSE_BY_DIGITS, nodes, sparse_larger(nodes, 2)};
    return (struct sparse_route){links->overlay == SPARSE_RING_TREE ? SPARSE_BY_TREE
                                                                    : SPARSE_BY_DIGITS,
                                 nodes, links->radix};
}

/* The nodes before and after this one on the way, or -1. Returns whether it is on the way. */
static bool find_neighbours(const struct sparse_builder *builder, struct edge edge, int *before,
                            int *after)
{
    int source = sparse_layout_node_at(builder->problem->layout, edge.from), at = source;
    int target = sparse_layout_node_at(builder->problem->layout, edge.to);
    struct sparse_route route = route_between(&builder->links, source, target);
    *before = *after = -1;
    for (int phase = 1; at != target; phase++) {
        int next = sparse_route_node(route, phase, source, target);
        if (next != at && next == builder->node)
            *before = at;
        if (next != at && at == builder->node)
            *after = next;
        at = next;
    }
    return source == builder->node || *before >= 0;
}

static void add_edge(struct sparse_walk *walk, struct edge edge)
{
    struct sparse_builder *builder = walk->h->builder;
    int before, after;
    if (!find_neighbours(builder, edge, &before, &after))
        return;
    walk->edges = sparse_grow(builder, walk->edges, walk->count, &walk->room, sizeof edge);
    walk->edges[walk->count++] = edge;
}

/* On a node that only relays, the leader holds the message. */
static void carry(const struct sparse_hierarchy *h, struct edge edge, struct sparse_ref source,
                  struct sparse_delivery delivery, size_t bytes)
{
    struct sparse_builder *builder = h->builder;
    int before, after, from = edge.from - builder->node_start, to = edge.to - builder->node_start;
    find_neighbours(builder, edge, &before, &after);
    struct sparse_team nodes = sparse_held_by(&h->nodes, before < 0 ? from : after < 0 ? to : 0);
    sparse_defer(builder, edge.lag);
    if (before >= 0 && after >= 0)
        delivery = sparse_store(source = sparse_team_scratch(&nodes, bytes));
    if (before >= 0) {
        sparse_receive(&nodes, before, delivery, bytes);
        sparse_exchange_start(&nodes);
        sparse_defer(builder, after < 0 ? edge.later_lag : edge.lag);
        sparse_exchange_finish(&nodes);
    }
    if (after >= 0) {
        sparse_send(&nodes, after, source, bytes);
        sparse_exchange(&nodes);
    } else if (before < 0 && from == to) {
        if (to == builder->me)
            sparse_deliver(builder, delivery, source, bytes);
    } else if (before < 0 && from == builder->me) {
        sparse_local_send(builder, &to, 1, source, bytes);
    } else if (before < 0 && to == builder->me) {
        sparse_local_receive(builder, from, delivery, bytes);
    }
}

/* Where scratch is short, each message gives its own back. */
static void carry_in_turn(const struct sparse_hierarchy *h, struct edge edge,
                          struct sparse_ref source, struct sparse_delivery delivery, size_t bytes)
{
    size_t mark = h->builder->segment->scratch;
    carry(h, edge, source, delivery, bytes);
    if (!h->fits)
        sparse_release_scratch(h->builder, mark);
}

static struct sparse_schedule least_scratch(const struct sparse_problem *problem)
{
    size_t units = problem->max_scratch / FEWEST_COPIES / problem->unit;
    return (struct sparse_schedule){sparse_max(units, 1) * problem->unit, 0, 1};
}

static void reduce_segment(void *context, size_t index)
{
    const struct sparse_walk *walk = context;
    const struct sparse_hierarchy *h = walk->h;
    struct sparse_block operand = sparse_window(walk->operand, index, h->schedule.segment);
    struct sparse_ref total = sparse_nowhere();
    for (size_t i = 0; i < walk->count; i++) {
        struct edge edge = walk->edges[i];
        bool receives = edge.to == h->problem->position, last = edge.is_result;
        if (receives && !last && sparse_is_nowhere(total))
            total = sparse_scratch(h->builder, operand.bytes);
        struct sparse_delivery delivery = {SPARSE_FROM_RIGHT, total, operand.at};
        if (last)
            delivery = sparse_store(sparse_plus(walk->result, index * h->schedule.segment));
        carry_in_turn(h, edge, operand.at, delivery, operand.bytes);
        if (receives)
            operand.at = total;
    }
}

static struct sparse_walk *up_the_tree(struct sparse_hierarchy *h)
{
    const struct sparse_layout *layout = h->problem->layout;
    struct sparse_walk *walk = sparse_keep(h->builder, 1, sizeof *walk);
    bool by_rank = sparse_keeps_order(h->problem);
    walk->h = h;
    for (int stride = 1; stride < layout->ranks; stride *= 2)
        for (int left = 0; left < layout->ranks - stride; left += 2 * stride)
            add_edge(walk,
                     by_rank ? (struct edge){.from = sparse_layout_position(layout, left + stride),
                                             .to = sparse_layout_position(layout, left)}
                             : (struct edge){.from = left + stride, .to = left});
    return walk;
}

void sparse_reduce_rank_by_rank(struct sparse_hierarchy *h, struct sparse_block operand, int target,
                                struct sparse_ref result)
{
    if (!operand.bytes)
        return;
    struct sparse_walk *walk = h->walk = h->walk ? h->walk : up_the_tree(h);
    size_t tree_edges = walk->count;
    walk->operand = operand;
    walk->result = result;
    add_edge(walk, (struct edge){0, target, .is_result = true});
    h->schedule = least_scratch(h->problem);
    sparse_in_segments(h, operand.bytes, reduce_segment, walk);
    walk->count = tree_edges;
}

static void scan_segment(void *context, size_t index)
{
    const struct sparse_walk *walk = context;
    const struct sparse_hierarchy *h = walk->h;
    int me = h->problem->position;
    bool exclusive = h->problem->collective == SPARSE_EXSCAN;
    struct sparse_block result = sparse_result_segment(h, index);
    struct sparse_ref operand = sparse_operand_segment(h, index), inclusive = operand;
    /* In an exscan, a rank in the middle also works out what it passes on. */
    const struct sparse_layout *layout = h->problem->layout;
    bool combines = exclusive && me != 0 && sparse_layout_rank(layout, me) + 1 < layout->ranks;
    if (combines) {
        inclusive = sparse_scratch(h->builder, result.bytes);
        sparse_emit_copy(h->builder, inclusive, operand, result.bytes);
    } else if (!exclusive && me == 0) {
        sparse_emit_copy(h->builder, result.at, operand, result.bytes);
    } else if (!exclusive) {
        inclusive = result.at;
    }
    for (size_t i = 0; i < walk->count; i++) {
        carry_in_turn(h, walk->edges[i], inclusive,
                      exclusive ? sparse_store(result.at)
                                : (struct sparse_delivery){SPARSE_FROM_LEFT, result.at, operand},
                      result.bytes);
        if (combines && walk->edges[i].to == me)
            sparse_emit_combine(h->builder, inclusive, result.at, inclusive, result.bytes);
    }
}

static int node_of_rank(const struct sparse_layout *layout, int rank)
{
    return sparse_layout_node_at(layout, sparse_layout_position(layout, rank));
}

/* Each time the chain comes back to an earlier node, it starts another lap. That node takes the
 * message some rounds later, so that several segments are on their way round. */
static int count_laps(const struct sparse_layout *layout)
{
    int laps = 0;
    for (int rank = 1; !sparse_layout_consecutive(layout) && rank < layout->ranks; rank++)
        laps += node_of_rank(layout, rank) < node_of_rank(layout, rank - 1);
    return laps;
}

void sparse_scan_rank_by_rank(struct sparse_hierarchy *h)
{
    const struct sparse_problem *problem = h->problem;
    const struct sparse_layout *layout = problem->layout;
    struct sparse_walk walk = {.h = h};
    int laps = count_laps(layout), lap = 0;
    for (int rank = 1; rank < layout->ranks; rank++) {
        struct edge edge = {sparse_layout_position(layout, rank - 1),
                            sparse_layout_position(layout, rank),
                            .lag = laps ? sparse_share_start(SPARSE_MOST_LAG, laps, lap) : 0};
        lap += node_of_rank(layout, rank) < node_of_rank(layout, rank - 1);
        edge.later_lag = laps ? sparse_share_start(SPARSE_MOST_LAG, laps, lap) : 0;
        add_edge(&walk, edge);
    }
    /* A node may carry every message of the chain, in and out. */
    size_t messages = sparse_layout_consecutive(layout)           ? 1
                      : sparse_links_complete(&h->builder->links) ? layout->largest_node
                                                                  : layout->ranks;
    size_t wanted = problem->choice[SPARSE_INTER_NODE].segment;
    struct sparse_demand demand = {SPARSE_SCAN, problem->bytes, .unit = problem->unit};
    h->schedule = sparse_fit(problem, demand, wanted ? wanted : CHAIN_SEGMENT,
                             FEWEST_COPIES + 3 * messages, laps ? SPARSE_MOST_LAG : 0, &h->fits);
    if (!h->fits)
        h->schedule = least_scratch(problem);
    sparse_in_segments(h, problem->bytes, scan_segment, &walk);
}
