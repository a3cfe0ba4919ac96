#include "tools/leftovers.h"

#include "tools/gaps.h"

#include <string.h>

enum { SHOWN_PER_COLLECTIVE = 8 };

/* The levels share the bytes, and each has a size of its own. */
struct calls {
    struct sparse_range size[SPARSE_LEVELS], bytes;
};

struct leftovers {
    size_t count;      /* one more than is shown, if there are more */
    size_t unexamined; /* levels that have too many gaps to tell whether there are more */
    struct calls list[SHOWN_PER_COLLECTIVE + 1];
};

/* Whether so many ranks can lie on so many nodes, with none larger than the bound for a node. */
static bool has_layout(const struct calls *calls)
{
    struct sparse_range ranks = calls->size[SPARSE_GLOBAL], nodes = calls->size[SPARSE_INTER_NODE],
                        on_node = calls->size[SPARSE_INTRA_NODE];
    return (double)nodes.min * (double)on_node.min <= (double)ranks.max &&
           (double)nodes.max * (double)on_node.max >= (double)ranks.min;
}

/* Narrows the calls by each gap of this level in turn, and goes on to the next level. */
static void combine(const struct sparse_gaps *gaps, int level, struct calls calls,
                    struct leftovers *found)
{
    if (level == SPARSE_LEVELS) {
        if (has_layout(&calls))
            found->list[found->count++] = calls;
        return;
    }
    for (size_t i = 0; i < gaps[level].count && found->count <= SHOWN_PER_COLLECTIVE; i++) {
        struct calls narrower = calls;
        narrower.size[level] = gaps[level].list[i].size;
        if (sparse_range_intersect(calls.bytes, gaps[level].list[i].bytes, &narrower.bytes))
            combine(gaps, level + 1, narrower, found);
    }
}

static void find(const struct sparse_rules *rules, enum sparse_collective collective,
                 struct leftovers *found)
{
    struct sparse_gaps gaps[SPARSE_LEVELS];
    for (int level = 0; level < SPARSE_LEVELS; level++) {
        sparse_find_gaps(rules, collective, level, &gaps[level]);
        if (gaps[level].count == 0)
            return;
    }
    combine(gaps, 0, (struct calls){.bytes.max = UINT64_MAX}, found);
    for (int level = 0; level < SPARSE_LEVELS; level++)
        found->unexamined += gaps[level].more && found->count <= SHOWN_PER_COLLECTIVE;
    /* There, 0 bytes is every call. */
    if (sparse_has_trait(collective, SPARSE_UNSIZED))
        for (size_t i = 0; i < found->count; i++)
            found->list[i].bytes.max = UINT64_MAX;
}

static bool print_limit(const char *name, struct sparse_range range, uint64_t least, bool units)
{
    if (range.min <= least && range.max == UINT64_MAX)
        return false;
    printf(" %s=", name);
    sparse_range_print(range, units, stdout);
    return true;
}

static void print(uint32_t collectives, const struct leftovers *found)
{
    static const char *const size_names[SPARSE_LEVELS] = {
        [SPARSE_GLOBAL] = "ranks",
        [SPARSE_INTRA_NODE] = "ranks_per_node",
        [SPARSE_INTER_NODE] = "nodes",
    };
    for (size_t i = 0; i < found->count; i++) {
        printf("left to the previous module: ");
        sparse_collectives_print(collectives, stdout);
        if (i == SHOWN_PER_COLLECTIVE) {
            puts(" in further ranges");
            break;
        }
        bool limited = false;
        for (int level = 0; level < SPARSE_LEVELS; level++)
            limited |= print_limit(size_names[level], found->list[i].size[level], 1, false);
        limited |= print_limit("bytes", found->list[i].bytes, 0, true);
        puts(limited ? "" : " (every call)");
    }
    if (found->unexamined) {
        printf("perhaps left to the previous module: ");
        sparse_collectives_print(collectives, stdout);
        printf(" in further ranges; a level has over %d gaps\n", SPARSE_MAX_GAPS);
    }
}

void sparse_print_leftovers(const struct sparse_rules *rules)
{
    struct leftovers found[SPARSE_COLLECTIVES] = {{0}};
    for (int i = 0; i < SPARSE_COLLECTIVES; i++)
        find(rules, i, &found[i]);
    uint32_t printed = 0;
    for (int i = 0; i < SPARSE_COLLECTIVES; i++) {
        uint32_t alike = 0;
        for (int j = i; j < SPARSE_COLLECTIVES; j++)
            if (memcmp(&found[i], &found[j], sizeof found[i]) == 0)
                alike |= SPARSE_BIT(j);
        if (!(printed & alike))
            print(alike, &found[i]);
        printed |= alike;
    }
}
