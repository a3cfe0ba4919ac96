#include "plan/compositions/legs.h"

#include <stdlib.h>

/* Even stages stay inside a node, and odd ones cross a link. Blocks that never leave their node
 * have a stage of their own, which runs while the first messages are on the wire. */
enum { INSIDE_NODE = -2 };

static bool is_one_cargo(const struct sparse_problem *problem, struct sparse_edge a,
                         struct sparse_edge b)
{
    return sparse_has_trait(problem->collective, SPARSE_ONE_BLOCK_OUT) && a.source == b.source &&
           sparse_layout_node_at(problem->layout, a.target) ==
               sparse_layout_node_at(problem->layout, b.target);
}

/* Inside a node, ranks go round the circle as in sparse_direct_alltoall. */
static void add_leg(struct sparse_legs *legs, struct sparse_leg leg, int from, int to)
{
    struct sparse_builder *builder = legs->h->builder;
    const struct sparse_problem *problem = builder->problem;
    if (from == to || (from != problem->position && to != problem->position))
        return;
    leg.leaves = from == problem->position;
    int other = leg.leaves ? to : from;
    if (leg.stage % 2) {
        leg.peer = sparse_layout_node_at(problem->layout, other);
        leg.order =
            sparse_around(leg.peer, -builder->node, problem->layout->nodes) * SPARSE_MOST_RAILS +
            leg.rail;
    } else {
        leg.peer = other - builder->node_start;
        leg.order = sparse_around(0, to - from, builder->node_size);
    }
    leg.stage = leg.cargo->stays_on_node ? INSIDE_NODE : leg.stage;
    leg.cargo->goes_on = leg.cargo->goes_on || leg.leaves;
    legs->legs = sparse_grow(builder, legs->legs, legs->leg_count, &legs->leg_room, sizeof leg);
    legs->legs[legs->leg_count++] = leg;
}

static struct sparse_path path_of(const struct sparse_legs *legs, struct sparse_edge edge,
                                  enum sparse_path_kind kind)
{
    struct sparse_path path;
    sparse_path_of(&legs->h->builder->links, legs->h->problem->neighborhood->most_rails, edge, kind,
                   &path);
    return path;
}

static void add_path(struct sparse_legs *legs, struct sparse_cargo *cargo,
                     const struct sparse_path *path)
{
    for (int stage = 0; stage < legs->stages; stage++) {
        int from = path->positions[stage], to = path->positions[stage + 1];
        int rail = stage % 2 && from != to ? path->rails[stage / 2] : 0;
        add_leg(legs, (struct sparse_leg){stage, .rail = rail, .cargo = cargo}, from, to);
    }
}

/* Each rank that a large block would reach inside a node hears its length from the rank that has
 * the header at that stage. */
static void add_header(struct sparse_legs *legs, struct sparse_cargo *cargo,
                       struct sparse_edge edge)
{
    struct sparse_path small = path_of(legs, edge, SPARSE_FOR_SMALL);
    struct sparse_path large = path_of(legs, edge, SPARSE_FOR_LARGE);
    add_path(legs, cargo, &small);
    for (int carrier = 1; carrier < legs->stages; carrier++) {
        int stage = carrier - carrier % 2;
        if (large.positions[carrier] != small.positions[carrier])
            add_leg(legs, (struct sparse_leg){stage, .length_only = true, .cargo = cargo},
                    small.positions[stage], large.positions[carrier]);
    }
}

static int by_message(const struct sparse_leg *a, const struct sparse_leg *b)
{
    return a->stage != b->stage     ? a->stage - b->stage
           : a->leaves != b->leaves ? b->leaves - a->leaves
                                    : a->order - b->order;
}

static int by_message_and_cargo(const void *left, const void *right)
{
    const struct sparse_leg *a = left, *b = right;
    return by_message(a, b) ? by_message(a, b) : (a->cargo > b->cargo) - (a->cargo < b->cargo);
}

/* The edges of one cargo may share legs. */
static void merge_legs(struct sparse_legs *legs)
{
    size_t kept = 0;
    if (legs->leg_count)
        qsort(legs->legs, legs->leg_count, sizeof *legs->legs, by_message_and_cargo);
    for (size_t i = 0; i < legs->leg_count; i++) {
        if (!kept || by_message_and_cargo(&legs->legs[kept - 1], &legs->legs[i]) != 0)
            legs->legs[kept++] = legs->legs[i];
        legs->legs[kept - 1].length_only &= legs->legs[i].length_only;
    }
    legs->leg_count = kept;
}

