/* One thread at a time runs all non-blocking lanes: the one that holds the progress lock. Nobody
 * waits for it, since the PML can call progress, and progress can start calls. A call that cannot
 * take the lock leaves its request in the inbox. */
#ifndef SPARSE_QUEUE_H
#define SPARSE_QUEUE_H

#include "engine/request/pending.h"

bool sparse_progress_trylock(void);
void sparse_progress_unlock(void);
/* Under the progress lock: moves the requests of the inbox to their lanes. */
void sparse_empty_inbox(void);

/* Puts the request at the end of its lane, and drops the progress lock if it is held. `entry` may
 * be NULL.
 */
void sparse_launch(sparse_request_t *request, struct sparse_entry *entry, bool locked);

/* For Open MPI's progress. Returns the number of events, which keeps it from yielding. */
int sparse_progress(void);

#endif
