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
    if (against_regrouping(call) && (call->fixed_order || !sparse_spans_call(call, level)))
        return against_regrouping(call);
    return NULL;
}

static const char *against_pattern(const struct sparse_conditions *call,
                                   enum sparse_pattern pattern)
{
    enum sparse_algorithm between = call->between;
    bool chained =
        pattern == SPARSE_PATTERN_LEADER || (pattern == SPARSE_PATTERN_EXCHANGE && is_scan(call));
    if (chained && (call->nodes == 1 || between == SPARSE_DOUBLING || between == SPARSE_DELEGATE))
        return "a scan by this pattern needs several nodes, and a chain between them";
    if (chained && pattern == SPARSE_PATTERN_EXCHANGE && !call->consecutive)
        return "a scan by exchange needs the ranks of each node to be consecutive";
    if (pattern == SPARSE_PATTERN_TREE || chained)
        return NULL;
    if (pattern == SPARSE_PATTERN_EXCHANGE && call->nodes > 1)
        return "the exchange pattern is for a single node";
    /* Two operands can be combined in one way only. */
    if (call->fixed_order && call->ranks > 2)
        return against_regrouping(call);
    if (pattern == SPARSE_PATTERN_SLICES && call->nodes > 1 &&
        (!call->commutative || call->fixed_order))
        return "across nodes, operands stay in order only on the tree";
    if (pattern == SPARSE_PATTERN_DOUBLING && call->nodes > 1 && between != SPARSE_DOUBLING)
        return "across nodes, the doubling pattern needs doubling between the nodes";
    return NULL;
}

static const char *against_algorithm(const struct sparse_conditions *call,
                                     const struct sparse_choice *choice)
{
    const struct sparse_algorithm_info *info = &sparse_algorithms[choice->algorithm];
    uint32_t collective = SPARSE_BIT(call->collective);
    if (info->level == SPARSE_INTRA_NODE)
        return against_pattern(call, choice->pattern);
    if (info->level == SPARSE_GLOBAL || call->nodes == 1)
        return NULL;
    if ((info->needs & SPARSE_NEEDS_MESH) && call->overlay != SPARSE_MESH)
        return "it needs coll_sparse_overlay=mesh";
    if ((info->needs & SPARSE_NEEDS_SKIPS) && call->overlay == SPARSE_RING_TREE)
        return "it needs the circulant or the mesh overlay";
    if ((info->reorders & collective) && (!call->commutative || call->fixed_order))
        return call->commutative ? against_regrouping(call) : "the op does not commute";
    if (choice->algorithm == SPARSE_DOUBLING && is_scan(call))
        return against_regrouping(call);
    return NULL;
}

uint32_t sparse_rule_implements(const struct sparse_rule *rule)
{
    if (rule->choice.algorithm == SPARSE_DELEGATE)
        return rule->collectives;
    return rule->collectives & sparse_algorithms[rule->choice.algorithm].collectives &
           sparse_patterns[rule->choice.pattern].collectives;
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
    return against_algorithm(call, &rule->choice);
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
    call->overlay = next_digit(&number, SPARSE_OVERLAYS);
    call->between = next_digit(&number, SPARSE_DELEGATE + 1);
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
