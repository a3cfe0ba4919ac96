/* Waiting on a node that has more ranks than cores.
 *
 * Linux shares a core evenly, however often its processes yield. So ranks that yield while their
 * leader works hold it to their own share of the time; in a long wait they sleep instead.
 */
#ifndef SPARSE_BACKOFF_H
#define SPARSE_BACKOFF_H

#include "engine/run/run.h"

/* Like sparse_run_advance, and wakes the peers that this concerns. */
int sparse_backoff_advance(struct sparse_run *run);
/* For a blocked run, before each call of Open MPI's progress: lets other processes run, and
 * advances again; several times, if only they can help. */
int sparse_backoff_give_way(struct sparse_run *run);
/* Like sparse_run_wait. */
int sparse_backoff_wait(struct sparse_run *run);

void sparse_progress_without_yielding(void);
/* Set during that call, for our progress callback to report an event. */
extern _Thread_local bool sparse_yields_itself;

#endif
