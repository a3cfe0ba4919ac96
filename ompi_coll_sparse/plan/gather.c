/* Gather and scatter. A round moves one window of the root's buffer, which is counted from the
 * origin of the tree between the nodes, so that every subtree is one stretch of it. */
#include "plan/parts.h"

static bool gathers(const struct sparse_plan *plan)
{
    return plan->problem.collective == SPARSE_GATHER;
}

static struct sparse_ref roots_buffer(const struct sparse_plan *plan)
{
    return sparse_ref(gathers(plan) ? SPARSE_OUTPUT : SPARSE_INPUT, 0);
}

static struct sparse_parts ranks_of_node(const struct sparse_plan *plan)
{
    struct sparse_parts ranks = sparse_block_parts(&plan->node);
    if (plan->node_index < plan->network_tree.origin)
        ranks.shift = plan->problem.bytes * plan->problem.layout->ranks;
    return ranks;
}

static void move(struct sparse_plan *plan, struct sparse_transport how)
{
    (gathers(plan) ? sparse_collect : sparse_spread)(plan, how);
}

static void inside_node(struct sparse_plan *plan, struct sparse_span window,
                        struct sparse_ref place)
{
    struct sparse_parts ranks = ranks_of_node(plan);
    struct sparse_ref own =
        sparse_minus(sparse_ref(gathers(plan) ? SPARSE_INPUT : SPARSE_OUTPUT, 0),
                     sparse_part(plan, &ranks, plan->node.me).from);
    move(plan, (struct sparse_transport){&plan->node, &plan->row_tree, &ranks, plan->node_root,
                                         window, plan->problem.in_place ? place : own,
                                         plan->node.me == plan->node_root ? &place : NULL});
}

/* The other nodes' blocks, between the root and its leader. */
static void hand_over(struct sparse_plan *plan, struct sparse_span window, struct sparse_ref place)
{
    if (plan->node_root == 0 || !(sparse_is_leader(plan) || sparse_is_root(plan)))
        return;
    struct sparse_parts ranks = ranks_of_node(plan);
    struct sparse_span home = sparse_row(plan, &ranks, 0, ranks.count);
    struct sparse_span sides[] = {{0, home.from}, {home.to, SIZE_MAX}};
    int peer = sparse_is_leader(plan) ? plan->node_root : 0;
    for (int i = 0; i < 2; i++) {
        struct sparse_span side = sparse_overlap(window, sides[i]);
        if (!sparse_length(side))
            continue;
        if (sparse_is_leader(plan) == gathers(plan))
            sparse_send(plan, &plan->node, peer, sparse_plus(place, side.from),
                        sparse_length(side));
        else
            sparse_receive(plan, &plan->node, peer, sparse_plus(place, side.from),
                           sparse_length(side));
    }
    sparse_arrive(plan);
}

static void between_nodes(struct sparse_plan *plan, struct sparse_span window,
                          struct sparse_ref place)
{
    struct sparse_parts nodes = sparse_block_parts(&plan->network);
    if (sparse_is_leader(plan) && nodes.count > 1)
        move(plan, (struct sparse_transport){&plan->network, &plan->network_tree, &nodes, plan->hub,
                                             window, place, &place});
}

static struct sparse_span whole_buffer(const struct sparse_plan *plan)
{
    struct sparse_parts nodes = sparse_block_parts(&plan->network);
    return sparse_row(plan, &nodes, plan->network_tree.origin, nodes.count);
}

static bool gather_or_scatter_round(struct sparse_plan *plan)
{
    struct sparse_parts nodes = sparse_block_parts(&plan->network);
    struct sparse_span window = sparse_window(whole_buffer(plan), plan->round, plan->segment);
    struct sparse_ref place = roots_buffer(plan);
    if (sparse_is_leader(plan) && !sparse_is_root(plan) && nodes.count > 1) {
        struct sparse_span held =
            sparse_overlap(window, sparse_subtree(plan, &nodes, &plan->network_tree));
        struct sparse_parts ranks = ranks_of_node(plan);
        if (plan->node.size == 1 && plan->network_tree.child_count == 0)
            place = sparse_minus(sparse_ref(gathers(plan) ? SPARSE_INPUT : SPARSE_OUTPUT, 0),
                                 sparse_part(plan, &ranks, 0).from);
        else
            place = sparse_minus(sparse_scratch(plan, sparse_length(held)), held.from);
    }
    if (gathers(plan)) {
        inside_node(plan, window, place);
        between_nodes(plan, window, place);
        hand_over(plan, window, place);
    } else {
        hand_over(plan, window, place);
        between_nodes(plan, window, place);
        inside_node(plan, window, place);
    }
    return true;
}

void sparse_plan_gather_or_scatter(struct sparse_plan *plan)
{
    sparse_plant_trees(plan);
    struct sparse_span all = whole_buffer(plan);
    sparse_set_rounds(plan, sparse_length(all), 4);
    plan->wrap = sparse_is_root(plan) ? sparse_length(all) : 0;
    plan->plan_round = gather_or_scatter_round;
    if (plan->network.delegated)
        return;

    /* Only the rounds that concern this node; and of those, a plain rank has its own node's. */
    struct sparse_parts nodes = sparse_block_parts(&plan->network), ranks = ranks_of_node(plan);
    struct sparse_span mine = sparse_is_leader(plan) || sparse_is_root(plan)
                                  ? sparse_subtree(plan, &nodes, &plan->network_tree)
                                  : sparse_row(plan, &ranks, 0, ranks.count);
    plan->round = (mine.from - all.from) / plan->segment;
    plan->end_round = sparse_divide_up(mine.to - all.from, plan->segment);
}
