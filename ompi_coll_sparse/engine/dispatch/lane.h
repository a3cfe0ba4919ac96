/* A sequence of calls that all ranks make in the same order.
 *
 * A communicator has a lane for its blocking calls, a few for the user's non-blocking calls, one
 * for Open MPI's own, and one for each persistent request. Each has its own tag, channel and plans,
 * so nothing ties the order of one to that of another.
 */
#ifndef SPARSE_LANE_H
#define SPARSE_LANE_H

#include "engine/shm/attach.h"
#include "engine/dispatch/cache.h"
#include "engine/watch/own_block.h"
#include "engine/watch/watch.h"

enum { SPARSE_CALLS_PER_PROGRESS = 16 }; /* a tuning constant */

struct sparse_lane {
    struct sparse_cache cache;
    unsigned calls;
    int error; /* once set, the ranks are out of step for good */
    struct sparse_watch watch;
    struct sparse_run run;

    struct sparse_context *context;
    enum sparse_form form;
    bool internal;
    uint64_t credit, price; /* earned towards a channel, and the credit at which to try for one */
    int partners;           /* other lanes that take turns with it, whose calls count as well */
    struct sparse_attachment *attachment;
    struct sparse_history history;
    struct sparse_neighborhood *neighborhood; /* made by the first neighbour collective */
    struct sparse_discovery *discovery;

    /* For non-blocking lanes. */
    struct sparse_request *first, *last; /* the queue */
    struct sparse_request *ended;        /* but not yet completed */
    struct sparse_window *window;        /* without one, calls run one after another, on `run` */
    struct sparse_lane *next_busy;
    bool is_busy;
    int pause;
    unsigned epoch; /* the progress thread's, at the last pass */
};

/* `tag` is from sparse_lane_tag, or for a persistent request one of its own. */
struct sparse_lane *sparse_lane_new(struct sparse_context *context, enum sparse_form form, int tag);
void sparse_lane_free(struct sparse_lane *lane);

/* Makes a run, which starts as all zeros, fit for the lane's calls. */
void sparse_lane_equip(struct sparse_lane *lane, struct sparse_run *run, int tag);

/* The entry for a call; `verdict` is NULL if it has not been taken yet. NULL on an error. */
struct sparse_entry *sparse_lane_enter(struct sparse_lane *lane, const struct sparse_key *key,
                                       const struct sparse_verdict *verdict);

/* Whether the next call will try for a channel, if it has this entry. */
bool sparse_lane_earns_channel(const struct sparse_lane *lane, const struct sparse_entry *entry);

/* Learns the edges that the call needs, attaches shared memory if it has earned it, and plans. Call
 * again if it is blocked. */
int sparse_lane_prepare(struct sparse_lane *lane, struct sparse_run *run,
                        struct sparse_entry *entry, const struct sparse_call *call);

/* Whether the counts are those that the entry was planned for. Clears `packed` unless the blocks
 * follow each other in the order of the positions. */
SPARSE_INLINE bool sparse_same_counts(const struct sparse_blocks *blocks,
                                      const struct sparse_side *side, bool typed, bool *packed)
{
    size_t size = typed ? 0 : side->type->super.size;
    for (int position = 0; position < blocks->layout->ranks; position++) {
        int rank = sparse_layout_rank(blocks->layout, position);
        size_t start = blocks->starts[position], count = sparse_count_at(side->counts, rank);
        if (typed)
            size = count ? side->types[rank]->super.size : 0;
        if (count * size != blocks->starts[position + 1] - start)
            return false;
        if (side->offsets && sparse_offset_at(side->offsets, rank) * size != start && count)
            *packed = false;
    }
    return true;
}

/* Points a space at the user's buffer, and returns whether the entry's plan suits it. */
SPARSE_INLINE bool sparse_lane_bind(struct sparse_run *run, const struct sparse_entry *entry,
                                    const struct sparse_call *call,
                                    enum sparse_collective collective, enum sparse_space space)
{
    const struct sparse_side *side =
        sparse_side_of(call, collective, space, call->root == run->comm->c_my_rank,
                       sparse_key_flags(&entry->key) & SPARSE_IN_PLACE);
    const struct sparse_blocks *blocks = &entry->blocks[space];
    if (!side)
        return true;
    bool packed = blocks->in_a_row, typed = sparse_has_a_type_for_each_block(collective);
    if (sparse_has_trait(collective, SPARSE_VARIES) && blocks->starts) {
        packed = packed || (side->offsets && !typed);
        if (!sparse_same_counts(blocks, side, typed, &packed))
            return false;
    }
    run->views[space] = (struct sparse_view){side, blocks};
    run->direct[space] = 0;
    if (packed && sparse_is_contiguous(side->type)) {
        run->base[space] = sparse_displace(side->buffer, side->type->super.true_lb);
        run->direct[space] = sparse_on_device(run->base[space]) ? 0 : blocks->total;
    }
    return true;
}

SPARSE_INLINE bool sparse_lane_bind_both(struct sparse_run *run, const struct sparse_entry *entry,
                                         const struct sparse_call *call,
                                         enum sparse_collective collective)
{
    return sparse_lane_bind(run, entry, call, collective, SPARSE_INPUT) &&
           sparse_lane_bind(run, entry, call, collective, SPARSE_OUTPUT);
}

/* Makes a run ready for the call. A repeated call needs nothing that is not inlined. */
SPARSE_INLINE int sparse_lane_set_up(struct sparse_lane *lane, struct sparse_run *run,
                                     struct sparse_entry *entry, const struct sparse_call *call,
                                     enum sparse_collective collective)
{
    if (__builtin_expect(!entry->ready || !sparse_lane_bind_both(run, entry, call, collective),
                         0)) {
        int status = sparse_lane_prepare(lane, run, entry, call);
        if (status != OMPI_SUCCESS)
            return status;
    }
    if (call->op) {
        run->op = call->op;
        run->type = call->receive.type;
        run->kernel = sparse_kernel_for(run->op, run->type);
        run->uncut = sparse_key_flags(&entry->key) & SPARSE_UNCUT;
    }
    lane->calls++;
    sparse_run_begin(run, &entry->plan);
    return OMPI_SUCCESS;
}

/* Enters the call in the journal, and sets up the lane's own run. */
SPARSE_INLINE int sparse_lane_begin(struct sparse_lane *lane, struct sparse_entry *entry,
                                    const struct sparse_call *call,
                                    enum sparse_collective collective,
                                    struct sparse_signature signature)
{
    if (SPARSE_LIKELY(!lane->attachment && !lane->discovery)) {
        lane->run.signature = sparse_signature_word(&signature);
        sparse_journal_add(&lane->watch.journal, signature);
        int status = sparse_check_own_block(&lane->watch.journal, call, collective,
                                            sparse_key_flags(&entry->key) & SPARSE_IN_PLACE);
        if (SPARSE_UNLIKELY(status != OMPI_SUCCESS))
            return status;
    }
    return sparse_lane_set_up(lane, &lane->run, entry, call, collective);
}

/* A rank that never has to wait must still progress what others expect of it now and then. */
static inline bool sparse_lane_owes_progress(const struct sparse_lane *lane)
{
    return lane->calls % SPARSE_CALLS_PER_PROGRESS == 0;
}

/* Others may be waiting for this rank, so the user must hear of it even if errors return. Returns
 * the MPI error code. */
int sparse_set_up_failed(ompi_communicator_t *comm, int status);

/* Records an error, after which every call of the lane fails, and returns it. */
int sparse_lane_fail(struct sparse_lane *lane, int status);

#endif
