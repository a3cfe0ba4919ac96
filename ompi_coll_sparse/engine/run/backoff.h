/* Waiting for a run that is blocked: spinning, yielding or sleeping.
 *
 * Linux shares a core evenly, however often its processes yield. So on an oversubscribed node,
 * ranks that only yield hold those with work to their own share of the time. In a long wait for a
 * local peer they sleep instead.
 */
#ifndef SPARSE_BACKOFF_H
#define SPARSE_BACKOFF_H

#include "engine/run/run.h"

/* Advances, and calls Open MPI's progress, until the run ends. */
int sparse_run_wait(struct sparse_run *run);

/* Its two parts, for runs that Open MPI's progress drives. The first is sparse_run_advance, and
 * wakes the peers that this concerns. The second is for a blocked run: it lets other processes run,
 * and advances again; several times, if only local peers can help. */
int sparse_backoff_advance(struct sparse_run *run);
int sparse_backoff_give_way(struct sparse_run *run);

void sparse_progress_without_yielding(void);
/* Set during that call. Our progress callback then reports an event, so Open MPI does not yield. */
extern _Thread_local bool sparse_yields_itself;

#endif
