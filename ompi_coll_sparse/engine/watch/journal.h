/* The signatures of a lane's latest calls, and whether it is waiting in the last.
 *
 * The user's non-blocking calls are shared out over several lanes. So they have one more journal,
 * their sequence, in which each is signed as it is made.
 *
 * The thread that runs the lane writes its journal without a lock. Any thread may read it to answer
 * another rank, and holds the lock of the list of journals meanwhile.
 */
#ifndef SPARSE_JOURNAL_H
#define SPARSE_JOURNAL_H

#include "compat/names.h"
#include "engine/watch/signature.h"

#include <stdatomic.h>

/* The same on all ranks that share the lane. */
struct sparse_lane_id {
    struct sparse_comm_id comm;
    int tag;
};

enum { SPARSE_SEQUENCE_TAG = 0 }; /* no lane has it */

struct sparse_journal {
    uint64_t hash; /* of the last call */
    _Atomic uint64_t count;
    struct sparse_signature *ring;
    uint32_t mask;

    enum sparse_form form;
    struct sparse_lane_id id;
    ompi_communicator_t *comm;
    struct sparse_journal *sequence; /* NULL if it signs its own calls */
    _Atomic uint64_t waited;         /* nanoseconds in the last call; 0 unless it is waiting */
    atomic_bool failed;
    struct sparse_journal *next, **link;
};

/* False when out of memory. */
bool sparse_journal_open(struct sparse_journal *journal, ompi_communicator_t *comm,
                         enum sparse_form form, int tag);
void sparse_journal_close(struct sparse_journal *journal);
/* For a communicator that is being freed, once its journals are closed. */
void sparse_journals_forget(const ompi_communicator_t *comm);

/* The signature of the call that comes next. */
SPARSE_INLINE struct sparse_signature sparse_journal_sign(const struct sparse_journal *journal,
                                                          const struct sparse_call *call,
                                                          enum sparse_collective collective,
                                                          size_t bytes)
{
    struct sparse_signature next =
        sparse_sign(call, collective, bytes, journal->comm, journal->hash);
    next.number = atomic_load_explicit(&journal->count, memory_order_relaxed) + 1;
    return next;
}

/* With release, so that a reader who sees a newer call in an entry also sees the count that tells
 * it so. */
SPARSE_INLINE void sparse_journal_add(struct sparse_journal *journal, struct sparse_signature call)
{
    uint64_t count = atomic_load_explicit(&journal->count, memory_order_relaxed) + 1;
    struct sparse_signature *entry = &journal->ring[count & journal->mask];
    journal->hash = call.hash;
    __atomic_store_n(&entry->hash, call.hash, __ATOMIC_RELEASE);
    __atomic_store_n(&entry->number, call.number, __ATOMIC_RELEASE);
    __atomic_store_n(&entry->bytes, call.bytes, __ATOMIC_RELEASE);
    __atomic_store_n(&entry->what, call.what, __ATOMIC_RELEASE);
    atomic_store_explicit(&journal->count, count, memory_order_release);
}

/* Takes the last call out again. `hash` is that of the one before. */
static inline void sparse_journal_retract(struct sparse_journal *journal, uint64_t hash)
{
    journal->hash = hash;
    atomic_store_explicit(&journal->count, journal->count - 1, memory_order_release);
}

/* The lane's call at `index`, from 1. False if it is yet to come, or forgotten. A persistent
 * request gives its last start for each. */
bool sparse_journal_at(const struct sparse_journal *journal, uint64_t index,
                       struct sparse_signature *call);
/* All zeros before the first. */
struct sparse_signature sparse_journal_last(const struct sparse_journal *journal);

/* A few calls in a row, for another rank to compare with its own. */
enum { SPARSE_EXCERPT_CALLS = 16 };
struct sparse_excerpt {
    enum { SPARSE_NO_LANE, SPARSE_IDLE, SPARSE_WAITS, SPARSE_FAILED, SPARSE_FREED } state;
    int length;
    uint64_t count;                                      /* of all the lane's calls */
    uint64_t newest;                                     /* the index of the first below */
    struct sparse_signature calls[SPARSE_EXCERPT_CALLS]; /* back in time */
};

/* A call of another process, which has `rank` in the lane. */
struct sparse_call_id {
    struct sparse_lane_id lane;
    int rank, process;
    uint64_t index;
};

/* The lane's calls up to that one. SPARSE_FREED says that the communicator is gone: ids are used
 * again, so it may have been another. */
struct sparse_excerpt sparse_journal_excerpt(const struct sparse_call_id *call);

/* Over all lanes that this process has had. Added up over the job, `counts` is 0 if the ranks of
 * each lane have made equally many calls, and `calls` if these were the same. */
struct sparse_checksum {
    uint64_t calls, counts, failures;
};
struct sparse_checksum sparse_journals_checksum(void);

/* Calls `visit`, under the lock, with each journal that is known and whose communicator exists. */
void sparse_journals_visit(void (*visit)(const struct sparse_journal *journal, void *context),
                           void *context);

static inline bool sparse_same_lane(struct sparse_lane_id a, struct sparse_lane_id b)
{
    return a.comm.base == b.comm.base && a.comm.sub == b.comm.sub && a.tag == b.tag;
}

#endif
