/* What the report says of a set of ranks. */
#ifndef SPARSE_SUMMARY_H
#define SPARSE_SUMMARY_H

#include "compat/names.h"
#include "engine/arrivals.h"
#include "engine/counters.h"

enum { SPARSE_LATEST_RANKS = 10 };

struct sparse_summary {
    int ranks;
    uint64_t nanoseconds; /* since MPI_Init */
    struct sparse_counters counters;
    struct sparse_profile profile;
    struct sparse_late_rank {
        struct sparse_lateness lateness;
        int rank;
        char host[SPARSE_HOST_BYTES];
    } latest[SPARSE_LATEST_RANKS]; /* the worst first */
};

void sparse_summary_add(struct sparse_summary *sum, const struct sparse_summary *more);

/* Sorts it too. */
void sparse_summary_print(struct sparse_summary *summary, const struct sparse_layout *world,
                          FILE *out);

#endif
