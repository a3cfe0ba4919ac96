/* Allreduce, and barrier. Every element is either reduced once, or by all in the same order. */
#include "plan/stages.h"

/* The members past the largest power of two hand their operand to one below it, and wait. */
static void by_doubling(struct sparse_plan *plan, struct sparse_ref operand,
                        struct sparse_ref result, size_t bytes)
{
    const struct sparse_team *team = &plan->network;
    int me = team->me, inner = (1 << sparse_log2(team->size + 1)) / 2;
    if (me >= inner) {
        sparse_send(plan, team, me - inner, operand, bytes);
        sparse_receive(plan, team, me - inner, result, bytes);
        sparse_arrive(plan);
        return;
    }
    bool has_guest = me + inner < team->size;
    if (has_guest) {
        sparse_receive_reduce(plan, team, me + inner, result, operand, false, bytes);
        sparse_arrive(plan);
        operand = result;
    }
    struct sparse_ref message = sparse_scratch(plan, bytes);
    for (int skip = 1; skip < inner; skip *= 2, operand = result) {
        sparse_receive(plan, team, me ^ skip, message, bytes);
        sparse_send(plan, team, me ^ skip, operand, bytes);
        sparse_arrive(plan);
        sparse_wait_until(plan, plan->tickets);
        sparse_reduce(plan, result, me & skip ? message : operand, me & skip ? operand : message,
                      bytes);
    }
    if (has_guest)
        sparse_send(plan, team, me + inner, result, bytes);
}

static void among_leaders(struct sparse_plan *plan, struct sparse_ref operand,
                          struct sparse_ref result, size_t bytes)
{
    enum sparse_algorithm algorithm = sparse_network_algorithm(plan);
    struct sparse_parts parts = sparse_even_parts(&plan->network, bytes);
    if (algorithm == SPARSE_DELEGATE) {
        sparse_delegate(plan, &plan->network,
                        (struct sparse_delegation){.collective = SPARSE_ALLREDUCE,
                                                   .input = {.at = operand, .bytes = bytes},
                                                   .output = {.at = result, .bytes = bytes}});
    } else if (algorithm == SPARSE_DOUBLING) {
        by_doubling(plan, operand, result, bytes);
    } else {
        sparse_reduce_parts(plan, &plan->network, algorithm, &parts, operand, result);
        sparse_share_parts(plan, &plan->network, algorithm, &parts, result, result, -1);
    }
}

static bool in_slices(const struct sparse_plan *plan)
{
    return plan->network.size == 1 && sparse_node_pattern(plan) == SPARSE_PATTERN_SLICES;
}

static void go_up(struct sparse_plan *plan, struct sparse_span segment)
{
    size_t bytes = sparse_length(segment);
    struct sparse_ref operand = sparse_operand(plan, segment.from);
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, segment.from);
    if (in_slices(plan)) {
        struct sparse_parts parts = sparse_even_parts(&plan->node, bytes);
        sparse_reduce_parts(plan, &plan->node, SPARSE_DIRECT, &parts, operand, result);
    } else if (sparse_network_is_tree(plan)) {
        sparse_reduce_to_hub(plan, operand, &result, bytes);
    } else {
        operand = sparse_node_reduce(plan, operand, &result, bytes);
        if (sparse_is_leader(plan))
            among_leaders(plan, operand, result, bytes);
    }
}

static void come_down(struct sparse_plan *plan, struct sparse_span segment)
{
    size_t bytes = sparse_length(segment);
    struct sparse_ref result = sparse_ref(SPARSE_OUTPUT, segment.from);
    if (in_slices(plan)) {
        struct sparse_parts parts = sparse_even_parts(&plan->node, bytes);
        sparse_share_parts(plan, &plan->node, SPARSE_DIRECT, &parts, result, result, -1);
        return;
    }
    if (sparse_network_is_tree(plan))
        sparse_network_bcast(plan, result, bytes);
    sparse_node_bcast(plan, result, bytes);
}

static bool staged_round(struct sparse_plan *plan)
{
    if (plan->round < plan->segments)
        go_up(plan, sparse_segment(plan, plan->round));
    if (plan->round >= plan->lag)
        come_down(plan, sparse_segment(plan, plan->round - plan->lag));
    return true;
}

static bool exchange_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    size_t bytes = sparse_length(segment);
    struct sparse_ref operand = sparse_operand(plan, segment.from);
    if (plan->problem.in_place) {
        struct sparse_ref copy = sparse_scratch(plan, bytes);
        sparse_copy(plan, copy, operand, bytes);
        operand = copy;
    }
    sparse_multicast(plan, &plan->node, NULL, operand, bytes);
    sparse_reduce_all(plan, &plan->node, operand, sparse_ref(SPARSE_OUTPUT, segment.from), bytes,
                      true);
    return true;
}

void sparse_plan_allreduce(struct sparse_plan *plan)
{
    if (sparse_node_pattern(plan) == SPARSE_PATTERN_EXCHANGE) {
        sparse_set_rounds(plan, plan->problem.bytes, 2 + plan->node.size);
        plan->plan_round = exchange_round;
        return;
    }
    sparse_plant_trees(plan);
    size_t copies = sparse_prepare_reduction(plan);
    /* Splitting the vector takes one more copy of it in all, however many nodes there are. */
    bool splits = !sparse_network_is_tree(plan) && plan->problem.commutative;
    sparse_set_rounds(plan, plan->problem.bytes, splits ? 5 : copies);
    sparse_set_lag(plan);
    plan->plan_round = staged_round;
}
