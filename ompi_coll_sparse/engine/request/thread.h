/* The progress thread: it calls Open MPI's progress while any of the user's requests is pending,
 * and sleeps otherwise. */
#ifndef SPARSE_THREAD_H
#define SPARSE_THREAD_H

#include "engine/bootstrap/map.h"

/* True on that thread. */
extern _Thread_local bool sparse_in_progress_thread;

/* Finds processors that no rank of this node is bound to. Collective, and for MPI_Init. */
int sparse_thread_survey(ompi_communicator_t *world, const struct sparse_map *map);

/* Both may come from any thread. The first request starts the thread. */
void sparse_thread_add_request(void);
void sparse_thread_drop_request(void);

/* A thread of the program is making progress, so the progress thread can skip its next turn. */
void sparse_thread_stand_back(void);

/* Changes as the thread enters and leaves progress, and is odd in between. */
unsigned sparse_thread_epoch(void);
/* Asks the thread to leave a gap before its next call of progress. */
void sparse_thread_ask_for_gap(void);

/* If no request is pending, returns once the thread has left Open MPI. */
void sparse_thread_settle(void);
void sparse_thread_stop(void);

#endif
