/* Cuts the sizes, or the bytes, into the intervals that no range of a set divides. */
#ifndef SPARSE_AXIS_H
#define SPARSE_AXIS_H

#include "rules/rules.h"

/* Intervals from `first` up to, but without, `end`. */
struct sparse_intervals {
    uint32_t first, end;
};

struct sparse_axis {
    uint64_t *starts; /* of each interval; the caller frees them */
    uint32_t count;
};

/* Starts an axis for up to this many ranges. Add them all, and then sort it. */
struct sparse_axis sparse_axis_new(size_t ranges);
void sparse_axis_add(struct sparse_axis *axis, struct sparse_range range);
void sparse_axis_sort(struct sparse_axis *axis);

/* For a range that was added. */
struct sparse_intervals sparse_axis_find(const struct sparse_axis *axis, struct sparse_range range);
struct sparse_range sparse_axis_range(const struct sparse_axis *axis,
                                      struct sparse_intervals intervals);

#endif
