/* Allgather and allgatherv. All ranks know all sizes, and work in their receive buffers. */
#include "plan/stages.h"

static const struct sparse_ref output = {SPARSE_OUTPUT, 0};

/* Byte x of the result, where it is this rank's, is at own + x. */
static struct sparse_ref own_block(const struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    if (problem->in_place)
        return output;
    return sparse_minus(sparse_ref(SPARSE_INPUT, 0),
                        sparse_block_start(problem, problem->position));
}

static void collect_in_node(struct sparse_plan *plan, struct sparse_span window)
{
    struct sparse_parts ranks = sparse_block_parts(&plan->node);
    sparse_collect(plan, (struct sparse_transport){&plan->node, &plan->row_tree, &ranks, 0, window,
                                                   own_block(plan), &output});
}

static bool exchange_round(struct sparse_plan *plan)
{
    struct sparse_parts ranks =
        sparse_parts_in_round(plan, sparse_block_parts(&plan->node), plan->round);
    sparse_share_parts(plan, &plan->node, SPARSE_DIRECT, &ranks, own_block(plan), output, -1);
    return true;
}

/* A round takes one window of every node's blocks, so that all nodes are sources at once. */
static bool all_sources_round(struct sparse_plan *plan)
{
    struct sparse_parts all = sparse_block_parts(&plan->network);
    if (plan->round < plan->segments) {
        struct sparse_parts nodes = sparse_parts_in_round(plan, all, plan->round);
        collect_in_node(plan, sparse_part(plan, &nodes, plan->node_index));
        if (sparse_is_leader(plan))
            sparse_share_parts(plan, &plan->network, sparse_network_algorithm(plan), &nodes, output,
                               output, -1);
    }
    if (plan->round >= plan->lag && plan->node.size > 1) {
        struct sparse_parts nodes = sparse_parts_in_round(plan, all, plan->round - plan->lag);
        struct sparse_runs runs = {.parts = &nodes, .count = nodes.count};
        while (sparse_next_run(plan, &runs))
            sparse_node_bcast(plan, sparse_plus(output, runs.run.from), sparse_length(runs.run));
    }
    return true;
}

static void collect_among_leaders(struct sparse_plan *plan, struct sparse_span window)
{
    struct sparse_parts nodes = sparse_block_parts(&plan->network);
    if (!plan->network.delegated) {
        sparse_collect(plan, (struct sparse_transport){&plan->network, &plan->network_tree, &nodes,
                                                       plan->hub, window, output, &output});
        return;
    }
    struct sparse_span mine = sparse_overlap(window, sparse_part(plan, &nodes, plan->node_index));
    struct sparse_delegation call = {
        .collective = SPARSE_ALLGATHERV,
        .input = {.at = sparse_plus(output, mine.from), .bytes = sparse_length(mine)}};
    call.output = sparse_share_of(plan, &nodes, window, output, &call.even);
    sparse_delegate(plan, &plan->network, call);
}

/* A round takes one window of the whole result up the trees, and an earlier one down. */
static bool tree_round(struct sparse_plan *plan)
{
    struct sparse_span all = {0, sparse_output_bytes(&plan->problem)};
    if (plan->round < plan->segments) {
        struct sparse_span window = sparse_window(all, plan->round, plan->segment);
        collect_in_node(plan, window);
        if (sparse_is_leader(plan))
            collect_among_leaders(plan, window);
    }
    if (plan->round >= plan->lag) {
        struct sparse_span window = sparse_window(all, plan->round - plan->lag, plan->segment);
        if (!plan->network.delegated)
            sparse_network_bcast(plan, sparse_plus(output, window.from), sparse_length(window));
        sparse_node_bcast(plan, sparse_plus(output, window.from), sparse_length(window));
    }
    return true;
}

void sparse_plan_allgather(struct sparse_plan *plan)
{
    if (sparse_node_pattern(plan) == SPARSE_PATTERN_EXCHANGE) {
        struct sparse_parts ranks = sparse_block_parts(&plan->node);
        sparse_set_rounds(plan, sparse_largest_part(plan, &ranks), 2 * (size_t)ranks.count);
        plan->plan_round = exchange_round;
        return;
    }
    sparse_plant_trees(plan);
    if (sparse_network_is_tree(plan) || plan->network.delegated) {
        sparse_set_rounds(plan, sparse_output_bytes(&plan->problem),
                          3 + sparse_network_fanin(plan));
        plan->plan_round = tree_round;
    } else {
        struct sparse_parts nodes = sparse_block_parts(&plan->network);
        /* Only `direct` has all of its messages under way at once. */
        bool direct = sparse_network_algorithm(plan) == SPARSE_DIRECT;
        sparse_set_rounds(plan, sparse_largest_part(plan, &nodes),
                          direct ? 2 * (size_t)nodes.count : 8);
        plan->wrap = sparse_output_bytes(&plan->problem);
        plan->plan_round = all_sources_round;
    }
    sparse_set_lag(plan);
}
