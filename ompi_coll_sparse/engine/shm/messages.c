#include "engine/shm/messages.h"

#include "engine/shm/region.h"

/* Tuning constants. A message longer than UNCUT_BYTES is cut into at least CUTS fragments, so that
 * its reader can start while the writer goes on. Below CMA_BYTES, a system call costs more than two
 * copies. */
enum { UNCUT_BYTES = SPARSE_LARGEST_SLOT_ELEMENT, CUTS = 2 };
enum { CMA_BYTES = 4 << 10, BOUNCE_BYTES = 128 << 10 };

static size_t whole_elements(const struct sparse_run *run, size_t bytes)
{
    size_t unit = run->plan->problem.unit;
    return (unit & (unit - 1)) == 0 ? bytes & -unit : bytes - bytes % unit;
}

int sparse_pack_payload(struct sparse_run *run, const struct sparse_step *step, char *payload,
                        size_t bytes)
{
    return bytes ? sparse_move(run, sparse_plain(payload),
                               sparse_resolve(run, step->source, run->sent, bytes), bytes)
                 : OMPI_SUCCESS;
}

SPARSE_INLINE int fill(struct sparse_run *run, const struct sparse_step *step, char *slot,
                       size_t bytes)
{
    const char *source = sparse_resolve(run, step->source, run->sent, bytes).pointer;
    if (SPARSE_UNLIKELY(!source))
        return sparse_pack_payload(run, step, slot, bytes);
    sparse_fill_slot(run->channel, slot, source, bytes);
    return OMPI_SUCCESS;
}

/* Publishes the next fragment, and adds it to `run->sent`, which is 0 again after the last. */
SPARSE_INLINE int publish_fragment(struct sparse_run *run, const struct sparse_step *step,
                                   const int *readers, uint32_t count, size_t left)
{
    struct sparse_channel *channel = run->channel;
    size_t bytes = left;
    const char *by_cma = NULL;
    if (!sparse_channel_has_room(channel, readers, count))
        return SPARSE_BLOCKED;
    if (SPARSE_UNLIKELY(left >= CMA_BYTES && ((step->flags & SPARSE_BY_REFERENCE) || run->lends) &&
                        channel->has_cma))
        by_cma = sparse_resolve(run, step->source, run->sent, left).pointer;
    if (SPARSE_UNLIKELY(!by_cma && channel->head + left > channel->grows_at))
        sparse_channel_grow(channel);
    if (SPARSE_UNLIKELY(left > UNCUT_BYTES) && !by_cma) {
        size_t cut = sparse_max(step->bytes / CUTS & -(size_t)SPARSE_LINE, UNCUT_BYTES);
        cut = sparse_min(cut, channel->slot_bytes);
        bytes = sparse_min(left, step->flags & SPARSE_ELEMENTS ? whole_elements(run, cut) : cut);
    }
    char *slot = sparse_channel_reserve(channel, by_cma ? 0 : bytes, (int)count);
    if (SPARSE_UNLIKELY(!slot))
        return SPARSE_BLOCKED;
    int status = by_cma ? OMPI_SUCCESS : fill(run, step, slot, bytes);
    if (status != OMPI_SUCCESS)
        return status;
    uint64_t flags = run->signature | (by_cma ? SPARSE_STAMP_CMA : SPARSE_STAMP_SLOT) |
                     (bytes == left ? SPARSE_STAMP_LAST : 0);
    sparse_channel_announce(channel, readers, (int)count, flags, by_cma ? by_cma : slot, bytes);
    if (by_cma)
        run->borrowed = true;
    run->sent = bytes == left ? 0 : run->sent + bytes;
    if (SPARSE_UNLIKELY(sparse_counting) && bytes == left)
        sparse_count_messages(by_cma ? SPARSE_BY_CMA : SPARSE_BY_SHM, count);
    return OMPI_SUCCESS;
}

__attribute__((noinline)) static int publish_all(struct sparse_run *run,
                                                 const struct sparse_step *step, const int *readers)
{
    int status;
    do
        status = publish_fragment(run, step, readers, step->count, step->bytes - run->sent);
    while (status == OMPI_SUCCESS && run->sent);
    return status;
}

/* For one fragment and one reader, the compiler can drop most of the work. */
int sparse_publish_fragments(struct sparse_run *run, const struct sparse_step *step,
                             const int *readers)
{
    return step->count == 1 && step->bytes < UNCUT_BYTES
               ? publish_fragment(run, step, readers, 1, step->bytes)
               : publish_all(run, step, readers);
}

int sparse_push(struct sparse_run *run, const struct sparse_step *end)
{
    for (; run->unsent < end; run->unsent++) {
        int status =
            run->unsent->kind == SPARSE_PUBLISH ? sparse_publish(run, run->unsent) : OMPI_SUCCESS;
        if (status != OMPI_SUCCESS)
            return status;
    }
    run->unsent = NULL;
    return OMPI_SUCCESS;
}

/* `data` holds the bytes of the message from `offset` on. */
static int deliver_from(struct sparse_run *run, const struct sparse_step *step, size_t offset,
                        const char *data, size_t bytes)
{
    struct sparse_data target = sparse_resolve(run, step->target, offset, bytes);
    struct sparse_data message = sparse_plain(data);
    if (step->kind == SPARSE_READ)
        return sparse_move(run, target, message, bytes);
    struct sparse_data other = sparse_resolve(run, step->other, offset, bytes);
    return step->flags & SPARSE_SWAPPED ? sparse_combine(run, target, other, message, bytes)
                                        : sparse_combine(run, target, message, other, bytes);
}

/* Slots stay unmapped where memory is short, so this must work without the heap too. */
static int fetch_and_deliver(struct sparse_run *run, const struct sparse_step *step,
                             const struct sparse_fragment *fragment)
{
    size_t bytes = fragment->bytes;
    char *target = step->kind == SPARSE_READ
                       ? sparse_resolve(run, step->target, run->done, bytes).pointer
                       : NULL;
    if (target)
        return sparse_fragment_fetch(run->channel, step->peer, fragment, 0, target, bytes)
                   ? OMPI_SUCCESS
                   : OMPI_ERR_IN_ERRNO;
    _Alignas(SPARSE_LINE) char small[SPARSE_LARGEST_SLOT_ELEMENT];
    char *large = bytes > sizeof small ? sparse_pool_take(sparse_min(bytes, BOUNCE_BYTES)) : NULL;
    char *bounce = large ? large : small;
    size_t most = large ? BOUNCE_BYTES : sizeof small;
    if (step->kind == SPARSE_READ_COMBINE)
        most = whole_elements(run, most);
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += most) {
        size_t part = sparse_min(most, bytes - done);
        status = sparse_fragment_fetch(run->channel, step->peer, fragment, done, bounce, part)
                     ? deliver_from(run, step, run->done + done, bounce, part)
                     : OMPI_ERR_IN_ERRNO;
    }
    sparse_pool_give(large);
    return status;
}

int sparse_consume(struct sparse_run *run, const struct sparse_step *step,
                   const struct sparse_fragment *fragment)
{
    if (!fragment->bytes)
        return OMPI_SUCCESS;
    const char *data = sparse_fragment_data(run->channel, step->peer, fragment);
    return data ? deliver_from(run, step, run->done, data, fragment->bytes)
                : fetch_and_deliver(run, step, fragment);
}
