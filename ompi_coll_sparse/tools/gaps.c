/* A sweep over the sizes, with a segment tree of the bytes that rules cover at the present one, as
 * in Bentley's solution of Klee's measure problem. */
#include "tools/gaps.h"

#include "tools/axis.h"
#include "tools/commands.h"

#include <stdlib.h>

struct event {
    uint64_t size;
    int change; /* 1 where a rule starts, -1 behind its end */
    struct sparse_range bytes;
};

struct node {
    int rules;        /* that cover all its rows, but not all its parent's */
    uint32_t covered; /* rows */
};

struct sweep {
    struct sparse_axis bytes;
    struct node *tree;
    struct sparse_gaps *gaps;
};

static int by_size_and_starts_first(const void *a, const void *b)
{
    const struct event *left = a, *right = b;
    return left->size == right->size ? right->change - left->change
                                     : (left->size > right->size) - (left->size < right->size);
}

static void cover(struct node *tree, size_t node, struct sparse_intervals own,
                  struct sparse_intervals rows, int change)
{
    if (rows.first >= own.end || rows.end <= own.first)
        return;
    uint32_t middle = (own.first + own.end) / 2, width = own.end - own.first;
    if (rows.first <= own.first && rows.end >= own.end) {
        tree[node].rules += change;
    } else {
        cover(tree, 2 * node, (struct sparse_intervals){own.first, middle}, rows, change);
        cover(tree, 2 * node + 1, (struct sparse_intervals){middle, own.end}, rows, change);
    }
    tree[node].covered = tree[node].rules ? width
                         : width > 1      ? tree[2 * node].covered + tree[2 * node + 1].covered
                                          : 0;
}

/* The first row at or after `from` that is covered, or that is not; own.end if there is none. */
static uint32_t next_row(const struct node *tree, size_t node, struct sparse_intervals own,
                         uint32_t from, bool covered)
{
    uint32_t middle = (own.first + own.end) / 2, width = own.end - own.first;
    if (from >= own.end || tree[node].covered == (covered ? 0 : width))
        return own.end;
    if (tree[node].covered == (covered ? width : 0))
        return from > own.first ? from : own.first;
    uint32_t row =
        next_row(tree, 2 * node, (struct sparse_intervals){own.first, middle}, from, covered);
    return row < middle ? row
                        : next_row(tree, 2 * node + 1, (struct sparse_intervals){middle, own.end},
                                   from, covered);
}

/* Widens the gap of these bytes that ends just before the size, or else starts one. */
static void extend(struct sparse_gaps *gaps, uint64_t size, struct sparse_range bytes)
{
    for (struct sparse_region *gap = gaps->list; gap < gaps->list + gaps->count; gap++)
        if (gap->size.max == size - 1 && gap->bytes.min == bytes.min &&
            gap->bytes.max == bytes.max) {
            gap->size.max = UINT64_MAX;
            return;
        }
    if (gaps->count < SPARSE_MAX_GAPS)
        gaps->list[gaps->count++] = (struct sparse_region){{size, UINT64_MAX}, bytes};
    else
        gaps->more = true;
}

static void note_gaps(const struct sweep *sweep, uint64_t size)
{
    struct sparse_gaps *gaps = sweep->gaps;
    for (size_t i = 0; i < gaps->count; i++)
        if (gaps->list[i].size.max == UINT64_MAX)
            gaps->list[i].size.max = size - 1;
    struct sparse_intervals all = {0, sweep->bytes.count}, gap = {0, 0};
    while ((gap.first = next_row(sweep->tree, 1, all, gap.end, false)) < all.end) {
        gap.end = next_row(sweep->tree, 1, all, gap.first, true);
        extend(gaps, size, sparse_axis_range(&sweep->bytes, gap));
    }
}

void sparse_find_gaps(const struct sparse_rules *rules, enum sparse_collective collective,
                      enum sparse_level level, struct sparse_gaps *gaps)
{
    size_t count = 0, most = sparse_rules_count(rules) + 2;
    struct event *events = sparse_tool_resize(NULL, 2 * most, sizeof *events);
    struct sparse_region region = sparse_possible_calls(collective);
    events[count++] = (struct event){region.size.min, 0, region.bytes};
    if (region.bytes.max != UINT64_MAX)
        events[count++] = (struct event){region.size.min, 1, {region.bytes.max + 1, UINT64_MAX}};
    for (size_t i = 0; i < sparse_rules_count(rules); i++) {
        const struct sparse_rule *rule = sparse_rules_at(rules, i);
        if (rule->level != level || !sparse_rule_region(rule, collective, &region))
            continue;
        events[count++] = (struct event){region.size.min, 1, region.bytes};
        if (region.size.max != UINT64_MAX)
            events[count++] = (struct event){region.size.max + 1, -1, region.bytes};
    }
    qsort(events, count, sizeof *events, by_size_and_starts_first);

    struct sweep sweep = {.bytes = sparse_axis_new(count), .gaps = gaps};
    for (size_t i = 0; i < count; i++)
        sparse_axis_add(&sweep.bytes, events[i].bytes);
    sparse_axis_sort(&sweep.bytes);
    sweep.tree = sparse_tool_zeroed(4 * (size_t)sweep.bytes.count, sizeof *sweep.tree);

    gaps->count = 0;
    gaps->more = false;
    bool changed = true;
    for (size_t i = 0; i < count && !gaps->more; i++) {
        uint32_t before = sweep.tree[1].covered;
        cover(sweep.tree, 1, (struct sparse_intervals){0, sweep.bytes.count},
              sparse_axis_find(&sweep.bytes, events[i].bytes), events[i].change);
        changed = changed || sweep.tree[1].covered != before;
        if (changed && (i + 1 == count || events[i + 1].size != events[i].size)) {
            note_gaps(&sweep, events[i].size);
            changed = false;
        }
    }
    free(sweep.tree);
    free(sweep.bytes.starts);
    free(events);
}
