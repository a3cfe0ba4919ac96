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
static void add_legs(struct sparse_legs *legs, struct sparse_cargo *cargo, struct sparse_edge edge,
                     size_t *room)
{
    struct sparse_builder *builder = legs->h->builder;
    const struct sparse_problem *problem = builder->problem;
    struct sparse_path path;
    sparse_path_of(&builder->links, problem->neighborhood->most_rails, edge, &path);
    for (int stage = 0; stage < legs->stages; stage++) {
        int from = path.positions[stage], to = path.positions[stage + 1];
        if (from == to || (from != problem->position && to != problem->position))
            continue;
        struct sparse_leg leg = {cargo->stays_on_node ? INSIDE_NODE : stage,
                                 .leaves = from == problem->position, .cargo = cargo};
        int other = leg.leaves ? to : from;
        if (stage % 2) {
            leg.peer = sparse_layout_node_at(problem->layout, other);
            leg.rail = path.rails[stage / 2];
            leg.order = sparse_around(leg.peer, -builder->node, problem->layout->nodes) *
                            SPARSE_MOST_RAILS +
                        leg.rail;
        } else {
            leg.peer = other - builder->node_start;
            leg.order = sparse_around(0, to - from, builder->node_size);
        }
        cargo->goes_on = cargo->goes_on || leg.leaves;
        legs->legs = sparse_grow(builder, legs->legs, legs->leg_count, room, sizeof leg);
        legs->legs[legs->leg_count++] = leg;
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

struct sparse_legs sparse_legs_of(const struct sparse_hierarchy *h)
{
    const struct sparse_problem *problem = h->problem;
    struct sparse_neighborhood *neighborhood = problem->neighborhood;
    struct sparse_legs legs = {
        h, sparse_keep(h->builder, neighborhood->count, sizeof *legs.cargoes),
        .stages = 2 * sparse_route_phases(sparse_widest_route(&h->builder->links)) + 1};
    struct sparse_cargo *cargo = NULL;
    size_t room = 0, kept = 0;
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
        add_legs(&legs, cargo, edge, &room);
    }
    if (legs.leg_count)
        qsort(legs.legs, legs.leg_count, sizeof *legs.legs, by_message_and_cargo);
    for (size_t i = 0; i < legs.leg_count; i++)
        if (!kept || by_message_and_cargo(&legs.legs[kept - 1], &legs.legs[i]) != 0)
            legs.legs[kept++] = legs.legs[i];
    legs.leg_count = kept;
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
            row.blocks[i] = first[i].cargo->here;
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
