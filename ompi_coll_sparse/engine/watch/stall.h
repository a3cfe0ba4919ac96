/* What a rank does as its wait in one call nears stall_warning or stall_abort.
 *
 * It asks the ranks that it waits for, and gives them time to answer. It then proposes what it has
 * found in the job's election, gives that the same time, and speaks if it has won. While the wait
 * lasts it does all that again and again, but speaks only once.
 */
#ifndef SPARSE_STALL_H
#define SPARSE_STALL_H

#include "engine/watch/inquiry.h"

struct sparse_run;

/* Starts as all zeros. Times are nanoseconds of the journal's `waited`. */
struct sparse_stall {
    enum { SPARSE_TO_ASK, SPARSE_TO_PROPOSE, SPARSE_TO_SPEAK, SPARSE_TO_ABORT } stage;
    uint64_t due;
    uint64_t head_start; /* of the rank that has been in the call longest */
    bool fatal, said;
};

/* The lower of the two limits that are set; else the usual stall_warning. All other times of the
 * watch are parts of it. */
uint64_t sparse_stall_limit(void);
/* How long a rank inside MPI may take to answer. */
uint64_t sparse_answer_time(void);

/* Whether the wait is long enough for sparse_stall_advance to do anything. */
bool sparse_stall_is_near(const struct sparse_stall *stall, uint64_t waited);
/* `run` is NULL while another component has the call. */
void sparse_stall_advance(struct sparse_stall *stall, const struct sparse_journal *journal,
                          struct sparse_inquiry *inquiry, struct sparse_run *run);

/* Called before stall_abort ends the job, unless it is NULL. */
extern void (*sparse_before_abort)(void);

#endif
