/* Scan and exscan as a chain: the prefix passes from each rank to the next, through the leaders
 * where the two are on different nodes. That costs one reduction a rank, suits any placement, and
 * always gives the same bits. */
#include "plan/compose.h"

/* A member of one of the two teams; `team` is NULL for one whose work this rank does. */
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

static bool leader_does_all(const struct sparse_plan *plan)
{
    return sparse_node_pattern(plan) == SPARSE_PATTERN_LEADER;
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
    bool gives = leader_does_all(plan) ? from == plan->node_index : me == source;
    bool takes = leader_does_all(plan) ? to == plan->node_index : me == target;
    bool involved = gives || takes;
    if (from != to && sparse_is_leader(plan))
        involved = on_the_way(plan, from, to, hop);
    else if (from != to)
        (gives ? &hop->to : &hop->from)->member = 0;
    if (gives)
        hop->from.team = NULL;
    if (takes)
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
    if (!sparse_is_exclusive(plan)) {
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

/* The same for the leader pattern, where `prefix` may be here already. */
static struct sparse_ref extend_for(struct sparse_plan *plan, const struct hop *hop,
                                    struct sparse_ref prefix, struct sparse_span segment)
{
    size_t bytes = sparse_length(segment);
    if (hop->from.team) {
        prefix = sparse_scratch(plan, bytes);
        sparse_receive(plan, hop->from.team, hop->from.member, prefix, bytes);
        sparse_arrive(plan);
    }
    struct sparse_ref next = sparse_scratch(plan, bytes);
    sparse_receive_reduce(plan, &plan->node, hop->to.member, next, prefix, true, bytes);
    sparse_arrive(plan);
    sparse_send(plan, &plan->node, hop->to.member, sparse_is_exclusive(plan) ? prefix : next,
                bytes);
    return next;
}

static bool client_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    sparse_send(plan, &plan->node, 0, sparse_operand(plan, segment.from), sparse_length(segment));
    sparse_receive(plan, &plan->node, 0, sparse_ref(SPARSE_OUTPUT, segment.from),
                   sparse_length(segment));
    return true;
}

static bool chain_round(struct sparse_plan *plan)
{
    const struct chain *chain = plan->state;
    struct sparse_span segment = sparse_segment(plan, plan->round);
    size_t bytes = sparse_length(segment), relayed = 0;
    struct sparse_ref prefix = sparse_operand(plan, segment.from), relay = prefix;
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, segment.from);
    for (const struct hop *hop = chain->hops; hop < chain->hops + chain->count; hop++) {
        if (!hop->to.team && hop->to.member != plan->node.me) {
            prefix = extend_for(plan, hop, prefix, segment);
        } else if (!hop->to.team) {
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
    if (plan->problem.position == 0 && !sparse_is_exclusive(plan))
        sparse_copy(plan, result, sparse_operand(plan, segment.from), bytes);
    return true;
}

/* The exchange pattern: each rank folds the operands of its node's earlier ranks onto the leader's
 * prefix. Nobody waits for an answer, and the order is still that of the chain. */
static void lead_exchange(struct sparse_plan *plan, struct sparse_ref prefix,
                          struct sparse_ref result, size_t bytes)
{
    int node = plan->node_index;
    if (node > 0)
        prefix = extend(plan, (struct neighbour){&plan->network, node - 1}, prefix, result, bytes);
    else if (!sparse_is_exclusive(plan))
        sparse_copy(plan, result, prefix, bytes);
    sparse_multicast(plan, &plan->node, NULL, prefix, bytes);
    if (node + 1 == plan->network.size)
        return;
    struct sparse_ref total = sparse_scratch(plan, bytes);
    for (int member = 1; member < plan->node.size; member++, prefix = total)
        sparse_receive_reduce(plan, &plan->node, member, total, prefix, true, bytes);
    sparse_send(plan, &plan->network, node + 1, prefix, bytes);
}

static void join_exchange(struct sparse_plan *plan, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes)
{
    const struct sparse_team *node = &plan->node;
    if (plan->problem.in_place) {
        operand = sparse_scratch(plan, bytes);
        sparse_copy(plan, operand, result, bytes);
    }
    if (plan->node_index + 1 < plan->network.size)
        sparse_send(plan, node, 0, operand, bytes);
    for (int member = node->me + 1; member < node->size; member++)
        sparse_send(plan, node, member, operand, bytes);
    sparse_receive(plan, node, 0, result, bytes);
    sparse_arrive(plan);
    for (int member = 1; member < node->me; member++)
        sparse_receive_reduce(plan, node, member, result, result, true, bytes);
    if (!sparse_is_exclusive(plan))
        sparse_reduce(plan, result, result, operand, bytes);
}

static bool exchange_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    (sparse_is_leader(plan) ? lead_exchange : join_exchange)(
        plan, sparse_operand(plan, segment.from), sparse_ref(SPARSE_OUTPUT, segment.from),
        sparse_length(segment));
    return true;
}

void sparse_plan_chain(struct sparse_plan *plan)
{
    sparse_set_rounds(plan, plan->problem.bytes,
                      6 + 2 * (size_t)plan->problem.layout->largest_node);
    if (sparse_node_pattern(plan) == SPARSE_PATTERN_EXCHANGE) {
        plan->plan_round = exchange_round;
        return;
    }
    if (leader_does_all(plan) && !sparse_is_leader(plan)) {
        plan->plan_round = client_round;
        return;
    }
    plan->state = lay_chain(plan);
    plan->plan_round = chain_round;
}