struct sparse_legs sparse_legs_of_headers(const struct sparse_hierarchy *h)
{
    const struct sparse_problem *problem = h->problem;
    struct sparse_neighborhood *neighborhood = problem->neighborhood;
    struct sparse_legs legs = {
        h, sparse_keep(h->builder, neighborhood->count, sizeof *legs.cargoes),
        .stages = 2 * sparse_route_phases(sparse_widest_route(&h->builder->links)) + 1};
    struct sparse_cargo *cargo = NULL;
    for (struct sparse_passage *passage = neighborhood->passages;
         passage < neighborhood->passages + neighborhood->count; passage++) {
        struct sparse_edge edge = passage->edge;
        if (!cargo || !is_one_cargo(problem, cargo->passages->edge, edge)) {
            cargo = &legs.cargoes[legs.cargo_count++];
            cargo->passages = passage;
            cargo->history =
                &passage->histories[sparse_has_trait(problem->collective, SPARSE_ONE_BLOCK_OUT)];
            cargo->stays_on_node = sparse_layout_node_at(problem->layout, edge.source) ==
                                   sparse_layout_node_at(problem->layout, edge.target);
        }
        cargo->passage_count++;
        add_header(&legs, cargo, edge);
    }
    merge_legs(&legs);
    return legs;
}

struct sparse_legs sparse_legs_of_payloads(const struct sparse_legs *of_headers)
{
    struct sparse_legs legs = {of_headers->h, of_headers->cargoes,
                               .cargo_count = of_headers->cargo_count,
                               .stages = of_headers->stages};
    for (struct sparse_cargo *cargo = legs.cargoes; cargo < legs.cargoes + legs.cargo_count;
         cargo++) {
        size_t bytes = sparse_payload_bytes(cargo->header, 0);
        cargo->goes_on = false;
        for (size_t i = 0; bytes && i < cargo->passage_count; i++) {
            struct sparse_path path =
                path_of(&legs, cargo->passages[i].edge,
                        bytes > SPARSE_SMALL_BLOCK ? SPARSE_FOR_LARGE : SPARSE_FOR_SMALL);
            add_path(&legs, cargo, &path);
        }
    }
    merge_legs(&legs);
    return legs;
}

/* Returns the first leg of the next stage. What arrives gets room if it has none. */
static const struct sparse_leg *queue_stage(const struct sparse_legs *legs, struct sparse_team team,
                                            const struct sparse_leg *first, int stage)
{
    const struct sparse_leg *end = legs->legs + legs->leg_count;
    for (int count; first < end && first->stage == stage; first += count) {
        for (count = 1; first + count < end && by_message(first, first + count) == 0;)
            count++;
        struct sparse_row row =
            sparse_whole_row(sparse_temporary(team.builder, count, sizeof *row.blocks), count);
        for (int i = 0; i < count; i++)
            row.blocks[i] =
                sparse_window(first[i].cargo->here, 0,
                              first[i].length_only ? sizeof(struct sparse_header) : SIZE_MAX);
        team.first_rail = first->rail;
        if (first->leaves) {
            sparse_send_row(&team, first->peer, row);
            continue;
        }
        sparse_find_room(&team, row);
        for (int i = 0; i < count; i++)
            first[i].cargo->here = row.blocks[i];
        sparse_receive_row(&team, first->peer, row, NULL);
    }
    return first;
}

static void exchange_inside_node(const struct sparse_legs *legs)
{
    queue_stage(legs, legs->h->node, legs->legs, INSIDE_NODE);
    sparse_exchange(&legs->h->node);
}

void sparse_take_legs(const struct sparse_legs *legs)
{
    const struct sparse_hierarchy *h = legs->h;
    struct sparse_team nodes = sparse_held_by(&h->nodes, h->builder->me);
    const struct sparse_leg *next = legs->legs;
    nodes.rails = 1; /* each leg has its own */
    nodes.exact_rails = true;
    while (next < legs->legs + legs->leg_count && next->stage == INSIDE_NODE)
        next++;
    if (legs->stages == 1)
        exchange_inside_node(legs);
    for (int stage = 0; stage < legs->stages; stage++) {
        const struct sparse_team *team = stage % 2 ? &nodes : &h->node;
        next = queue_stage(legs, *team, next, stage);
        sparse_exchange_start(team);
        if (stage == 1)
            exchange_inside_node(legs);
        if (stage % 2)
            sparse_next_round(team);
        sparse_exchange_finish(team);
    }
}
