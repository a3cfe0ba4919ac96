/* Scan and exscan of a small vector where the ranks of a node are not consecutive, so that a chain
 * would cross the network again and again. All operands go up the trees, the hub folds them in the
 * chain's order, and the prefixes come down. */
#include "plan/parts.h"

static struct sparse_ref block_of(const struct sparse_plan *plan, struct sparse_ref blocks,
                                  int rank)
{
    int position = sparse_layout_position(plan->problem.layout, rank);
    return sparse_plus(blocks, sparse_block_start(&plan->problem, position));
}

static void fold(struct sparse_plan *plan, struct sparse_ref operands, struct sparse_ref prefixes)
{
    size_t bytes = plan->problem.bytes;
    int lag = sparse_is_exclusive(plan);
    for (int rank = 0; rank < plan->problem.layout->ranks; rank++) {
        struct sparse_ref prefix = block_of(plan, prefixes, rank);
        if (rank <= lag)
            sparse_copy(plan, prefix, block_of(plan, operands, 0), bytes);
        else
            sparse_reduce(plan, prefix, block_of(plan, prefixes, rank - 1),
                          block_of(plan, operands, rank - lag), bytes);
    }
}

static bool hub_round(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    struct sparse_parts ranks = sparse_block_parts(&plan->node),
                        nodes = sparse_block_parts(&plan->network);
    struct sparse_span all = sparse_row(plan, &nodes, 0, nodes.count);
    struct sparse_span held = sparse_subtree(plan, &nodes, &plan->network_tree);
    size_t mine = sparse_block_start(problem, problem->position);
    struct sparse_transport inside = {
        &plan->node, &plan->row_tree, &ranks, 0, all, sparse_minus(sparse_operand(plan, 0), mine),
        NULL};
    size_t room = sparse_is_leader(plan) ? sparse_length(held) : 0;
    struct sparse_ref operands = sparse_minus(sparse_scratch(plan, room), held.from);
    struct sparse_ref prefixes = sparse_minus(sparse_scratch(plan, room), held.from);
    if (sparse_is_leader(plan))
        inside.place = &operands;
    sparse_collect(plan, inside);
    inside.own = sparse_minus(sparse_ref(SPARSE_OUTPUT, 0), mine);
    if (sparse_is_leader(plan)) {
        sparse_collect(plan, (struct sparse_transport){&plan->network, &plan->network_tree, &nodes,
                                                       plan->hub, all, operands, &operands});
        if (plan->node_index == plan->hub)
            fold(plan, operands, prefixes);
        sparse_spread(plan, (struct sparse_transport){&plan->network, &plan->network_tree, &nodes,
                                                      plan->hub, all, prefixes, &prefixes});
        inside.place = &prefixes;
        if (problem->position == 0 && sparse_is_exclusive(plan)) /* it has no result */
            inside.own = prefixes;
    }
    sparse_spread(plan, inside);
    return true;
}

bool sparse_plan_scan_at_hub(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    if (sparse_layout_consecutive(problem->layout) || !sparse_network_is_tree(plan))
        return false;
    sparse_set_rounds(plan, problem->bytes, 4);
    if (problem->bytes > plan->segment / problem->layout->ranks)
        return false;
    sparse_plant_trees(plan);
    plan->plan_round = hub_round;
    return true;
}
