/* What the runs of a lane share while they are under way together, and how they share its channel.
 *
 * A ring is read in order, so a reader moves fragments that are in its way to the mailbox. It does
 * so only for calls that it has begun. A writer therefore publishes for a call only if that is its
 * oldest, or all the readers have begun it. Otherwise a rank that is yet to make a later call could
 * hold slots that an earlier call needs.
 */
#ifndef SPARSE_SHARING_H
#define SPARSE_SHARING_H

#include "engine/multiplex/coalescer.h"
#include "engine/run/run.h"

struct sparse_sharing {
    struct sparse_coalescer *coalescer;
    struct sparse_mailbox fragments;    /* by member */
    uint64_t signatures[SPARSE_WINDOW]; /* of the runs, by place; else 0 */
};

/* The run's next fragment from a member, which may be of a call that this rank has not made.
 * Returns OMPI_SUCCESS, SPARSE_BLOCKED or an error. */
int sparse_sharing_receive(const struct sparse_run *run, int member,
                           struct sparse_fragment *fragment);
void sparse_sharing_consume(const struct sparse_run *run, int member);

/* Empties the rings as far as it can, for the sake of writers that need their slots back. */
int sparse_sharing_collect(struct sparse_sharing *sharing, struct sparse_channel *channel);

#endif
