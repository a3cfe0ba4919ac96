/* Reduction to one rank: its stages, and the collective. */
#include "plan/fold.h"
#include "plan/stages.h"

static struct sparse_ref or_scratch(struct sparse_plan *plan, const struct sparse_ref *result,
                                    size_t bytes)
{
    return result ? *result : sparse_scratch(plan, bytes);
}

static void up_tree(struct sparse_plan *plan, const struct sparse_team *team,
                    const struct sparse_tree *tree, struct sparse_ref operand,
                    struct sparse_ref result, size_t bytes)
{
    for (int i = tree->child_count; i-- > 0; operand = result)
        sparse_receive_reduce(plan, team, tree->children[i].member, result, operand, false, bytes);
    sparse_arrive(plan);
    if (tree->parent >= 0)
        sparse_send(plan, team, tree->parent, operand, bytes);
}

void sparse_reduce_all(struct sparse_plan *plan, const struct sparse_team *team,
                       struct sparse_ref own, struct sparse_ref result, size_t bytes, bool in_order)
{
    int last = team->size - 1;
    if (!in_order || team->me == last) {
        for (int step = 1; step <= last; step++, own = result)
            sparse_receive_reduce(plan, team, sparse_around(team->me, -step, team->size), result,
                                  own, false, bytes);
        sparse_arrive(plan);
        return;
    }
    /* From the right: x0 op (x1 op (... op xn)). */
    struct sparse_ref right = sparse_same(own, result) ? sparse_scratch(plan, bytes) : result;
    if (team->me == last - 1) {
        sparse_receive_reduce(plan, team, last, result, own, true, bytes);
    } else {
        sparse_receive(plan, team, last, right, bytes);
        for (int member = last - 1; member > team->me; member--)
            sparse_receive_reduce(plan, team, member, right, right, false, bytes);
        sparse_arrive(plan);
        sparse_reduce(plan, result, own, right, bytes);
    }
    for (int member = team->me; member-- > 0;)
        sparse_receive_reduce(plan, team, member, result, result, false, bytes);
    sparse_arrive(plan);
}

/* Every rank reduces a slice, and hands it to the top. */
static void by_slices(struct sparse_plan *plan, struct sparse_ref operand,
                      const struct sparse_ref *result, size_t bytes)
{
    const struct sparse_team *node = &plan->node;
    struct sparse_parts parts = sparse_even_parts(node, bytes);
    struct sparse_span mine = sparse_part(plan, &parts, node->me);
    struct sparse_ref place =
        result ? *result : sparse_minus(sparse_scratch(plan, sparse_length(mine)), mine.from);
    sparse_reduce_parts(plan, node, SPARSE_DIRECT, &parts, operand, place);
    if (node->me != plan->node_root && sparse_length(mine))
        sparse_send(plan, node, plan->node_root, sparse_plus(place, mine.from),
                    sparse_length(mine));
    for (int member = 0; node->me == plan->node_root && member < node->size; member++) {
        struct sparse_span slice = sparse_part(plan, &parts, member);
        if (member != node->me && sparse_length(slice))
            sparse_receive(plan, node, member, sparse_plus(place, slice.from),
                           sparse_length(slice));
    }
    sparse_arrive(plan);
}

static struct sparse_ref delegate(struct sparse_plan *plan, const struct sparse_team *team,
                                  int root, struct sparse_ref operand,
                                  const struct sparse_ref *result, size_t bytes)
{
    struct sparse_delegation call = {
        .collective = SPARSE_REDUCE, .root = root, .input = {.at = operand, .bytes = bytes}};
    if (team->me == root)
        call.output = (struct sparse_share){.at = or_scratch(plan, result, bytes), .bytes = bytes};
    sparse_delegate(plan, team, call);
    return call.output.at;
}

struct sparse_ref sparse_node_reduce(struct sparse_plan *plan, struct sparse_ref operand,
                                     const struct sparse_ref *result, size_t bytes)
{
    if (plan->node.size == 1)
        return operand;
    if (plan->node.delegated)
        return delegate(plan, &plan->node, plan->node_root, operand, result, bytes);
    if (plan->node_fold)
        return sparse_fold_run(plan, plan->node_fold, operand, result, bytes);

    bool sliced = sparse_node_pattern(plan) == SPARSE_PATTERN_SLICES;
    bool holds = sliced ? plan->node.me == plan->node_root : plan->domain_tree.child_count > 0;
    struct sparse_ref place = holds ? or_scratch(plan, result, bytes) : operand;
    size_t done = 0;
    do {
        size_t piece = sparse_min(plan->piece, bytes - done);
        struct sparse_ref from = sparse_plus(operand, done), to = sparse_plus(place, done);
        if (sliced)
            by_slices(plan, from, holds ? &to : NULL, piece);
        else
            up_tree(plan, &plan->node, &plan->domain_tree, from, to, piece);
        done += piece;
    } while (done < bytes);
    return place;
}

