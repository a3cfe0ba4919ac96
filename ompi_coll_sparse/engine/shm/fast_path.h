/* The steps of a small call inside a node, when nothing is in their way. Whatever is left here,
 * the general code does. */
#ifndef SPARSE_FAST_PATH_H
#define SPARSE_FAST_PATH_H

#include "engine/run/steps.h"

static inline bool sparse_publish_quickly(struct sparse_run *run, const struct sparse_step *step)
{
    struct sparse_channel *channel = run->channel;
    struct sparse_link *link = &channel->links[step->peer];
    if (step->count != 1 || step->bytes >= SPARSE_UNCUT_BYTES ||
        !sparse_is_direct(run, step->source, step->bytes) || !sparse_link_has_room(channel, link))
        return false;
    if (step->bytes > SPARSE_CELL_BYTES) {
        char *slot = sparse_channel_reserve(channel, step->bytes, 1);
        if (slot)
            sparse_channel_announce(
                channel, &step->peer, 1, SPARSE_STAMP_SLOT | SPARSE_STAMP_LAST,
                sparse_fill_slot(channel, slot, sparse_direct(run, step->source), step->bytes),
                step->bytes);
        return slot;
    }
    struct sparse_cell *cell = sparse_link_next(channel, link);
    sparse_copy_plain(cell->payload, sparse_direct(run, step->source), step->bytes);
    sparse_link_stamp(link, cell, SPARSE_STAMP_LAST | step->bytes);
    return true;
}

/* Tuning constant: fetching more than this early holds up the writer. So does fetching more than
 * half of it at every look. */
enum { SPARSE_FORESEEN_BYTES = 1024 };

/* Fetches the slot that the message will likely be in along with its cell, and not after it. */
static inline const struct sparse_cell *sparse_peek_at_slot(const struct sparse_run *run,
                                                            const struct sparse_link *link,
                                                            size_t bytes, uint32_t *flags)
{
    const char *slot =
        link->their_slots + ((link->slot_end + link->slot_gap) & (run->channel->slots_bytes - 1));
    for (int spins = run->spins;; spins--) {
        bool fetches = bytes <= SPARSE_FORESEEN_BYTES / 2 || spins % 2 == 0;
        for (size_t at = 0; fetches && at < bytes; at += SPARSE_LINE)
            __builtin_prefetch(slot + at);
        const struct sparse_cell *cell = sparse_link_peek(run->channel, link, 0, flags);
        if (cell || !spins)
            return cell;
        sparse_pause();
    }
}

/* Everything that can be is worked out before the message comes. */
static inline bool sparse_read_quickly(struct sparse_run *run, const struct sparse_step *step)
{
    struct sparse_link *link = &run->channel->links[step->peer];
    bool combines = step->kind == SPARSE_READ_COMBINE;
    size_t bytes = step->bytes;
    if (bytes > SPARSE_UNCUT_BYTES || !sparse_is_direct(run, step->target, bytes) ||
        (combines && !(run->kernel && sparse_is_direct(run, step->other, bytes))))
        return false;
    char *target = sparse_direct(run, step->target);
    const char *other = sparse_direct(run, step->other);
    uint32_t flags;
    const struct sparse_cell *cell = bytes > SPARSE_CELL_BYTES && bytes <= SPARSE_FORESEEN_BYTES
                                         ? sparse_peek_at_slot(run, link, bytes, &flags)
                                         : sparse_link_peek(run->channel, link, run->spins, &flags);
    if (!cell)
        return false;
    const char *message = cell->payload;
    if (flags == (SPARSE_STAMP_LAST | SPARSE_STAMP_SLOT) && cell->elsewhere.bytes == bytes) {
        message = link->their_slots + cell->elsewhere.where;
        link->slot_gap = cell->elsewhere.where - link->slot_end;
        link->slot_end = cell->elsewhere.where + sparse_in_lines(bytes);
    } else if (bytes > SPARSE_CELL_BYTES || flags != (SPARSE_STAMP_LAST | bytes)) {
        return false;
    }
    if (!combines)
        sparse_copy_plain(target, message, bytes);
    else if (step->flags & SPARSE_SWAPPED)
        run->kernel(target, other, message, bytes);
    else
        run->kernel(target, message, other, bytes);
    sparse_link_consume(link);
    return true;
}

static inline bool sparse_copy_quickly(struct sparse_run *run, const struct sparse_step *step)
{
    if (!sparse_is_direct(run, step->target, step->bytes) ||
        !sparse_is_direct(run, step->source, step->bytes))
        return false;
    sparse_copy_plain(sparse_direct(run, step->target), sparse_direct(run, step->source),
                      step->bytes);
    return true;
}

/* For a run that is between two steps, and has nothing unsent. Returns whether it has ended. */
static inline bool sparse_run_quickly(struct sparse_run *run)
{
    const struct sparse_step *step = run->step;
    for (;; step++) {
        bool done = step->kind == SPARSE_PUBLISH ? sparse_publish_quickly(run, step)
                    : step->kind == SPARSE_READ || step->kind == SPARSE_READ_COMBINE
                        ? sparse_read_quickly(run, step)
                        : step->kind == SPARSE_COPY && sparse_copy_quickly(run, step);
        if (!done)
            break;
    }
    run->step = step;
    return step->kind == SPARSE_END && run->plan->whole && !run->borrowed;
}

#endif
