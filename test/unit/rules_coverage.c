/* What `ompi-sparse check` concludes of random rules, against a search for every call. */
#include "rules_support.h"
#include "tools/coverage.h"

enum { LISTS = 1000, RULES = 8, BOUND = 4 };

static struct sparse_rules *random_rules(void)
{
    static const char *const ranges[] = {"*",   "0",   "1",  "2",  "0-1", "0-2",
                                         "1-2", "2-3", "2-", "3-", "4-"};
    char text[RULES * 64], *end = text;
    for (int i = 0; i < RULES; i++)
        end += sprintf(end, "bcast inter_node %s %s tree\n", ranges[draw(COUNT(ranges))],
                       ranges[draw(COUNT(ranges))]);
    return parse(text);
}

static int gaps_holding(struct sparse_regions gaps, uint64_t size, uint64_t bytes)
{
    int count = 0;
    for (size_t i = 0; i < gaps.count; i++)
        count += sparse_range_holds(gaps.list[i].size, size) &&
                 sparse_range_holds(gaps.list[i].bytes, bytes);
    return count;
}

static void compare_with_search(const struct sparse_rules *rules)
{
    struct sparse_regions gaps = sparse_unmatched(rules, SPARSE_BCAST, SPARSE_INTER_NODE);
    bool wins[RULES] = {0};
    for (int size = 1; size <= BOUND; size++)
        for (int bytes = 0; bytes <= BOUND; bytes++) {
            const struct sparse_rule *rule =
                sparse_rules_next(rules, NULL, SPARSE_BCAST, SPARSE_INTER_NODE, size, bytes);
            if (rule)
                wins[rule->line - 1] = true;
            REQUIRE(gaps_holding(gaps, size, bytes) == !rule, "%d, %d in:\n%s", size, bytes,
                    printed(rules));
        }
    free(gaps.list);
    for (size_t i = 0; i < RULES; i++) {
        const struct sparse_rule *shadow = NULL;
        bool reached = sparse_rule_reach(rules, i, SPARSE_BCAST, &shadow) == SPARSE_REACHED;
        REQUIRE(reached == wins[i], "rule %zu in:\n%s", i, printed(rules));
    }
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
        const struct sparse_rule *shadow = NULL;
        REQUIRE(sparse_rule_reach(rules, 1, cases[i].collective, &shadow) == cases[i].reach, "%s",
                text);
        sparse_rules_free(rules);
    }
}

int main(void)
{
    for (int i = 0; i < LISTS; i++) {
        struct sparse_rules *rules = random_rules();
        compare_with_search(rules);
        sparse_rules_free(rules);
    }
    choices_that_may_be_skipped_do_not_shadow();
    return 0;
}
