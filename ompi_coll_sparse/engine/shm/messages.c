/* Shared-memory steps: how a message is cut into cells, and put together again. */
#include "engine/counters.h"
#include "engine/run/steps.h"

/* Tuning constants. Below LEND_BYTES, a system call costs more than two copies. */
enum { CUTS = 2, LEND_BYTES = 4 << 10 };
enum { FETCH_BYTES = 128 << 10 };

static size_t whole_elements(const struct sparse_run *run, size_t bytes)
{
    size_t unit = run->plan->problem.unit;
    return (unit & (unit - 1)) == 0 ? bytes & -unit : bytes - bytes % unit;
}

static int publish_in_cells(struct sparse_run *run, const struct sparse_step *step,
                            const int *members)
{
    int status = OMPI_SUCCESS;
    for (uint32_t i = 0; i < step->count && status == OMPI_SUCCESS; i++) {
        struct sparse_link *link = &run->channel->links[members[i]];
        struct sparse_cell *cell = sparse_link_next(run->channel, link);
        if (step->bytes)
            status = sparse_move(run, sparse_plain(cell->payload),
                                 sparse_resolve(run, step->source, 0, step->bytes), step->bytes);
        if (status == OMPI_SUCCESS)
            sparse_link_stamp(link, cell, SPARSE_STAMP_LAST | step->bytes);
    }
    return status;
}

static int fill(struct sparse_run *run, char *slot, struct sparse_data source, size_t bytes)
{
    if (!source.pointer)
        return sparse_move_slowly(run, sparse_plain(slot), source, bytes);
    sparse_fill_slot(run->channel, slot, source.pointer, bytes);
    return OMPI_SUCCESS;
}

/* Publishes the next piece, and adds it to `run->sent`. */
static int publish_piece(struct sparse_run *run, const struct sparse_step *step, const int *members)
{
    struct sparse_channel *channel = run->channel;
    size_t left = step->bytes - run->sent, bytes = left;
    struct sparse_data source = {0};
    if ((step->flags & SPARSE_BY_REFERENCE) && channel->may_lend && left >= LEND_BYTES)
        source = sparse_resolve(run, step->source, run->sent, left);
    bool lent = source.pointer;
    if (!lent && left > SPARSE_UNCUT_BYTES) {
        size_t cut = sparse_max(step->bytes / CUTS & -(size_t)SPARSE_LINE, SPARSE_UNCUT_BYTES);
        cut = sparse_min(cut, channel->slot_bytes);
        bytes = sparse_min(left, step->flags & SPARSE_ELEMENTS ? whole_elements(run, cut) : cut);
    }
    char *slot = sparse_channel_reserve(channel, lent ? 0 : bytes, (int)step->count);
    if (!slot)
        return SPARSE_BLOCKED;
    int status = lent ? OMPI_SUCCESS
                      : fill(run, slot, sparse_resolve(run, step->source, run->sent, bytes), bytes);
    if (status != OMPI_SUCCESS)
        return status;
    uint32_t flags = (lent ? SPARSE_STAMP_REFERENCE : SPARSE_STAMP_SLOT) |
                     (bytes == left ? SPARSE_STAMP_LAST : 0);
    sparse_channel_announce(channel, members, (int)step->count, flags, lent ? source.pointer : slot,
                            bytes);
    run->borrowed = run->borrowed || lent;
    run->sent += bytes;
    if (sparse_counting && bytes == left)
        sparse_count_messages(lent ? SPARSE_BY_CMA : SPARSE_BY_SHM, step->count);
    return OMPI_SUCCESS;
}

static int publish(struct sparse_run *run, const struct sparse_step *step)
{
    const int *members = step->count == 1 ? &step->peer : run->plan->peers + step->first;
    int status;
    do {
        for (uint32_t i = 0; i < step->count; i++)
            if (!sparse_link_has_room(run->channel, &run->channel->links[members[i]]))
                return SPARSE_BLOCKED;
        if (step->bytes <= SPARSE_CELL_BYTES) {
            if (sparse_counting)
                sparse_count_messages(SPARSE_BY_SHM, step->count);
            return publish_in_cells(run, step, members);
        }
        status = publish_piece(run, step, members);
    } while (status == OMPI_SUCCESS && run->sent < step->bytes);
    return status;
}

