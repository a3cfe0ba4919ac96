/* A rank that waits asks the peers that it waits for about their calls. They answer from inside
 * progress, whatever MPI call they are in. */
#ifndef SPARSE_INQUIRY_H
#define SPARSE_INQUIRY_H

#include "engine/watch/phrases.h"

enum { SPARSE_MOST_ASKED = 8 };

struct sparse_answer {
    struct sparse_excerpt excerpt, sequence; /* of the lane, and of its sequence if it has one */
    bool waits;                              /* in some collective of ours */
    struct sparse_phrase activity;           /* completes "it is in ..." */
};

/* The questions of one wait. Only the thread that runs its lane calls these functions. */
struct sparse_inquiry;

/* NULL when out of memory. */
struct sparse_inquiry *sparse_inquiry_new(const struct sparse_journal *journal);
void sparse_inquiry_free(struct sparse_inquiry *inquiry);

/* Asks these ranks, and forgets all others. One that owes an answer is not asked again. Those that
 * wait in the same call learn that this rank has waited for `nanoseconds`. */
void sparse_inquiry_ask(struct sparse_inquiry *inquiry, const int *ranks, int count,
                        uint64_t nanoseconds);

enum sparse_reply { SPARSE_NOT_ASKED, SPARSE_UNANSWERED, SPARSE_ANSWERED };
enum sparse_reply sparse_inquiry_reply(struct sparse_inquiry *inquiry, int rank,
                                       struct sparse_answer *answer);

/* The longest wait in the same call that a peer has told of since the last time, or 0. */
uint64_t sparse_inquiry_take_peers_wait(struct sparse_inquiry *inquiry);

/* For control messages of these two kinds. */
void sparse_take_question(int process, const void *message);
void sparse_take_answer(int process, const void *message);

#endif
