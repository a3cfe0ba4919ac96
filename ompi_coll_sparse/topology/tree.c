/* Every shape is a way to split a row of members around its head. A member finds its place by
 * splitting from the root downwards. Until the end, members are counted from the origin. */
#include "topology/tree.h"

#include <stdlib.h>

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* Adds the members at distances `near` to `far` on one side of the head, under the one at `at`. */
static void add_child(struct sparse_tree *tree, int side, int at, int near, int far)
{
    int head = tree->self.member;
    tree->children[tree->child_count++] = (struct sparse_branch){
        head + side * at, side > 0 ? head + near : head - far, far - near + 1};
}

static void split_side(struct sparse_tree *tree, enum sparse_shape shape, int fanin, int side,
                       int reach)
{
    if (shape == SPARSE_BINOMIAL || shape == SPARSE_FIXED_BINOMIAL) {
        for (int skip = (1 << sparse_log2(reach + 1)) / 2; skip > 0; skip /= 2)
            add_child(tree, side, skip, skip, smaller(2 * skip - 1, reach));
    } else if (shape == SPARSE_SIGNED_SKIPS) {
        for (int skip = (1 << sparse_log2(reach + 1)) / 2; skip > 0; skip /= 2) {
            add_child(tree, side, skip, sparse_below_skip(skip) + 1, reach);
            reach = sparse_below_skip(skip);
        }
    } else {
        int rows = smaller(shape == SPARSE_CHAIN ? 1 : shape == SPARSE_STAR ? reach : fanin, reach);
        for (int row = rows; row-- > 0;) {
            int near = (int)((long long)reach * row / rows) + 1;
            add_child(tree, side, near, near, (int)((long long)reach * (row + 1) / rows));
        }
    }
}

static bool holds(const struct sparse_branch *branch, int member)
{
    return member >= branch->first && member < branch->first + branch->count;
}

static void descend(struct sparse_tree *tree, enum sparse_shape shape, int fanin, int me)
{
    for (;;) {
        const struct sparse_branch *self = &tree->self, *child = tree->children;
        tree->child_count = 0;
        split_side(tree, shape, fanin, 1, self->first + self->count - 1 - self->member);
        split_side(tree, shape, fanin, -1, self->member - self->first);
        if (self->member == me)
            return;
        while (!holds(child, me))
            child++;
        tree->parent = self->member;
        tree->self = *child;
    }
}

static struct sparse_branch all_but(const struct sparse_branch *branch, int member, int size)
{
    return (struct sparse_branch){member, branch->first + branch->count, size - branch->count};
}

/* Turns round the edges between member 0 and the root, and counts rows from the root. */
static void hang_from(struct sparse_tree *tree, int size, int root)
{
    if (holds(&tree->self, root)) {
        struct sparse_branch above = all_but(&tree->self, tree->parent, size);
        int kept = 0;
        tree->parent = -1;
        tree->self = (struct sparse_branch){tree->self.member, root, size};
        for (int i = 0; i < tree->child_count; i++) {
            if (holds(&tree->children[i], root)) {
                tree->parent = tree->children[i].member;
                tree->self = all_but(&tree->children[i], tree->self.member, size);
            } else {
                tree->children[kept++] = tree->children[i];
            }
        }
        if (above.count)
            tree->children[kept++] = above;
        tree->child_count = kept;
    }
    tree->origin = root;
    tree->self.first = sparse_around(tree->self.first, -root, size);
    for (int i = 0; i < tree->child_count; i++)
        tree->children[i].first = sparse_around(tree->children[i].first, -root, size);
}

int sparse_tree_capacity(enum sparse_shape shape, int size, int fanin)
{
    return shape == SPARSE_STAR     ? size
           : shape == SPARSE_CHAIN  ? 1
           : shape == SPARSE_FANNED ? smaller(2 * fanin, size)
                                    : smaller(2 * sparse_log2(size) + 1, size);
}

void sparse_tree_build(struct sparse_tree *tree, enum sparse_shape shape, int size, int fanin,
                       int root, int me)
{
    int head = shape == SPARSE_FANNED ? root : sparse_tree_hub(shape, size);
    int origin = shape == SPARSE_FIXED_BINOMIAL ? 0 : sparse_around(root, -head, size);
    tree->origin = origin;
    tree->parent = -1;
    tree->self = (struct sparse_branch){head, 0, size};
    descend(tree, shape, fanin, sparse_around(me, -origin, size));

    tree->self.member = me;
    if (tree->parent >= 0)
        tree->parent = sparse_around(tree->parent, origin, size);
    for (int i = 0; i < tree->child_count; i++)
        tree->children[i].member = sparse_around(tree->children[i].member, origin, size);
    if (shape == SPARSE_FIXED_BINOMIAL)
        hang_from(tree, size, root);
}
