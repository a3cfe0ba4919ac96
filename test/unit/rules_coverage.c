/* What `ompi-sparse check` concludes of random rules, against a search for every call. */
#include "rules_support.h"
#include "tools/gaps.h"

enum { LISTS = 600, MOST_RULES = 60, BOUND = 12 };

static int print_range(char *out, int longest)
{
    int min = draw(BOUND), max = min + draw(longest);
    return draw(20) == 0  ? sprintf(out, " *")
           : max >= BOUND ? sprintf(out, " %d-", min)
                          : sprintf(out, " %d-%d", min, max);
}

static struct sparse_rules *random_rules(void)
{
    static const char *const choices[][2] = {
        {"inter_node", "tree"}, {"inter_node", "tree"}, {"global", "previous"}, {"global", "flat"}};
    char text[MOST_RULES * 64], *end = text;
    for (int count = 1 + draw(MOST_RULES), longest = 1 + draw(2 * BOUND); count > 0; count--) {
        int choice = draw(COUNT(choices));
        end += sprintf(end, "bcast %s", choices[choice][0]);
        end += print_range(end, longest);
        end += print_range(end, longest);
        end += sprintf(end, " %s\n", choices[choice][1]);
    }
    return parse(text);
}

static const struct sparse_rule *winner(const struct sparse_rules *rules, enum sparse_level level,
                                        uint64_t size, uint64_t bytes)
{
    return sparse_rules_next(rules, NULL, SPARSE_BCAST, level, size, bytes);
}

static void compare_gaps(const struct sparse_rules *rules)
{
    static struct sparse_gaps gaps;
    sparse_find_gaps(rules, SPARSE_BCAST, SPARSE_INTER_NODE, &gaps);
    for (int size = 1; size <= BOUND; size++)
        for (int bytes = 0; bytes <= BOUND; bytes++) {
            int holding = 0;
            for (size_t i = 0; i < gaps.count; i++)
                holding += sparse_range_holds(gaps.list[i].size, size) &&
                           sparse_range_holds(gaps.list[i].bytes, bytes);
            REQUIRE(holding == !winner(rules, SPARSE_INTER_NODE, size, bytes), "%d, %d in:\n%s",
                    size, bytes, printed(rules));
        }
}

static enum sparse_reach compare_reach(const struct sparse_rules *rules,
                                       const struct sparse_rule *rule,
                                       const struct sparse_coverage *coverage)
{
    const struct sparse_rule *last = NULL;
    bool used = rule->level == SPARSE_GLOBAL;
    for (uint64_t size = rule->size.min ? rule->size.min : 1; size <= BOUND; size++)
        for (uint64_t bytes = rule->bytes.min; bytes <= BOUND && bytes <= rule->bytes.max;
             bytes++) {
            const struct sparse_rule *own = winner(rules, rule->level, size, bytes),
                                     *global = winner(rules, SPARSE_GLOBAL, size, bytes);
            if (size <= rule->size.max && (!last || own > last))
                last = own;
            used = used || !global || global->choice.algorithm == SPARSE_FLAT;
        }
    enum sparse_reach reach = !last          ? SPARSE_NO_SUCH_CALL
                              : last != rule ? SPARSE_SHADOWED
                              : used         ? SPARSE_REACHED
                                             : SPARSE_LEVEL_UNUSED;
    REQUIRE(coverage->by_reach[reach] == SPARSE_BIT(SPARSE_BCAST) &&
                coverage->last_shadow == (last == rule ? NULL : last),
            "line %d in:\n%s", rule->line, printed(rules));
    return reach;
}

static void choices_that_may_be_skipped_do_not_shadow(void)
{
    static const struct {
        const char *earlier, *later;
        enum sparse_collective collective;
        enum sparse_reach reach;
    } cases[] = {
        {"tree", "tuned", SPARSE_ALLREDUCE, SPARSE_SHADOWED},
        {"tuned", "tree", SPARSE_ALLREDUCE, SPARSE_REACHED},
        {"tuned", "basic", SPARSE_ALLREDUCE, SPARSE_REACHED},
        {"tuned", "tuned", SPARSE_ALLREDUCE, SPARSE_SHADOWED},
        {"ring", "tree", SPARSE_ALLREDUCE, SPARSE_REACHED},
        {"ring", "tree", SPARSE_BCAST, SPARSE_SHADOWED},
        {"direct", "tree", SPARSE_BCAST, SPARSE_REACHED},
        {"direct", "halving", SPARSE_ALLREDUCE, SPARSE_REACHED},
        {"halving", "direct", SPARSE_ALLREDUCE, SPARSE_SHADOWED},
        {"doubling", "shortest", SPARSE_SCAN, SPARSE_REACHED},
        {"doubling", "direct", SPARSE_GATHERV, SPARSE_REACHED},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "* inter_node * * %s; * inter_node * * %s", cases[i].earlier,
                 cases[i].later);
        struct sparse_rules *rules = parse(text);
        struct sparse_coverage *coverage = sparse_rules_coverage(rules);
        REQUIRE(coverage[1].by_reach[cases[i].reach] & SPARSE_BIT(cases[i].collective), "%s", text);
        free(coverage);
        sparse_rules_free(rules);
    }
}

int main(void)
{
    uint32_t seen = 0;
    for (int i = 0; i < LISTS; i++) {
        struct sparse_rules *rules = random_rules();
        struct sparse_coverage *coverage = sparse_rules_coverage(rules);
        for (size_t j = 0; j < sparse_rules_count(rules); j++)
            seen |= SPARSE_BIT(compare_reach(rules, sparse_rules_at(rules, j), &coverage[j]));
        compare_gaps(rules);
        free(coverage);
        sparse_rules_free(rules);
    }
    REQUIRE(seen == SPARSE_BIT(SPARSE_REACHED + 1) - 1, "a verdict never came up");
    choices_that_may_be_skipped_do_not_shadow();
    return 0;
}
