#include "tools/axis.h"

#include "tools/commands.h"

#include <stdlib.h>

struct sparse_axis sparse_axis_new(size_t ranges)
{
    return (struct sparse_axis){sparse_tool_resize(NULL, 2 * ranges + 1, sizeof(uint64_t)), 0};
}

void sparse_axis_add(struct sparse_axis *axis, struct sparse_range range)
{
    axis->starts[axis->count++] = range.min;
    if (range.max != UINT64_MAX)
        axis->starts[axis->count++] = range.max + 1;
}

static int compare(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void sparse_axis_sort(struct sparse_axis *axis)
{
    qsort(axis->starts, axis->count, sizeof *axis->starts, compare);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < axis->count; i++)
        if (kept == 0 || axis->starts[i] != axis->starts[kept - 1])
            axis->starts[kept++] = axis->starts[i];
    axis->count = kept;
}

static uint32_t interval_of(const struct sparse_axis *axis, uint64_t value)
{
    uint32_t low = 0;
    for (uint32_t count = axis->count; count > 1; count -= count / 2)
        low += axis->starts[low + count / 2] <= value ? count / 2 : 0;
    return low;
}

struct sparse_intervals sparse_axis_find(const struct sparse_axis *axis, struct sparse_range range)
{
    return (struct sparse_intervals){interval_of(axis, range.min),
                                     interval_of(axis, range.max) + 1};
}

struct sparse_range sparse_axis_range(const struct sparse_axis *axis,
                                      struct sparse_intervals intervals)
{
    return (struct sparse_range){axis->starts[intervals.first],
                                 intervals.end < axis->count ? axis->starts[intervals.end] - 1
                                                             : UINT64_MAX};
}
