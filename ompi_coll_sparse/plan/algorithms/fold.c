#include "plan/algorithms/fold.h"

#include <stdlib.h>

/* The operands `from` up to `to`, combined. It is the index-th in the message from a child, or in
 * what this member holds if `child` is -1. */
struct run {
    int from, to;
    int child, index;
};

struct sparse_fold {
    int operands;
    bool fixed;
    int count;
    struct run *runs; /* all that meet at this member, in order */
    int *counts;      /* how many come from each child */
};

struct operand {
    struct run run;
    struct sparse_ref at;
};

static bool can_join(const struct sparse_fold *fold, const struct run *left,
                     const struct run *right)
{
    if (!fold->fixed)
        return right->from == left->to;
    long long width = left->to - left->from, end = left->from + 2 * width;
    return (width & (width - 1)) == 0 && left->from % (2 * width) == 0 && right->from == left->to &&
           right->to == (end < fold->operands ? end : fold->operands);
}

static int by_first_operand(const void *a, const void *b)
{
    return ((const struct run *)a)->from - ((const struct run *)b)->from;
}

/* If operands may be regrouped, each member has one. Otherwise each rank has. */
static int list_operands(const struct sparse_team *team, int member, struct run *runs)
{
    const struct sparse_builder *builder = team->builder;
    const struct sparse_layout *layout = builder->problem->layout;
    if (sparse_may_regroup(builder->problem)) {
        *runs = (struct run){.from = member};
        return 1;
    }
    int peer = sparse_peer(team, member);
    bool is_node = team->level == SPARSE_INTER_NODE;
    int start = is_node ? sparse_node_start(layout, peer) : builder->node_start + peer;
    int count = is_node ? sparse_node_size(layout, peer) : 1;
    for (int i = 0; i < count; i++)
        runs[i] = (struct run){.from = sparse_layout_rank(layout, start + i)};
    return count;
}

/* Appends the runs that a subtree ends with, and returns their number. */
static int add_runs(const struct sparse_team *team, struct sparse_fold *fold,
                    struct sparse_branch branch, int child)
{
    struct run *runs = fold->runs + fold->count;
    int count = 0, joined = 0;
    for (int i = 0; i < branch.count; i++)
        count += list_operands(team, (branch.first + i) % team->size, runs + count);
    qsort(runs, count, sizeof *runs, by_first_operand);
    for (int i = 0; i < count; i++, joined++) {
        runs[joined] = (struct run){runs[i].from, runs[i].from + 1, child, 0};
        for (; joined > 0 && can_join(fold, &runs[joined - 1], &runs[joined]); joined--)
            runs[joined - 1].to = runs[joined].to;
        runs[joined].index = joined;
    }
    fold->count += joined;
    return joined;
}

/* Sorting all ranks of a subtree is too slow to do again for each segment. */
static const struct sparse_fold *prepare(const struct sparse_team *team,
                                         const struct sparse_tree *tree)
{
    struct sparse_builder *builder = team->builder;
    const struct sparse_layout *layout = builder->problem->layout;
    bool by_rank = !sparse_may_regroup(builder->problem);
    if (by_rank && *team->fold)
        return *team->fold;
    struct sparse_arena *arena = by_rank ? &builder->lasting : &builder->temporary;
    size_t most = tree->self.count;
    if (by_rank && team->level == SPARSE_INTER_NODE)
        most = sparse_min(most * layout->largest_node, layout->ranks);
    struct sparse_fold *fold = sparse_take(builder, arena, sizeof *fold);
    *fold =
        (struct sparse_fold){by_rank ? layout->ranks : team->size, builder->problem->fixed_order, 0,
                             sparse_take(builder, arena, most * sizeof *fold->runs),
                             sparse_take(builder, arena, tree->child_count * sizeof *fold->counts)};
    add_runs(team, fold, (struct sparse_branch){team->me, team->me, 1}, -1);
    for (int i = 0; i < tree->child_count; i++)
        fold->counts[i] = add_runs(team, fold, tree->children[i], i);
    qsort(fold->runs, fold->count, sizeof *fold->runs, by_first_operand);
    if (by_rank)
        *team->fold = fold;
    return fold;
}

/* Joins runs from left to right, and returns how many are left on the stack. */
static int join(const struct sparse_team *team, const struct sparse_fold *fold,
                struct operand *stack, const struct sparse_ref *result, size_t bytes)
{
    int depth = 0;
    for (int i = 0; i < fold->count; i++) {
        struct operand right = stack[i];
        while (depth > 0 && can_join(fold, &stack[depth - 1].run, &right.run)) {
            const struct operand *left = &stack[--depth];
            right.run.from = left->run.from;
            bool complete = right.run.to - right.run.from == fold->operands;
            struct sparse_ref target = complete && result ? *result
                                       : right.at.space >= SPARSE_BANK
                                           ? right.at
                                           : sparse_team_scratch(team, bytes);
            sparse_combine_into(team, target, left->at, right.at, bytes);
            right.at = target;
        }
        stack[depth++] = right;
    }
    return depth;
}

struct sparse_ref sparse_fold(const struct sparse_team *team, const struct sparse_tree *tree,
                              struct sparse_ref held, const struct sparse_ref *result, size_t bytes)
{
    const struct sparse_fold *fold = prepare(team, tree);
    struct sparse_ref *messages =
        sparse_temporary(team->builder, tree->child_count, sizeof *messages);
    struct operand *stack = sparse_temporary(team->builder, fold->count, sizeof *stack);
    for (int i = tree->child_count; i-- > 0;) {
        messages[i] = sparse_team_scratch(team, fold->counts[i] * bytes);
        sparse_receive(team, tree->children[i].member, sparse_store(messages[i]),
                       fold->counts[i] * bytes);
    }
    sparse_exchange(team);
    for (int i = 0; i < fold->count; i++) {
        struct run run = fold->runs[i];
        stack[i] = (struct operand){
            run, sparse_plus(run.child < 0 ? held : messages[run.child], run.index * bytes)};
    }
    int count = join(team, fold, stack, result, bytes);
    if (tree->child_count > 0) {
        held = count == 1 ? stack[0].at : sparse_team_scratch(team, count * bytes);
        for (int i = 0; i < count; i++)
            sparse_copy(team, sparse_plus(held, i * bytes), stack[i].at, bytes);
    }
    if (tree->parent >= 0)
        sparse_send(team, tree->parent, held, count * bytes);
    sparse_exchange(team);
    return held;
}

/* From the right, x0 op (x1 op (... op xn)): ops work in their right operand. */
void sparse_receive_in_order(const struct sparse_team *team, const int *members, int count,
                             struct sparse_ref own, struct sparse_ref result, size_t bytes)
{
    struct sparse_delivery onto = {SPARSE_FROM_LEFT, result, result};
    int next = count - 2;
    if (members[count - 1] == team->me)
        onto.other = own;
    else if (count > 1 && members[next] == team->me)
        sparse_receive(team, members[next-- + 1],
                       (struct sparse_delivery){SPARSE_FROM_RIGHT, result, own}, bytes);
    else
        sparse_receive(team, members[count - 1], sparse_store(result), bytes);
    for (; next >= 0; next--, onto.other = result) {
        if (members[next] == team->me)
            sparse_then_deliver(team, onto, own, bytes);
        else
            sparse_receive(team, members[next], onto, bytes);
    }
}
