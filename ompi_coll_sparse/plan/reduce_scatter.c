/* Reduce-scatter, with equal or unequal blocks. */
#include "plan/stages.h"

static const struct sparse_ref input = {SPARSE_INPUT, 0};

struct scatter {
    void (*round)(struct sparse_plan *plan, struct sparse_ref own);
    struct sparse_ref block; /* where this rank's block goes */
};

static void slices_round(struct sparse_plan *plan, struct sparse_ref own)
{
    struct sparse_parts ranks =
        sparse_parts_in_round(plan, sparse_block_parts(&plan->node), plan->round);
    sparse_reduce_parts(plan, &plan->node, SPARSE_DIRECT, &ranks, input, own);
}

static void spread_in_node(struct sparse_plan *plan, struct sparse_span window,
                           struct sparse_ref place, struct sparse_ref own)
{
    struct sparse_parts ranks = sparse_block_parts(&plan->node);
    sparse_spread(plan, (struct sparse_transport){&plan->node, &plan->row_tree, &ranks, 0, window,
                                                  own, sparse_is_leader(plan) ? &place : NULL});
}

/* A round takes one window of every node's blocks, so that all nodes are targets at once. */
static void all_targets_round(struct sparse_plan *plan, struct sparse_ref own)
{
    struct sparse_parts nodes =
        sparse_parts_in_round(plan, sparse_block_parts(&plan->network), plan->round);
    struct sparse_parts packed = nodes;
    packed.packed = true;
    size_t total = sparse_input_bytes(&plan->problem);
    bool leader = sparse_is_leader(plan);
    struct sparse_ref sums = sparse_scratch(plan, !leader        ? 0
                                                  : nodes.window ? nodes.count * nodes.window
                                                                 : total);
    struct sparse_ref operand = plan->node.size == 1 && !nodes.window ? input : sums;

    for (int node = 0; node < (nodes.window ? nodes.count : 1); node++) {
        struct sparse_span part = {0, total};
        if (nodes.window)
            part = sparse_part(plan, &nodes, node);
        struct sparse_ref sum = sparse_plus(operand, node * nodes.window);
        if (!sparse_length(part))
            continue;
        struct sparse_ref got = sparse_node_reduce(plan, sparse_plus(input, part.from),
                                                   leader ? &sum : NULL, sparse_length(part));
        if (leader)
            sparse_copy(plan, sum, got, sparse_length(part));
    }
    if (leader)
        sparse_reduce_parts(plan, &plan->network, sparse_network_algorithm(plan), &packed, operand,
                            sums);
    struct sparse_span mine = sparse_part(plan, &nodes, plan->node_index);
    sums = sparse_plus(sums, sparse_part(plan, &packed, plan->node_index).from);
    spread_in_node(plan, mine, sparse_minus(sums, mine.from), own);
}

/* Leaves this node's part of the window at the place that it returns. */
static struct sparse_ref among_leaders(struct sparse_plan *plan, struct sparse_span window,
                                       struct sparse_ref operand)
{
    struct sparse_parts nodes = sparse_block_parts(&plan->network);
    bool delegated = plan->network.delegated;
    struct sparse_span held =
        sparse_overlap(window, sparse_subtree(plan, &nodes, &plan->network_tree));
    if (delegated)
        held = sparse_overlap(window, sparse_part(plan, &nodes, plan->node_index));
    else
        operand = sparse_network_reduce(plan, operand, NULL, sparse_length(window));
    operand = sparse_minus(operand, window.from);
    struct sparse_ref place = operand;
    if (delegated || plan->node_index != plan->hub)
        place = sparse_minus(sparse_scratch(plan, sparse_length(held)), held.from);

    if (delegated) {
        struct sparse_delegation call = {
            .collective = SPARSE_REDUCE_SCATTER,
            .output = {.at = sparse_plus(place, held.from), .bytes = sparse_length(held)}};
        call.input = sparse_share_of(plan, &nodes, window, operand, &call.even);
        sparse_delegate(plan, &plan->network, call);
    } else {
        sparse_spread(plan, (struct sparse_transport){&plan->network, &plan->network_tree, &nodes,
                                                      plan->hub, window, place, &place});
    }
    return place;
}

/* A round reduces one window of the whole vector, and hands it down to its owners. */
static void tree_round(struct sparse_plan *plan, struct sparse_ref own)
{
    struct sparse_span all = {0, sparse_input_bytes(&plan->problem)};
    struct sparse_span window = sparse_window(all, plan->round, plan->segment);
    struct sparse_ref place =
        sparse_node_reduce(plan, sparse_plus(input, window.from), NULL, sparse_length(window));
    if (sparse_is_leader(plan))
        place = among_leaders(plan, window, place);
    spread_in_node(plan, window, place, own);
}

static bool scatter_round(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    struct scatter *scatter = plan->state;
    scatter->round(plan,
                   sparse_minus(scatter->block, sparse_block_start(problem, problem->position)));
    if (problem->in_place && plan->round == plan->end_round - 1) {
        sparse_settle(plan);
        sparse_copy(plan, sparse_ref(SPARSE_OUTPUT, 0), scatter->block,
                    sparse_output_bytes(problem));
    }
    return true;
}

void sparse_plan_reduce_scatter(struct sparse_plan *plan)
{
    struct scatter *scatter = plan->state = sparse_keep(plan, sizeof *scatter);
    if (plan->network.size == 1 && sparse_node_pattern(plan) != SPARSE_PATTERN_TREE) {
        struct sparse_parts ranks = sparse_block_parts(&plan->node);
        sparse_set_rounds(plan, sparse_largest_part(plan, &ranks), 2 + (size_t)ranks.count);
        scatter->round = slices_round;
    } else {
        sparse_plant_trees(plan);
        size_t copies = sparse_prepare_reduction(plan);
        struct sparse_parts nodes = sparse_block_parts(&plan->network);
        bool by_tree = sparse_network_is_tree(plan) || plan->network.delegated;
        if (by_tree)
            sparse_set_rounds(plan, sparse_input_bytes(&plan->problem), 2 + copies);
        else
            sparse_set_rounds(plan, sparse_largest_part(plan, &nodes), 4 * (size_t)nodes.count);
        scatter->round = by_tree ? tree_round : all_targets_round;
    }
    plan->plan_round = scatter_round;

    /* In place, the result lands on operands that other ranks may need until the very end. */
    size_t bytes = sparse_output_bytes(&plan->problem);
    if (!plan->problem.in_place)
        scatter->block = sparse_ref(SPARSE_OUTPUT, 0);
    else
        scatter->block = sparse_ref(
            SPARSE_ADDRESS,
            (uintptr_t)sparse_take(plan, bytes > 1024 ? &plan->cargo[0] : &plan->lasting, bytes));
}