static void reduce_scatter_and_gather(struct sparse_plan *plan, struct sparse_ref operand,
                                      struct sparse_ref result, size_t bytes)
{
    struct sparse_team team = sparse_team_from_hub(plan);
    struct sparse_tree tree = sparse_tree_from_hub(plan);
    struct sparse_parts parts = sparse_even_parts(&team, bytes);
    sparse_reduce_parts(plan, &team, SPARSE_HALVING, &parts, operand, result);
    sparse_collect(plan,
                   (struct sparse_transport){&team, &tree, &parts, 0, {0, bytes}, result, &result});
}

struct sparse_ref sparse_network_reduce(struct sparse_plan *plan, struct sparse_ref operand,
                                        const struct sparse_ref *result, size_t bytes)
{
    if (!sparse_is_leader(plan) || plan->network.size == 1)
        return operand;
    if (plan->network.delegated)
        return delegate(plan, &plan->network, plan->hub, operand, result, bytes);
    if (plan->network_fold)
        return sparse_fold_run(plan, plan->network_fold, operand, result, bytes);

    bool halving = sparse_network_algorithm(plan) == SPARSE_HALVING;
    struct sparse_ref place = operand;
    if ((halving || plan->network_tree.child_count > 0) && (result || operand.space < SPARSE_BANK))
        place = or_scratch(plan, result, bytes);
    if (halving)
        reduce_scatter_and_gather(plan, operand, place, bytes);
    else
        up_tree(plan, &plan->network, &plan->network_tree, operand, place, bytes);
    return place;
}

struct sparse_ref sparse_reduce_to_hub(struct sparse_plan *plan, struct sparse_ref operand,
                                       const struct sparse_ref *result, size_t bytes)
{
    return sparse_network_reduce(plan, sparse_node_reduce(plan, operand, result, bytes), result,
                                 bytes);
}

static bool keeps_order(const struct sparse_plan *plan)
{
    return !plan->problem.commutative || plan->problem.fixed_order;
}

bool sparse_is_ordered(const struct sparse_plan *plan)
{
    /* The other patterns go in rank order by themselves, and are chosen only where that will do. */
    bool by_tree = plan->network.size > 1 || sparse_node_pattern(plan) == SPARSE_PATTERN_TREE;
    return keeps_order(plan) && by_tree && !plan->problem.delegates;
}

size_t sparse_prepare_reduction(struct sparse_plan *plan)
{
    const struct sparse_layout *layout = plan->problem.layout;
    size_t children = sparse_network_fanin(plan);
    bool by_member = keeps_order(plan) && plan->problem.delegates;
    if (!by_member && !sparse_is_ordered(plan))
        return 5 + children;

    /* The operands of a node must meet before they meet those of other nodes. */
    if (plan->network.size > 1)
        plan->node_root = 0;
    struct sparse_tree *tree = sparse_keep(plan, sizeof *tree);
    tree->children = sparse_keep(plan, sizeof *tree->children * 2 * SPARSE_FOLD_FANIN);
    sparse_tree_build(tree, SPARSE_FANNED, plan->node.size,
                      (int)sparse_min(sparse_fanin(plan), SPARSE_FOLD_FANIN), plan->node_root,
                      plan->node.me);
    plan->node_fold = sparse_fold_prepare(plan, &plan->node, tree, by_member);
    if (sparse_is_leader(plan))
        plan->network_fold =
            sparse_fold_prepare(plan, &plan->network, &plan->network_tree, by_member);

    size_t subtrees = layout->ranks;
    if (sparse_layout_consecutive(layout))
        subtrees =
            sparse_min(subtrees, (2 * SPARSE_FOLD_FANIN + children) * 2 *
                                     (plan->problem.fixed_order ? sparse_log2(layout->ranks) : 1));
    return 5 + 4 * subtrees;
}

static bool reduce_round(struct sparse_plan *plan)
{
    struct sparse_span segment = sparse_segment(plan, plan->round);
    size_t bytes = sparse_length(segment);
    struct sparse_ref operand = sparse_operand(plan, segment.from);
    struct sparse_ref output = sparse_ref(SPARSE_OUTPUT, segment.from);
    const struct sparse_ref *result = sparse_is_root(plan) ? &output : NULL;
    if (plan->node_root != 0) {
        /* The root's leader brings in the other nodes along with its own operand. */
        sparse_node_reduce(plan, sparse_network_reduce(plan, operand, NULL, bytes), result, bytes);
        return true;
    }
    struct sparse_ref total = sparse_reduce_to_hub(plan, operand, result, bytes);
    int root = plan->problem.root - plan->node_start;
    if (plan->hub != plan->node_index || root == 0)
        return true;
    if (sparse_is_leader(plan))
        sparse_send(plan, &plan->node, root, total, bytes);
    else if (sparse_is_root(plan))
        sparse_receive(plan, &plan->node, 0, output, bytes);
    return true;
}

void sparse_plan_reduce(struct sparse_plan *plan)
{
    sparse_plant_trees(plan);
    sparse_set_rounds(plan, plan->problem.bytes, sparse_prepare_reduction(plan));
    plan->plan_round = reduce_round;
}
