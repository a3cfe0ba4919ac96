#include "rules/applies.h"

const char sparse_blocking_only[] = "only a blocking call can wait for sub-communicators";

static bool is_scan(const struct sparse_conditions *call)
{
    return call->collective == SPARSE_SCAN || call->collective == SPARSE_EXSCAN;
}

/* Why operands may not be combined node by node, or NULL if they may. */
static const char *against_regrouping(const struct sparse_conditions *call)
{
    if (call->fixed_order)
        return "reproducible results need the fixed order";
    if (!call->consecutive && (!call->commutative || is_scan(call)))
        return "rank order matters here, and the ranks of a node are not consecutive";
    return NULL;
}

static const char *against_component(const struct sparse_conditions *call, enum sparse_level level,
                                     int size)
{
    if (level != SPARSE_GLOBAL && !call->blocking)
        return sparse_blocking_only;
    if (size == 1)
        return NULL;
    if (sparse_has_trait(call->collective, SPARSE_NEIGHBORS) && !sparse_spans_call(call, level))
        return "a neighbour collective can go to another component only as a whole";
    if (against_regrouping(call) && (call->fixed_order || !sparse_spans_call(call, level)))
        return against_regrouping(call);
    return NULL;
}

static const char *against_reordering(const struct sparse_conditions *call,
                                      enum sparse_algorithm algorithm)
{
    if (!(sparse_algorithms[algorithm].reorders & SPARSE_BIT(call->collective)))
        return NULL;
    if (is_scan(call) || call->fixed_order)
        return against_regrouping(call);
    return call->commutative ? NULL : "the op does not commute";
}

/* Only the tree can carry operands that may not be combined yet. Two can be combined in one way
 * only. */
static const char *against_pattern(const struct sparse_conditions *call,
                                   enum sparse_algorithm pattern)
{
    if (pattern != SPARSE_TREE && call->ranks > 2 && against_regrouping(call))
        return against_regrouping(call);
    return against_reordering(call, pattern);
}

const char *sparse_why_not_between_nodes(enum sparse_algorithm algorithm,
                                         const struct sparse_conditions *call)
{
    unsigned needs = sparse_algorithms[algorithm].needs;
    if (call->nodes == 1)
        return NULL;
    if ((needs & SPARSE_NEEDS_ALL_PAIRS) && !call->all_pairs)
        return "it needs coll_sparse_overlay=mesh, or spread with a link for every pair of nodes";
    if ((needs & SPARSE_NEEDS_SKIPS) && !call->skips)
        return "it needs the spread, the circulant or the mesh overlay";
    return against_reordering(call, algorithm);
}

void sparse_conditions_of_links(struct sparse_conditions *call, const struct sparse_links *links)
{
    call->nodes = links->layout->nodes;
    call->skips = links->overlay != SPARSE_RING_TREE;
    call->all_pairs = links->overlay == SPARSE_MESH ||
                      (links->overlay == SPARSE_SPREAD && sparse_links_complete(links));
}

uint32_t sparse_rule_implements(const struct sparse_rule *rule)
{
    if (rule->choice.algorithm == SPARSE_DELEGATE)
        return rule->collectives;
    return rule->collectives & sparse_algorithms[rule->choice.algorithm].collectives &
           sparse_algorithms[rule->choice.pattern].as_pattern;
}

const char *sparse_why_skipped(const struct sparse_rule *rule, int size,
                               const struct sparse_conditions *call)
{
    if (!(sparse_rule_implements(rule) & SPARSE_BIT(call->collective)))
        return rule->level == SPARSE_INTRA_NODE
                   ? "the pattern does not implement this collective"
                   : "the algorithm does not implement this collective";
    if (rule->choice.algorithm == SPARSE_DELEGATE)
        return against_component(call, rule->level, size);
    if (rule->level == SPARSE_INTRA_NODE)
        return against_pattern(call, rule->choice.pattern);
    return rule->level == SPARSE_GLOBAL
               ? NULL
               : sparse_why_not_between_nodes(rule->choice.algorithm, call);
}

/* Takes the lowest digit off a number of mixed radix. */
static int next_digit(int *number, int radix)
{
    int digit = *number % radix;
    *number /= radix;
    return digit;
}

/* Numbers all the conditions that the functions above tell apart. False past the last. */
static bool nth_conditions(int number, struct sparse_conditions *call, int sizes[SPARSE_LEVELS])
{
    /* Ranks, the ranks of one node, and nodes. */
    static const int layouts[][3] = {{1, 1, 1}, {2, 2, 1}, {2, 1, 2}, {3, 3, 1},
                                     {3, 1, 3}, {3, 2, 2}, {3, 1, 2}};
    const int *layout = layouts[next_digit(&number, sizeof layouts / sizeof *layouts)];
    call->ranks = sizes[SPARSE_GLOBAL] = layout[0];
    sizes[SPARSE_INTRA_NODE] = layout[1];
    call->nodes = sizes[SPARSE_INTER_NODE] = layout[2];
    call->consecutive = next_digit(&number, 2) || call->nodes == 1 || call->nodes == call->ranks;
    call->blocking = next_digit(&number, 2);
    bool reduces = sparse_has_trait(call->collective, SPARSE_REDUCES);
    call->commutative = next_digit(&number, 2) || !reduces;
    call->fixed_order = next_digit(&number, 2) && reduces;
    call->all_pairs = next_digit(&number, 2);
    call->skips = next_digit(&number, 2) || call->all_pairs;
    return number == 0;
}

bool sparse_applies_whenever(const struct sparse_rule *earlier, const struct sparse_rule *later,
                             enum sparse_collective collective)
{
    /* Any one component may be absent. */
    if (earlier->choice.algorithm == SPARSE_DELEGATE)
        return later->choice.algorithm == SPARSE_DELEGATE &&
               later->choice.component == earlier->choice.component;
    struct sparse_conditions call = {.collective = collective};
    int sizes[SPARSE_LEVELS];
    for (int i = 0; nth_conditions(i, &call, sizes); i++)
        if (sparse_why_skipped(earlier, sizes[earlier->level], &call) &&
            !sparse_why_skipped(later, sizes[later->level], &call))
            return false;
    return true;
}
