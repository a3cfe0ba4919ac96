/* Reduce-scatter, with equal or unequal blocks. */
#include "plan/stages.h"

/* Tuning constant: smaller windows are worth a copy that joins them. */
enum { SMALL_WINDOW = 32 << 10 };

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

/* Brings this rank's windows together, and reduces them in long runs. */
static void reduce_packed(struct sparse_plan *plan, const struct sparse_parts *nodes,
                          const struct sparse_parts *packed, struct sparse_ref sums)
{
    for (int node = 0; node < nodes->count; node++) {
        struct sparse_span part = sparse_part(plan, nodes, node);
        sparse_copy(plan, sparse_plus(sums, node * packed->stride), sparse_plus(input, part.from),
                    sparse_length(part));
    }
    struct sparse_runs runs = {.parts = packed, .count = packed->count};
    while (sparse_next_run(plan, &runs)) {
        struct sparse_ref run = sparse_plus(sums, runs.run.from);
        sparse_node_reduce(plan, run, &run, sparse_length(runs.run));
    }
}

/* Reduces each window from where it is. */
static void reduce_apart(struct sparse_plan *plan, const struct sparse_parts *nodes, size_t stride,
                         struct sparse_ref sums)
{
    for (int node = 0; node < nodes->count; node++) {
        struct sparse_span part = sparse_part(plan, nodes, node);
        struct sparse_ref sum = sparse_plus(sums, node * stride);
        if (sparse_length(part))
            sparse_node_reduce(plan, sparse_plus(input, part.from), &sum, sparse_length(part));
    }
}

/* A round takes one window of every node's blocks, so that all nodes are targets at once. */
static void all_targets_round(struct sparse_plan *plan, struct sparse_ref own)
{
    struct sparse_parts nodes =
        sparse_parts_in_round(plan, sparse_block_parts(&plan->network), plan->round);
    struct sparse_parts packed = nodes;
    packed.stride = sparse_min(nodes.window, sparse_largest_part(plan, &nodes) - nodes.skip);
    size_t total = sparse_input_bytes(&plan->problem);
    struct sparse_ref sums =
        sparse_scratch(plan, nodes.window ? nodes.count * packed.stride : total);
    struct sparse_ref operand = sums;
    if (!nodes.window)
        operand = sparse_node_reduce(plan, input, &sums, total);
    else if (packed.stride < SMALL_WINDOW || plan->node.size == 1)
        reduce_packed(plan, &nodes, &packed, sums);
    else
        reduce_apart(plan, &nodes, packed.stride, sums);
    if (sparse_is_leader(plan))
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
        if (!by_tree)
            plan->piece = sparse_segment_for(plan, SPARSE_INTRA_NODE, 8);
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
