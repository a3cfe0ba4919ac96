/* The calls that no rule of a level matches. */
#ifndef SPARSE_GAPS_H
#define SPARSE_GAPS_H

#include "tools/coverage.h"

/* Rules that cross can leave as many gaps as the square of their number. */
enum { SPARSE_MAX_GAPS = 1024 };

/* Regions that do not overlap, from the least size up. */
struct sparse_gaps {
    struct sparse_region list[SPARSE_MAX_GAPS];
    size_t count;
    bool more;
};

void sparse_find_gaps(const struct sparse_rules *rules, enum sparse_collective collective,
                      enum sparse_level level, struct sparse_gaps *gaps);

#endif
