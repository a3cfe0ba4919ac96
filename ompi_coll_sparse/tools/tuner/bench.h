/* Times batches of calls. Every function is collective over the job, and gives all one answer. */
#ifndef SPARSE_BENCH_H
#define SPARSE_BENCH_H

#include "tools/tuner/tuning.h"

/* Each has communicators of its own, so that they can take turns without planning again. */
enum sparse_contestant { SPARSE_INCUMBENT, SPARSE_CHALLENGER, SPARSE_CONTESTANTS };

/* The job is divided into communicators of the shape, which all make the calls at once. */
struct sparse_batch {
    enum sparse_collective collective;
    size_t bytes;
    int shape;
    bool by_node; /* each node of such a communicator makes them by itself */
    int calls;
    int first_root;
};

/* Starts the clock. The tuning must last until the bench is closed. */
void sparse_bench_open(const struct sparse_tuning *tuning);
void sparse_bench_close(void);

/* `network` may be NULL. */
void sparse_bench_set(enum sparse_contestant contestant, const struct sparse_setup *setup,
                      enum sparse_collective collective, const struct sparse_network *network);
/* The slowest rank's seconds for each call. */
double sparse_bench_time(enum sparse_contestant contestant, struct sparse_batch batch);
/* Brings the elapsed time up to date, and returns it. */
double sparse_bench_read_clock(void);

/* The rest are not collective. */
/* Seconds from the opening to the last batch or reading. */
double sparse_bench_elapsed(void);
/* The seconds that a batch takes beside its calls. */
double sparse_bench_overhead(void);
/* The calls for a batch of about so many seconds; more where that is too short to be timed. */
int sparse_bench_calls(double batch_seconds, double call_seconds);

#endif