int sparse_push(struct sparse_run *run, const struct sparse_step *end)
{
    for (; run->unsent < end; run->unsent++) {
        int status = run->unsent->kind == SPARSE_PUBLISH ? publish(run, run->unsent) : OMPI_SUCCESS;
        if (status != OMPI_SUCCESS)
            return status;
        run->sent = 0;
    }
    run->unsent = NULL;
    return OMPI_SUCCESS;
}

/* Takes the next bytes of the message, which are in `piece`. */
static inline int deliver(struct sparse_run *run, const struct sparse_step *step, const char *piece,
                          size_t bytes)
{
    size_t done = run->done;
    run->done += bytes;
    struct sparse_data target = sparse_resolve(run, step->target, done, bytes);
    struct sparse_data message = sparse_plain(piece);
    if (step->kind == SPARSE_READ)
        return sparse_move(run, target, message, bytes);
    struct sparse_data other = sparse_resolve(run, step->other, done, bytes);
    return step->flags & SPARSE_SWAPPED ? sparse_combine(run, target, other, message, bytes)
                                        : sparse_combine(run, target, message, other, bytes);
}

static int fetch(struct sparse_run *run, const struct sparse_step *step, pid_t pid,
                 uint64_t address, size_t bytes)
{
    char *target = step->kind == SPARSE_READ
                       ? sparse_resolve(run, step->target, run->done, bytes).pointer
                       : NULL;
    if (target) {
        run->done += bytes;
        return sparse_fetch(pid, target, address, bytes) ? OMPI_SUCCESS : OMPI_ERR_IN_ERRNO;
    }
    size_t most = step->kind == SPARSE_READ ? FETCH_BYTES : whole_elements(run, FETCH_BYTES);
    char *bounce = sparse_pool_take(sparse_min(most, bytes));
    int status = bounce ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
    for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += most) {
        size_t part = sparse_min(most, bytes - done);
        status = sparse_fetch(pid, bounce, address + done, part) ? deliver(run, step, bounce, part)
                                                                 : OMPI_ERR_IN_ERRNO;
    }
    sparse_pool_give(bounce);
    return status;
}

int sparse_read(struct sparse_run *run, const struct sparse_step *step)
{
    struct sparse_link *link = &run->channel->links[step->peer];
    for (;;) {
        uint32_t flags;
        /* The peer may be waiting for what we have yet to publish. */
        int spins = run->unsent ? 0 : run->spins;
        const struct sparse_cell *cell = sparse_link_peek(run->channel, link, spins, &flags);
        if (!cell)
            return SPARSE_BLOCKED;
        bool inside = !(flags & (SPARSE_STAMP_SLOT | SPARSE_STAMP_REFERENCE));
        size_t bytes = inside ? flags & SPARSE_STAMP_LENGTH : cell->elsewhere.bytes;
        int status = OMPI_SUCCESS;
        if (bytes > step->bytes - run->done)
            return MPI_ERR_TRUNCATE;
        if (flags & SPARSE_STAMP_REFERENCE)
            status = fetch(run, step, link->pid, cell->elsewhere.where, bytes);
        else if (bytes)
            status =
                deliver(run, step,
                        inside ? cell->payload : link->their_slots + cell->elsewhere.where, bytes);
        sparse_link_consume(link);
        if (status != OMPI_SUCCESS || (flags & SPARSE_STAMP_LAST)) {
            run->done = 0;
            return status;
        }
        if (run->unsent && (status = sparse_push(run, step)) != SPARSE_BLOCKED &&
            status != OMPI_SUCCESS)
            return status;
    }
}
