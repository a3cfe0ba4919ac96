/* Every shape is a way to split a row of members around its head. A member finds its place by
 * splitting from the root downwards. Until the end, members are counted from an origin that keeps
 * the whole row in one piece. */
#include "topology/tree.h"

#include "topology/digits.h"

#include <stdbool.h>

static void add_child(struct sparse_tree *tree, int member, int first, int end)
{
    tree->children[tree->child_count++] = (struct sparse_branch){member, first, end - first};
}

static void split_by_digits(struct sparse_tree *tree, int size, int radix)
{
    int head = tree->self.member;
    int below = head - tree->self.first, above = tree->self.count - 1 - below;
    for (int index = sparse_digit_count(size, radix); index-- > 0;) {
        struct sparse_digit digit = sparse_digit(size, radix, index);
        for (int at = digit.stride; at <= above || at <= below; at += digit.stride) {
            if (at <= above)
                add_child(tree, head + at, head + at - digit.below,
                          head + sparse_smaller(above, at + digit.above) + 1);
            if (at <= below)
                add_child(tree, head - at, head - sparse_smaller(below, at + digit.below),
                          head - at + digit.above + 1);
        }
        above = sparse_smaller(above, digit.above);
        below = sparse_smaller(below, digit.below);
    }
}

/* How many members stand before the root of a k-nomial tree. Taking half of each digit of
 * size - 1 leaves no member whose parent is outside the row. */
static int before_knomial_root(int size, int radix)
{
    int before = 0;
    for (long long stride = 1; stride < size; stride *= radix)
        before += (int)((size - 1) / stride % radix / 2 * stride);
    return before;
}

/* The member behind `count` domains from `first`. Below the last level, each is one member. */
static int past_domains(const struct sparse_place *places, int level, int first, int end, int count)
{
    if (level == SPARSE_DOMAIN_LEVELS)
        return first + count;
    for (; first < end && count > 0; count--)
        for (int domain = places[first].domain[level];
             first < end && places[first].domain[level] == domain;)
            first++;
    return first;
}

static int count_domains(const struct sparse_place *places, int level, int first, int end)
{
    int count = 0;
    for (; first < end; count++)
        first = past_domains(places, level, first, end, 1);
    return count;
}

static void add_rows(struct sparse_tree *tree, const struct sparse_place *places, int level,
                     int first, int end, int rows)
{
    int domains = count_domains(places, level, first, end);
    for (int row = 0; row < rows; row++) {
        int count =
            sparse_share_start(domains, rows, row + 1) - sparse_share_start(domains, rows, row);
        int next = past_domains(places, level, first, end, count);
        add_child(tree, first, first, next);
        first = next;
    }
}

/* At each level the head keeps its own domain, and hands the others to its children. */
static void split_by_domains(struct sparse_tree *tree, const struct sparse_place *places, int fanin)
{
    int head = tree->self.member, first = tree->self.first, end = first + tree->self.count;
    for (int level = places ? 0 : SPARSE_DOMAIN_LEVELS; level <= SPARSE_DOMAIN_LEVELS; level++) {
        int own = head, own_end = past_domains(places, level, head, end, 1);
        while (level < SPARSE_DOMAIN_LEVELS && own > first &&
               places[own - 1].domain[level] == places[head].domain[level])
            own--;
        int before = count_domains(places, level, first, own);
        int after = count_domains(places, level, own_end, end);
        int rows = sparse_smaller(fanin, before + after);
        int rows_before = before ? sparse_larger(rows * before / (before + after), 1) : 0;
        add_rows(tree, places, level, own_end, end,
                 sparse_smaller(after, sparse_larger(rows - rows_before, 1)));
        add_rows(tree, places, level, first, own, rows_before);
        first = own;
        end = own_end;
    }
}

static bool holds(const struct sparse_branch *branch, int member)
{
    return member >= branch->first && member < branch->first + branch->count;
}

static void descend(struct sparse_tree *tree, struct sparse_shape shape, int size, int me)
{
    for (;;) {
        const struct sparse_branch *child = tree->children;
        tree->child_count = 0;
        if (shape.kind == SPARSE_FANNED)
            split_by_domains(tree, shape.places, shape.radix);
        else
            split_by_digits(tree, size, shape.radix);
        if (tree->self.member == me)
            return;
        while (!holds(child, me))
            child++;
        tree->parent = tree->self.member;
        tree->self = *child;
    }
}

static struct sparse_branch all_but(const struct sparse_branch *branch, int member, int size)
{
    return (struct sparse_branch){member, (branch->first + branch->count) % size,
                                  size - branch->count};
}

/* Turns round the edges between member 0 and the root. */
static void hang_from(struct sparse_tree *tree, int size, int root)
{
    if (!holds(&tree->self, root))
        return;
    struct sparse_branch above = all_but(&tree->self, tree->parent, size);
    int kept = 0;
    tree->parent = -1;
    tree->self = (struct sparse_branch){tree->self.member, 0, size};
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

static void shift(struct sparse_branch *branch, int origin, int size)
{
    branch->member = sparse_around(branch->member, origin, size);
    branch->first = sparse_around(branch->first, origin, size);
}

static void build_chain(struct sparse_tree *tree, int size, int me)
{
    tree->parent = me - 1;
    tree->self = (struct sparse_branch){me, me, size - me};
    tree->child_count = 0;
    if (me + 1 < size)
        add_child(tree, me + 1, me + 1, size);
}

void sparse_tree_build(struct sparse_tree *tree, struct sparse_shape shape, int size, int root,
                       int me)
{
    if (shape.kind == SPARSE_STAR)
        shape = (struct sparse_shape){SPARSE_FANNED, size, NULL};
    if (shape.kind == SPARSE_FIXED_BINOMIAL)
        shape.radix = 2;
    int head = shape.kind == SPARSE_KNOMIAL ? before_knomial_root(size, shape.radix)
               : shape.kind == SPARSE_FANNED && shape.places ? root
                                                             : 0;
    int origin = shape.kind == SPARSE_FIXED_BINOMIAL ? 0 : sparse_around(root, -head, size);
    tree->parent = -1;
    tree->self = (struct sparse_branch){head, 0, size};
    if (shape.kind == SPARSE_CHAIN)
        build_chain(tree, size, sparse_around(me, -origin, size));
    else
        descend(tree, shape, size, sparse_around(me, -origin, size));

    shift(&tree->self, origin, size);
    if (tree->parent >= 0)
        tree->parent = sparse_around(tree->parent, origin, size);
    for (int i = 0; i < tree->child_count; i++)
        shift(&tree->children[i], origin, size);
    if (shape.kind == SPARSE_FIXED_BINOMIAL)
        hang_from(tree, size, root);
}
