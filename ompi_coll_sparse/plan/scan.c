/* Scan and exscan in stages, for consecutive ranks on each node: each node is scanned, and then the
 * nodes' totals. Either can take a logarithmic number of steps, or go to another component. */
#include "plan/stages.h"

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
    struct sparse_ref local =
        sparse_is_exclusive(plan) ? shift(plan, &plan->node, prefix, bytes) : prefix;
    struct sparse_ref carry = plan->network.size > 1 ? carry_in(plan, prefix, bytes) : prefix;
    bool has_local = !sparse_is_exclusive(plan) || plan->node.me > 0,
         has_carry = plan->node_index > 0;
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
    } else if (!sparse_plan_scan_at_hub(plan)) {
        sparse_plan_chain(plan);
    }
}
