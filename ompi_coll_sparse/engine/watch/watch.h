/* Watches a lane that waits, for ranks that are in another call and for stalls.
 *
 * Data carries the hash of its call's signature, so a run never takes that of another call: a cell
 * with another hash is refused, and a message with another tag does not match. Either way the run
 * waits. It then asks the peer for its signatures, and fails if they differ from its own.
 */
#ifndef SPARSE_WATCH_H
#define SPARSE_WATCH_H

#include "engine/watch/stall.h"

/* Only the thread that runs the lane touches what follows the journal. */
struct sparse_watch {
    struct sparse_journal journal;
    uint64_t handed_over; /* the index of the last call in which another component ran */
    struct sparse_wait {
        uint64_t polled;       /* the time; 0 unless it waits */
        uint64_t mark;         /* of the run */
        uint64_t moved, asked; /* in the journal's `waited`, when that last happened */
        bool strayed;
        struct sparse_inquiry *inquiry;
        struct sparse_stall stall;
    } wait;
};

/* Lets this process answer and ask. `comm` has all processes of the job, in order. */
void sparse_watch_open(ompi_communicator_t *comm);
/* For every communicator that is being freed, after its lanes. */
void sparse_watch_close(const ompi_communicator_t *comm);

/* For a blocked run that has a watch. Returns SPARSE_BLOCKED, or an error that it has printed. */
int sparse_watch_blocked(struct sparse_run *run);
void sparse_watch_end_wait(struct sparse_watch *watch);

/* Progress watches this lane, since this thread runs its call in another component. */
extern _Thread_local struct sparse_watch *sparse_handed_over_watch;

/* Returns what sparse_watch_take_back needs. */
static inline struct sparse_watch *sparse_watch_hand_over(struct sparse_watch *watch)
{
    struct sparse_watch *outer = sparse_handed_over_watch;
    sparse_handed_over_watch = watch;
    watch->handed_over = atomic_load_explicit(&watch->journal.count, memory_order_relaxed);
    return outer;
}

static inline void sparse_watch_take_back(struct sparse_watch *watch, struct sparse_watch *outer)
{
    sparse_handed_over_watch = outer;
    if (watch->wait.polled)
        sparse_watch_end_wait(watch);
}

#endif
