/* The shared-memory steps. A message that does not fit in a cell travels as one or more fragments.
 *
 * What a small message needs is inline, and the rest is in messages.c. Each function returns
 * OMPI_SUCCESS, SPARSE_BLOCKED or an error, and goes on from the same place when called again.
 */
#ifndef SPARSE_MESSAGES_H
#define SPARSE_MESSAGES_H

#include "engine/counters.h"
#include "engine/multiplex/sharing.h"
#include "engine/run/steps.h"
#include "engine/shm/region.h"

/* Publishes the fragments from `run->sent` on, as far as there is room. */
int sparse_publish_fragments(struct sparse_run *run, const struct sparse_step *step,
                             const int *readers);
/* Tries again to publish what found no room, from `run->unsent` up to `end`. */
int sparse_push(struct sparse_run *run, const struct sparse_step *end);
/* Copies the step's source from `run->sent` on, wherever it is, into a cell or slot. */
int sparse_pack_payload(struct sparse_run *run, const struct sparse_step *step, char *payload,
                        size_t bytes);
/* Copies or combines a fragment into the step's target from `run->done` on, wherever either is. */
int sparse_consume(struct sparse_run *run, const struct sparse_step *step,
                   const struct sparse_fragment *fragment);

SPARSE_INLINE int sparse_publish_to(struct sparse_run *run, const struct sparse_step *step,
                                    const int *readers, uint32_t count)
{
    struct sparse_channel *channel = run->channel;
    size_t bytes = step->bytes;
    if (SPARSE_UNLIKELY(run->is_behind) &&
        !sparse_channel_have_begun(channel, readers, count, run->call))
        return SPARSE_BLOCKED;
    if (SPARSE_UNLIKELY(bytes > SPARSE_CELL_BYTES))
        return sparse_publish_fragments(run, step, readers);
    if (!sparse_channel_has_room(channel, readers, count))
        return SPARSE_BLOCKED;
    for (uint32_t i = 0; i < count; i++) {
        struct sparse_link *link = &channel->links[readers[i]];
        struct sparse_cell *cell = sparse_link_next(channel, link);
        int status = OMPI_SUCCESS;
        if (SPARSE_LIKELY(sparse_is_direct(run, step->source, bytes)))
            sparse_copy_plain(cell->payload, sparse_direct(run, step->source, 0), bytes);
        else if ((status = sparse_pack_payload(run, step, cell->payload, bytes)) != OMPI_SUCCESS)
            return status;
        sparse_link_stamp(link, cell, run->signature | SPARSE_STAMP_LAST | bytes);
    }
    if (SPARSE_UNLIKELY(sparse_counting))
        sparse_count_messages(SPARSE_BY_SHM, count);
    return OMPI_SUCCESS;
}

/* The constant lets the compiler drop the loops for a single reader. */
SPARSE_INLINE int sparse_publish(struct sparse_run *run, const struct sparse_step *step)
{
    return SPARSE_LIKELY(step->count == 1)
               ? sparse_publish_to(run, step, &step->peer, 1)
               : sparse_publish_to(run, step, run->plan->peers + step->first, step->count);
}

SPARSE_INLINE int sparse_read(struct sparse_run *run, const struct sparse_step *step)
{
    struct sparse_link *link = &run->channel->links[step->peer];
    bool combines = step->kind == SPARSE_READ_COMBINE;
    for (;;) {
        /* Worked out while the message is on its way, which takes it off the critical path. */
        size_t done = run->done, left = step->bytes - done;
        bool plain =
            sparse_is_direct(run, step->target, step->bytes) &&
            (!combines || (run->kernel && sparse_is_direct(run, step->other, step->bytes)));
        char *target = sparse_direct(run, step->target, done);
        const char *other = sparse_direct(run, step->other, done);

        /* No spinning while the peer may be waiting for what we have yet to publish. */
        int spins = run->unsent ? 0 : run->spins;
        struct sparse_fragment fragment;
        int status = OMPI_SUCCESS;
        if (SPARSE_UNLIKELY(run->sharing)) {
            struct sparse_fragment found; /* so that `fragment` stays in registers */
            if ((status = sparse_sharing_receive(run, step->peer, &found)) != OMPI_SUCCESS)
                return status;
            fragment = found;
        } else if (!sparse_link_receive(run->channel, link, left, spins, &fragment)) {
            return SPARSE_BLOCKED;
        }
        uint64_t signature = fragment.flags & SPARSE_STAMP_SIGNATURE;
        if (SPARSE_UNLIKELY(signature != run->signature || fragment.bytes > left))
            return sparse_refuse(run, signature);
        if (SPARSE_UNLIKELY(!plain || !fragment.data)) {
            struct sparse_fragment copy = fragment;
            status = sparse_consume(run, step, &copy);
        } else if (!combines) {
            sparse_copy_plain(target, fragment.data, fragment.bytes);
        } else if (step->flags & SPARSE_SWAPPED) {
            run->kernel(target, other, fragment.data, fragment.bytes);
        } else {
            run->kernel(target, fragment.data, other, fragment.bytes);
        }
        if (SPARSE_UNLIKELY(run->sharing))
            sparse_sharing_consume(run, step->peer);
        else
            sparse_link_consume(link);

        if (SPARSE_LIKELY((fragment.flags & SPARSE_STAMP_LAST) || status != OMPI_SUCCESS)) {
            run->done = 0;
            return status;
        }
        run->done += fragment.bytes;
        if (run->unsent && (status = sparse_push(run, step)) != SPARSE_BLOCKED &&
            status != OMPI_SUCCESS)
            return status;
    }
}

#endif
