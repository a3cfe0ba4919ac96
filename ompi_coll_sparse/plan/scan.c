/* Scan and exscan.
 *
 * The chain passes the prefix from each rank to the next, through the leaders where the two are on
 * different nodes. It costs one reduction a rank, suits any placement, and always gives the same
 * bits. The staged form needs consecutive ranks on each node: it scans each node, then the nodes'
 * totals, and can do either in a logarithmic number of steps.
 */
#include "plan/stages.h"

/* A member of one of the two teams; `team` is NULL for this rank itself. */
struct neighbour {
    const struct sparse_team *team;
    int member;
};

/* This rank's part in the way of the prefix from one rank to the next. */
struct hop {
    struct neighbour from, to;
};

struct chain {
    struct hop *hops;
    size_t count;
};

static bool is_exclusive(const struct sparse_plan *plan)
{
    return plan->problem.collective == SPARSE_EXSCAN;
}

/* Sets the nodes before and after this one on the way, and returns false if it is not on it. */
static bool on_the_way(const struct sparse_plan *plan, int node, int target, struct hop *hop)
{
    struct sparse_route route = sparse_network_route(plan);
    if (sparse_overlay_linked(plan->problem.overlay, route.nodes, node, target))
        route.kind = SPARSE_DIRECTLY;
    bool met = false;
    for (int phase = 0; node != target; phase++) {
        int next = sparse_route_hop(route, phase, node, target);
        if (next != node && node == plan->node_index)
            hop->to = (struct neighbour){&plan->network, next};
        if (next != node && next == plan->node_index)
            hop->from = (struct neighbour){&plan->network, node};
        met = met || node == plan->node_index || next == plan->node_index;
        node = next;
    }
    return met;
}

static bool hop_after(const struct sparse_plan *plan, int rank, struct hop *hop)
{
    const struct sparse_layout *layout = plan->problem.layout;
    int me = plan->problem.position;
    int source = sparse_layout_position(layout, rank);
    int target = sparse_layout_position(layout, rank + 1);
    int from = sparse_layout_node_at(layout, source), to = sparse_layout_node_at(layout, target);
    *hop = (struct hop){{&plan->node, source - plan->node_start},
                        {&plan->node, target - plan->node_start}};
    bool involved = me == source || me == target;
    if (from != to && sparse_is_leader(plan))
        involved = on_the_way(plan, from, to, hop);
    else if (from != to)
        hop->from.member = hop->to.member = 0;
    if (me == source)
        hop->from.team = NULL;
    if (me == target)
        hop->to.team = NULL;
    return involved;
}

static struct chain *lay_chain(struct sparse_plan *plan)
{
    const struct sparse_layout *layout = plan->problem.layout;
    int rank = sparse_layout_rank(layout, plan->problem.position), first = rank - 1, last = rank;
    if (sparse_is_leader(plan) && sparse_layout_consecutive(layout)) {
        last = rank + plan->node.size - 1;
    } else if (sparse_is_leader(plan)) {
        first = 0;
        last = layout->ranks;
    }
    struct chain *chain = sparse_keep(plan, sizeof *chain);
    chain->hops = sparse_take(plan, &plan->lasting, (last - first + 1) * sizeof *chain->hops);
    for (rank = first < 0 ? 0 : first; rank <= last && rank + 1 < layout->ranks; rank++)
        chain->count += hop_after(plan, rank, &chain->hops[chain->count]);
    return chain;
}

/* Takes in the prefix of the ranks before, and returns where the one with this rank is. */
static struct sparse_ref extend(struct sparse_plan *plan, struct neighbour from,
                                struct sparse_ref operand, struct sparse_ref result, size_t bytes)
{
    const struct sparse_problem *problem = &plan->problem;
    if (!is_exclusive(plan)) {
        sparse_receive_reduce(plan, from.team, from.member, result, operand, false, bytes);
        sparse_arrive(plan);
        return result;
    }
    int rank = sparse_layout_rank(problem->layout, problem->position);
    size_t passed = rank == problem->layout->ranks - 1 ? 0 : bytes;
    struct sparse_ref next = sparse_scratch(plan, passed);
    if (problem->in_place) {
        sparse_copy(plan, next, operand, passed);
        operand = next;
    }
    sparse_receive(plan, from.team, from.member, result, bytes);
    sparse_arrive(plan);
    sparse_reduce(plan, next, result, operand, passed);
    return next;
}

