/* The ranks that a blocked run waits for. */
#ifndef SPARSE_AWAITED_H
#define SPARSE_AWAITED_H

#include "engine/run/run.h"

/* Adds to the set those that hold it up now. With `ahead`, also those that its later steps will
 * wait for unless they send something first; finding them may call progress. */
void sparse_run_awaited(struct sparse_run *run, bool ahead, struct sparse_ranks *set);

/* The rank whose data the run has refused. */
int sparse_stray_rank(const struct sparse_run *run);

/* Changes whenever the run gets further. */
static inline uint64_t sparse_run_mark(const struct sparse_run *run)
{
    return (uintptr_t)run->step + (uintptr_t)run->unsent + run->done + run->sent + run->repeats +
           run->oldest_ticket;
}

#endif
