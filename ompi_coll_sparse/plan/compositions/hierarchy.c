#include "plan/compositions/hierarchy.h"

#include "plan/algorithms/tree.h"
#include "plan/teams/transports.h"

/* Lists the node's ranks domain by domain, where the domains matter and the order does not. */
static void follow_domains(struct sparse_team *node)
{
    const struct sparse_problem *problem = node->builder->problem;
    const struct sparse_place *places = problem->places;
    if (!places || sparse_same_domains(places, places + node->size - 1) ||
        sparse_is_delegated(node))
        return;
    int *members = sparse_keep(node->builder, node->size, sizeof *members);
    for (int member = 0; member < node->size; member++) {
        members[member] = places[member].member;
        if (members[member] != member && sparse_keeps_order(problem))
            return;
    }
    node->members = members;
    node->places = places;
    node->me = sparse_member(node, node->builder->me);
}

static struct sparse_team node_team(struct sparse_hierarchy *h, struct sparse_demand demand)
{
    const struct sparse_choice *choice = &h->problem->choice[SPARSE_INTRA_NODE];
    const struct sparse_algorithm_code *code =
        sparse_code_of(choice->algorithm == SPARSE_DELEGATE ? SPARSE_DELEGATE : choice->pattern);
    struct sparse_team node = {.builder = h->builder,
                               .transport = &sparse_within_node,
                               .queue = &h->queues[0],
                               .level = SPARSE_INTRA_NODE,
                               .size = h->builder->node_size,
                               .me = h->builder->me,
                               .holder = h->builder->me,
                               .holds = true,
                               .pipelined = h->problem->layout->nodes == 1,
                               .algorithm = code,
                               .radix = code->widest ? sparse_larger(h->builder->node_size, 2) : 2,
                               .fanin = choice->fanin ? choice->fanin : SPARSE_FANIN,
                               .unit = demand.unit,
                               .piece = sparse_node_piece(h->problem, demand.unit),
                               .message = SIZE_MAX,
                               .stripe = SIZE_MAX,
                               .rails = 1,
                               .fold = &h->folds[0]};
    if (demand.stage != SPARSE_ALLTOALL)
        follow_domains(&node);
    return node;
}

static struct sparse_team nodes_team(struct sparse_hierarchy *h, const struct sparse_tuning *tuning)
{
    struct sparse_team nodes = {.builder = h->builder,
                                .transport = &sparse_between_nodes,
                                .queue = &h->queues[1],
                                .level = SPARSE_INTER_NODE,
                                .size = h->problem->layout->nodes,
                                .me = h->builder->node,
                                .pipelined = true,
                                .algorithm = sparse_code_of(tuning->between.algorithm),
                                .radix = sparse_larger(tuning->between.radix, 2),
                                .unit = h->node.unit,
                                .piece = SIZE_MAX,
                                .message = tuning->between.message,
                                .stripe = tuning->stripe,
                                .rails = tuning->between.rails,
                                .fold = &h->folds[1]};
    return sparse_held_by(&nodes, 0);
}

struct sparse_hierarchy *sparse_hierarchy(struct sparse_builder *builder,
                                          struct sparse_demand demand)
{
    struct sparse_hierarchy *h = sparse_keep(builder, 1, sizeof *h);
    struct sparse_tuning tuning = sparse_tune(builder->problem, &builder->links, demand);
    h->builder = builder;
    h->problem = builder->problem;
    h->schedule = tuning.schedule;
    /* Another component chooses its own memory. */
    h->fits = tuning.fits || h->problem->delegates;
    h->node = node_team(h, demand);
    h->nodes = nodes_team(h, &tuning);
    h->leader = sparse_member(&h->node, 0);
    sparse_set_root(h, h->problem->root);
    builder->plan->between = tuning.between;
    return h;
}

void sparse_hierarchy_resume(struct sparse_hierarchy *h)
{
    h->queues[0] = h->queues[1] = (struct sparse_queue){0};
}

void sparse_set_root(struct sparse_hierarchy *h, int position)
{
    h->root_node = sparse_layout_node_at(h->problem->layout, position);
    h->root = h->root_node == h->builder->node ? position - h->builder->node_start : -1;
}

struct sparse_demand sparse_reduction_demand(const struct sparse_problem *problem,
                                             enum sparse_collective stage, size_t bytes,
                                             size_t parts)
{
    const struct sparse_layout *layout = problem->layout;
    /* In order, operands land before they are combined, and are packed again if they cannot be. */
    size_t operands = !sparse_keeps_order(problem)        ? 0
                      : sparse_layout_consecutive(layout) ? layout->largest_node
                                                          : layout->ranks;
    size_t copies =
        (parts > 1 && layout->nodes > 1 ? 2 : 4) + (sparse_may_regroup(problem) ? 2 : 5) * operands;
    return (struct sparse_demand){stage, bytes, problem->unit, .node_copies = copies * parts};
}

bool sparse_node_is_flat(const struct sparse_hierarchy *h)
{
    const struct sparse_team *node = &h->node;
    if (sparse_is_delegated(&h->nodes))
        return false;
    return node->size == 1 || node->algorithm->replicates ||
           (node->algorithm == &sparse_tree_algorithm && !node->places &&
            node->size <= sparse_smaller(node->fanin, SPARSE_FANIN) &&
            !h->problem->choice[SPARSE_INTRA_NODE].segment);
}

int sparse_rooted_holder(const struct sparse_hierarchy *h)
{
    if (h->root >= 0)
        return h->root;
    if (h->node.places || sparse_is_delegated(&h->nodes))
        return 0;
    int parent = sparse_tree_of(&h->nodes, h->root_node).parent;
    return sparse_carrier(&h->builder->links, h->nodes.me, parent, 0);
}
