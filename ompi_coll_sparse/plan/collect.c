/* Parts of known sizes, moved up or down a tree. */
#include "plan/parts.h"

static struct sparse_span branch_bytes(const struct sparse_plan *plan,
                                       const struct sparse_parts *parts,
                                       const struct sparse_tree *tree,
                                       const struct sparse_branch *branch)
{
    return sparse_row(plan, parts, tree->origin + branch->first, branch->count);
}

struct sparse_span sparse_subtree(const struct sparse_plan *plan, const struct sparse_parts *parts,
                                  const struct sparse_tree *tree)
{
    return branch_bytes(plan, parts, tree, &tree->self);
}

static struct sparse_span own_bytes(const struct sparse_plan *plan,
                                    const struct sparse_transport *how)
{
    int me = how->team->me;
    int index = me < how->tree->origin ? me + how->team->size : me;
    return sparse_overlap(how->window, sparse_row(plan, how->parts, index, 1));
}

struct sparse_share sparse_share_of(struct sparse_plan *plan, const struct sparse_parts *parts,
                                    struct sparse_span window, struct sparse_ref place, bool *even)
{
    int *counts = sparse_take(plan, &plan->batch, 2 * sizeof(int) * parts->count);
    int *offsets = counts + parts->count;
    window = sparse_overlap(window, sparse_row(plan, parts, 0, parts->count));
    *even = !sparse_has_trait(plan->problem.collective, SPARSE_VARIES);
    for (int member = 0; member < parts->count; member++) {
        struct sparse_span part = sparse_overlap(window, sparse_row(plan, parts, member, 1));
        counts[member] = (int)sparse_length(part);
        offsets[member] = counts[member] ? (int)(part.from - window.from) : 0;
        *even = *even && counts[member] == counts[0];
    }
    return (struct sparse_share){sparse_plus(place, window.from), sparse_length(window), counts,
                                 offsets};
}

static void delegate(struct sparse_plan *plan, const struct sparse_transport *how, bool upwards)
{
    struct sparse_delegation call = {.collective = upwards ? SPARSE_GATHERV : SPARSE_SCATTERV,
                                     .root = how->root};
    struct sparse_span mine = own_bytes(plan, how);
    struct sparse_share own = {.at = sparse_plus(how->own, mine.from),
                               .bytes = sparse_length(mine)};
    struct sparse_ref place = how->place ? *how->place : how->own;
    struct sparse_share all = sparse_share_of(plan, how->parts, how->window, place, &call.even);
    if (!all.bytes)
        return;
    if (how->team->me != how->root)
        all.bytes = 0;
    else if (!upwards && sparse_same(how->own, place))
        own.at = sparse_scratch(plan, own.bytes); /* it is where it belongs, and may be read-only */
    call.input = upwards ? own : all;
    call.output = upwards ? all : own;
    sparse_delegate(plan, how->team, call);
}

/* Where this member keeps its subtree's bytes. A leaf needs no copy of its own. */
static struct sparse_ref place_for(struct sparse_plan *plan, const struct sparse_transport *how,
                                   struct sparse_span held)
{
    if (how->tree->parent >= 0 && sparse_length(own_bytes(plan, how)) == sparse_length(held))
        return how->own;
    return how->place ? *how->place
                      : sparse_minus(sparse_scratch(plan, sparse_length(held)), held.from);
}

static void collect_piece(struct sparse_plan *plan, const struct sparse_transport *how,
                          struct sparse_span held)
{
    const struct sparse_tree *tree = how->tree;
    struct sparse_ref place = place_for(plan, how, held);
    struct sparse_span mine = own_bytes(plan, how);
    sparse_copy(plan, sparse_plus(place, mine.from), sparse_plus(how->own, mine.from),
                sparse_length(mine));
    for (int i = tree->child_count; i-- > 0;) {
        struct sparse_span part =
            sparse_overlap(held, branch_bytes(plan, how->parts, tree, &tree->children[i]));
        if (sparse_length(part))
            sparse_receive(plan, how->team, tree->children[i].member, sparse_plus(place, part.from),
                           sparse_length(part));
    }
    sparse_arrive(plan);
    if (tree->parent >= 0)
        sparse_send(plan, how->team, tree->parent, sparse_plus(place, held.from),
                    sparse_length(held));
}

static void spread_piece(struct sparse_plan *plan, const struct sparse_transport *how,
                         struct sparse_span held)
{
    const struct sparse_tree *tree = how->tree;
    struct sparse_ref place = place_for(plan, how, held);
    struct sparse_span mine = own_bytes(plan, how);
    if (tree->parent >= 0)
        sparse_receive(plan, how->team, tree->parent, sparse_plus(place, held.from),
                       sparse_length(held));
    sparse_arrive(plan);
    for (int i = 0; i < tree->child_count; i++) {
        struct sparse_span part =
            sparse_overlap(held, branch_bytes(plan, how->parts, tree, &tree->children[i]));
        if (sparse_length(part))
            sparse_send(plan, how->team, tree->children[i].member, sparse_plus(place, part.from),
                        sparse_length(part));
    }
    sparse_copy(plan, sparse_plus(how->own, mine.from), sparse_plus(place, mine.from),
                sparse_length(mine));
}

static void transport(struct sparse_plan *plan, struct sparse_transport how, bool upwards)
{
    if (how.team->delegated) {
        delegate(plan, &how, upwards);
        return;
    }
    struct sparse_span all = how.window, subtree = sparse_subtree(plan, how.parts, how.tree);
    size_t piece = how.team->level == SPARSE_INTRA_NODE ? plan->piece : sparse_length(all);
    for (size_t i = 0; sparse_length(how.window = sparse_window(all, i, piece)); i++) {
        struct sparse_span held = sparse_overlap(how.window, subtree);
        if (sparse_length(held))
            (upwards ? collect_piece : spread_piece)(plan, &how, held);
    }
}

void sparse_collect(struct sparse_plan *plan, struct sparse_transport how)
{
    transport(plan, how, true);
}

void sparse_spread(struct sparse_plan *plan, struct sparse_transport how)
{
    transport(plan, how, false);
}
