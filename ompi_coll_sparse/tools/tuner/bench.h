/* Times batches of calls over all ranks. Every function is collective, and gives all one answer. */
#ifndef SPARSE_BENCH_H
#define SPARSE_BENCH_H

#include "tools/tuner/tuning.h"

/* Each has a communicator, so that they can take turns without planning again. */
enum sparse_contestant { SPARSE_DEFAULTS, SPARSE_CHALLENGER, SPARSE_CONTESTANTS };

struct sparse_batch {
    enum sparse_collective collective;
    size_t bytes;
    int calls;
    int first_root;
};

void sparse_bench_open(void);
void sparse_bench_close(void);

void sparse_bench_set_challenger(const struct sparse_setup *setup,
                                 enum sparse_collective collective);
/* The slowest rank's seconds for each call. */
double sparse_bench_time(enum sparse_contestant contestant, struct sparse_batch batch);
/* Seconds from the opening to the end of the last batch. Not collective. */
double sparse_bench_elapsed(void);

#endif
