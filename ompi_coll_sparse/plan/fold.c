#include "plan/fold.h"

#include <stdlib.h>

/* A subtree of the fixed tree: leaves `from` up to `to`. It is the index-th in the message from a
 * child, or in what this member holds if `child` is -1. */
struct subtree {
    int from, to;
    int child, index;
};

struct sparse_fold {
    const struct sparse_team *team;
    const struct sparse_tree *tree;
    int leaves;
    bool fixed;
    int count;
    struct subtree *subtrees; /* all that meet at this member, in order */
    int *counts;              /* how many come from each child */
    struct sparse_ref *messages;
    struct operand {
        struct subtree subtree;
        struct sparse_ref at;
    } * stack;
};

static bool siblings(const struct sparse_fold *fold, const struct subtree *left,
                     const struct subtree *right)
{
    if (!fold->fixed)
        return right->from == left->to;
    long long width = left->to - left->from, end = left->from + 2 * width;
    return (width & (width - 1)) == 0 && left->from % (2 * width) == 0 && right->from == left->to &&
           right->to == (end < fold->leaves ? end : fold->leaves);
}

static int by_first_leaf(const void *a, const void *b)
{
    return ((const struct subtree *)a)->from - ((const struct subtree *)b)->from;
}

/* Appends the whole subtrees that a row of members holds, and returns their number. */
static int add_row(struct sparse_plan *plan, struct sparse_fold *fold, bool by_member, int first,
                   int members, int child)
{
    const struct sparse_layout *layout = plan->problem.layout;
    struct subtree *row = fold->subtrees + fold->count;
    int count = 0, whole = 0;
    for (int i = 0; i < members; i++) {
        int member = (first + i) % fold->team->size;
        bool is_node = !by_member && fold->team->level == SPARSE_INTER_NODE;
        int start = is_node ? sparse_node_start(layout, member) : plan->node_start + member;
        for (int k = 0; k < (is_node ? sparse_node_size(layout, member) : 1); k++) {
            int leaf = by_member ? member : sparse_layout_rank(layout, start + k);
            row[count++] = (struct subtree){leaf, leaf + 1, child, 0};
        }
    }
    qsort(row, count, sizeof *row, by_first_leaf);
    for (int i = 0; i < count; i++) {
        row[whole] = row[i];
        while (whole > 0 && siblings(fold, &row[whole - 1], &row[whole])) {
            row[whole - 1].to = row[whole].to;
            whole--;
        }
        row[whole].index = whole;
        whole++;
    }
    fold->count += whole;
    return whole;
}

struct sparse_fold *sparse_fold_prepare(struct sparse_plan *plan, const struct sparse_team *team,
                                        const struct sparse_tree *tree, bool by_member)
{
    const struct sparse_layout *layout = plan->problem.layout;
    size_t most = tree->self.count;
    if (!by_member && team->level == SPARSE_INTER_NODE)
        most = sparse_min(most * layout->largest_node, layout->ranks);
    struct sparse_fold *fold = sparse_keep(plan, sizeof *fold);
    fold->team = team;
    fold->fixed = plan->problem.fixed_order;
    fold->tree = tree;
    fold->leaves = by_member ? team->size : layout->ranks;
    fold->subtrees = sparse_take(plan, &plan->lasting, most * sizeof *fold->subtrees);
    fold->counts = sparse_keep(plan, tree->child_count * sizeof *fold->counts);
    fold->messages = sparse_keep(plan, tree->child_count * sizeof *fold->messages);

    add_row(plan, fold, by_member, team->me, 1, -1);
    for (int i = 0; i < tree->child_count; i++)
        fold->counts[i] = add_row(plan, fold, by_member, tree->origin + tree->children[i].first,
                                  tree->children[i].count, i);
    qsort(fold->subtrees, fold->count, sizeof *fold->subtrees, by_first_leaf);
    fold->stack = sparse_keep(plan, fold->count * sizeof *fold->stack);
    return fold;
}

/* Merges siblings from left to right, and returns how many subtrees are left on the stack. */
static int merge(struct sparse_plan *plan, const struct sparse_fold *fold, struct sparse_ref held,
                 const struct sparse_ref *result, size_t bytes)
{
    int depth = 0;
    for (int i = 0; i < fold->count; i++) {
        struct subtree subtree = fold->subtrees[i];
        struct sparse_ref base = subtree.child < 0 ? held : fold->messages[subtree.child];
        struct operand right = {subtree, sparse_plus(base, subtree.index * bytes)};
        while (depth > 0 && siblings(fold, &fold->stack[depth - 1].subtree, &right.subtree)) {
            const struct operand *left = &fold->stack[--depth];
            right.subtree.from = left->subtree.from;
            bool complete = right.subtree.to - right.subtree.from == fold->leaves;
            struct sparse_ref target = complete && result ? *result
                                       : right.at.space >= SPARSE_BANK
                                           ? right.at
                                           : sparse_scratch(plan, bytes);
            sparse_reduce(plan, target, left->at, right.at, bytes);
            right.at = target;
        }
        fold->stack[depth++] = right;
    }
    return depth;
}

struct sparse_ref sparse_fold_run(struct sparse_plan *plan, const struct sparse_fold *fold,
                                  struct sparse_ref held, const struct sparse_ref *result,
                                  size_t bytes)
{
    const struct sparse_tree *tree = fold->tree;
    for (int i = tree->child_count; i-- > 0;) {
        fold->messages[i] = sparse_scratch(plan, fold->counts[i] * bytes);
        sparse_receive(plan, fold->team, tree->children[i].member, fold->messages[i],
                       fold->counts[i] * bytes);
    }
    sparse_arrive(plan);
    int count = merge(plan, fold, held, result, bytes);
    if (tree->child_count > 0) {
        held = count == 1 ? fold->stack[0].at : sparse_scratch(plan, count * bytes);
        for (int i = 0; i < count; i++)
            sparse_copy(plan, sparse_plus(held, i * bytes), fold->stack[i].at, bytes);
    }
    if (tree->parent >= 0)
        sparse_send(plan, fold->team, tree->parent, held, count * bytes);
    return held;
}
