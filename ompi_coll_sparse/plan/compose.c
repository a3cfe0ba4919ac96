#include "plan/compose.h"

/* Tuning constants, for rules that give no `segment` or `fanin`. */
enum { NODE_SEGMENT = 128 << 10, NETWORK_SEGMENT = 512 << 10, FANIN = 8 };
/* Delegated counts are ints. */
enum { LARGEST_ROUND = 1 << 30 };

size_t sparse_segment_for(const struct sparse_plan *plan, enum sparse_level level, size_t copies)
{
    const struct sparse_problem *problem = &plan->problem;
    size_t wanted = problem->choice[level].segment;
    if (problem->choice[SPARSE_GLOBAL].one_segment || (!wanted && problem->delegates))
        wanted = LARGEST_ROUND;
    else if (!wanted)
        wanted = level == SPARSE_INTRA_NODE ? NODE_SEGMENT : NETWORK_SEGMENT;
    size_t room = sparse_min(problem->max_scratch / SPARSE_BANKS, LARGEST_ROUND) / copies;
    return sparse_max(sparse_min(wanted, room) / problem->unit, 1) * problem->unit;
}

void sparse_set_rounds(struct sparse_plan *plan, size_t bytes, size_t copies)
{
    plan->piece = sparse_segment_for(plan, SPARSE_INTRA_NODE, copies);
    plan->segment =
        plan->network.size > 1 ? sparse_segment_for(plan, SPARSE_INTER_NODE, copies) : plan->piece;
    plan->end_round = plan->segments = sparse_max(sparse_divide_up(bytes, plan->segment), 1);
}

void sparse_set_lag(struct sparse_plan *plan)
{
    size_t depth = sparse_network_is_tree(plan) ? sparse_log2(plan->network.size) : 0;
    plan->lag = sparse_min(1 + depth, plan->segments - 1);
    plan->end_round += plan->lag;
}

int sparse_fanin(const struct sparse_plan *plan)
{
    int fanin = plan->problem.choice[SPARSE_INTRA_NODE].fanin;
    return fanin ? fanin : FANIN;
}

size_t sparse_network_fanin(const struct sparse_plan *plan)
{
    return plan->network.delegated ? 1 : sparse_tree_capacity(plan->shape, plan->network.size, 0);
}

bool sparse_network_is_tree(const struct sparse_plan *plan)
{
    enum sparse_algorithm algorithm = sparse_network_algorithm(plan);
    if (plan->network.size == 1)
        return true;
    if (plan->problem.collective == SPARSE_BARRIER)
        return algorithm != SPARSE_DOUBLING && algorithm != SPARSE_DELEGATE;
    return algorithm == SPARSE_TREE || algorithm == SPARSE_SHORTEST;
}

static enum sparse_shape network_shape(const struct sparse_plan *plan)
{
    switch (sparse_network_algorithm(plan)) {
    case SPARSE_SHORTEST:
        return SPARSE_SIGNED_SKIPS;
    case SPARSE_RING:
        return SPARSE_CHAIN;
    case SPARSE_DIRECT:
        return SPARSE_STAR;
    case SPARSE_DELEGATE:
        return SPARSE_FANNED;
    default:
        return plan->problem.overlay == SPARSE_RING_TREE ? SPARSE_FIXED_BINOMIAL : SPARSE_BINOMIAL;
    }
}

struct sparse_route sparse_network_route(const struct sparse_plan *plan)
{
    enum sparse_algorithm algorithm = sparse_network_algorithm(plan);
    if (algorithm == SPARSE_SHORTEST && plan->network.size <= SPARSE_COMPLETE_CIRCULANT)
        algorithm = SPARSE_DIRECT;
    return (struct sparse_route){algorithm == SPARSE_SHORTEST   ? SPARSE_BY_SKIPS
                                 : algorithm == SPARSE_DOUBLING ? SPARSE_BY_DOUBLING
                                 : algorithm == SPARSE_RING     ? SPARSE_BY_RING
                                 : algorithm == SPARSE_TREE     ? SPARSE_BY_TREE
                                                                : SPARSE_DIRECTLY,
                                 plan->network.size};
}

void sparse_plant(struct sparse_plan *plan, struct sparse_tree *tree,
                  const struct sparse_team *team, enum sparse_shape shape, int root)
{
    /* Another component relays by itself: to us, each member is the root's child. */
    int fanin = team->delegated ? team->size : sparse_fanin(plan);
    size_t room = sparse_tree_capacity(shape, team->size, fanin);
    tree->children = sparse_take(plan, &plan->lasting, room * sizeof *tree->children);
    sparse_tree_build(tree, shape, team->size, fanin, root, team->me);
}

void sparse_plant_trees(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    plan->shape = network_shape(plan);
    plan->hub = sparse_tree_hub(plan->shape, plan->network.size);
    if (sparse_has_trait(problem->collective, SPARSE_ROOTED)) {
        plan->hub = sparse_layout_node_at(problem->layout, problem->root);
        if (plan->hub == plan->node_index)
            plan->node_root = problem->root - plan->node_start;
    }
    /* Every rank learns its node's part in the tree, so that all can skip the same rounds. */
    struct sparse_team leaders = plan->network;
    leaders.me = plan->node_index;
    sparse_plant(plan, &plan->network_tree, &leaders, plan->shape, plan->hub);
    sparse_plant(plan, &plan->row_tree, &plan->node, SPARSE_FANNED, plan->node_root);

    size_t room = sparse_min(sparse_domain_tree_capacity(sparse_fanin(plan)), plan->node.size);
    plan->domain_tree.children =
        sparse_take(plan, &plan->lasting, room * sizeof(struct sparse_branch));
    sparse_domain_tree(&plan->domain_tree, problem->places, plan->node.size, sparse_fanin(plan),
                       plan->node_root, plan->node.me);
}