static bool chain_round(struct sparse_plan *plan)
{
    const struct chain *chain = plan->state;
    struct sparse_span segment = sparse_segment(plan, plan->round);
    size_t bytes = sparse_length(segment), relayed = 0;
    struct sparse_ref prefix = sparse_operand(plan, segment.from), relay = prefix;
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, segment.from);
    for (const struct hop *hop = chain->hops; hop < chain->hops + chain->count; hop++) {
        if (!hop->to.team) {
            prefix = extend(plan, hop->from, prefix, result, bytes);
        } else if (!hop->from.team) {
            sparse_send(plan, hop->to.team, hop->to.member, prefix, bytes);
        } else {
            if (relayed++)
                sparse_settle(plan);
            else
                relay = sparse_scratch(plan, bytes);
            sparse_receive(plan, hop->from.team, hop->from.member, relay, bytes);
            sparse_arrive(plan);
            sparse_send(plan, hop->to.team, hop->to.member, relay, bytes);
        }
    }
    if (plan->problem.position == 0 && !is_exclusive(plan))
        sparse_copy(plan, result, prefix, bytes);
    return true;
}

/* Returns where the inclusive scan over the team is. Each step has a buffer of its own, since the
 * one before may still be on its way. */
static struct sparse_ref scan_team(struct sparse_plan *plan, const struct sparse_team *team,
                                   bool doubling, struct sparse_ref prefix, size_t bytes)
{
    if (team->delegated) {
        struct sparse_delegation call = {.collective = SPARSE_SCAN,
                                         .input = {.at = prefix, .bytes = bytes},
                                         .output = {sparse_scratch(plan, bytes), .bytes = bytes}};
        sparse_delegate(plan, team, call);
        return call.output.at;
    }
    for (int skip = 1; skip < (doubling ? team->size : 2); skip *= 2) {
        if (doubling && team->me + skip < team->size)
            sparse_send(plan, team, team->me + skip, prefix, bytes);
        if (team->me >= skip) {
            struct sparse_ref longer = sparse_scratch(plan, bytes);
            sparse_receive_reduce(plan, team, team->me - skip, longer, prefix, false, bytes);
            sparse_arrive(plan);
            prefix = longer;
        }
    }
    if (!doubling && team->me + 1 < team->size)
        sparse_send(plan, team, team->me + 1, prefix, bytes);
    return prefix;
}

/* Returns where the value of the member before is. */
static struct sparse_ref shift(struct sparse_plan *plan, const struct sparse_team *team,
                               struct sparse_ref value, size_t bytes)
{
    if (team->me + 1 < team->size)
        sparse_send(plan, team, team->me + 1, value, bytes);
    if (team->me > 0) {
        value = sparse_scratch(plan, bytes);
        sparse_receive(plan, team, team->me - 1, value, bytes);
        sparse_arrive(plan);
    }
    return value;
}

/* Returns where the total of the nodes before this one is. */
static struct sparse_ref carry_in(struct sparse_plan *plan, struct sparse_ref prefix, size_t bytes)
{
    const struct sparse_team *node = &plan->node;
    struct sparse_ref carry = node->size == 1 ? prefix : sparse_scratch(plan, bytes);
    if (node->size > 1 && node->me == node->size - 1)
        sparse_send(plan, node, 0, prefix, bytes);
    if (sparse_is_leader(plan)) {
        if (node->size > 1)
            sparse_receive(plan, node, node->size - 1, carry, bytes);
        sparse_arrive(plan);
        bool doubling = sparse_network_algorithm(plan) == SPARSE_DOUBLING;
        carry = shift(plan, &plan->network, scan_team(plan, &plan->network, doubling, carry, bytes),
                      bytes);
    }
    if (plan->node_index > 0)
        sparse_node_bcast(plan, carry, bytes);
    return carry;
}

static bool staged_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    size_t bytes = sparse_length(segment);
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, segment.from);
    struct sparse_ref operand = sparse_operand(plan, segment.from);
    if (plan->problem.in_place) {
        operand = sparse_scratch(plan, bytes);
        sparse_copy(plan, operand, result, bytes);
    }
    bool doubling = sparse_node_pattern(plan) == SPARSE_PATTERN_DOUBLING;
    struct sparse_ref prefix = scan_team(plan, &plan->node, doubling, operand, bytes);
    struct sparse_ref local = is_exclusive(plan) ? shift(plan, &plan->node, prefix, bytes) : prefix;
    struct sparse_ref carry = plan->network.size > 1 ? carry_in(plan, prefix, bytes) : prefix;
    bool has_local = !is_exclusive(plan) || plan->node.me > 0, has_carry = plan->node_index > 0;
    if (has_local && has_carry)
        sparse_reduce(plan, result, carry, local, bytes);
    else if (has_local || has_carry)
        sparse_copy(plan, result, has_local ? local : carry, bytes);
    return true;
}

void sparse_plan_scan(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    bool doubling = plan->network.size > 1 ? sparse_network_algorithm(plan) == SPARSE_DOUBLING
                                           : sparse_node_pattern(plan) == SPARSE_PATTERN_DOUBLING;
    if (doubling || problem->delegates) {
        sparse_plant_trees(plan);
        sparse_set_rounds(plan, problem->bytes, 10 + 2 * sparse_log2(problem->layout->ranks));
        plan->plan_round = staged_round;
    } else {
        plan->state = lay_chain(plan);
        sparse_set_rounds(plan, problem->bytes, 6);
        plan->plan_round = chain_round;
    }
}
