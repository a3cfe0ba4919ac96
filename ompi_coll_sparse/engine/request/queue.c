#include "engine/request/queue.h"

#include "engine/request/thread.h"
#include "engine/request/window.h"
#include "engine/run/backoff.h"
#include "engine/run/steps.h"
#include "engine/settings.h"
#include "compat/sanitizer.h"

#include <sched.h>

/* Open MPI issues the next iallreduce of a pending MPI_Comm_idup within two passes of progress
 * after the last one ends. Ending them further apart makes all ranks issue them in one order. */
enum { PASSES_BETWEEN_INTERNAL = 3 };

/* Tuning constants, for calls so large that they take many visits: the polls between two looks at
 * their transfers; and the gap after which visits count as seldom. */
enum { LARGE_BYTES = 256 << 10, MOST_POLLS = 16, SELDOM_NANOSECONDS = 200000 };

static atomic_bool progress_lock;
static _Atomic uint64_t last_visit;     /* when that to a large call ended */
static sparse_request_t *_Atomic inbox; /* the newest first */
static struct sparse_lane
    *_Atomic busy; /* changed under the progress lock; atomic for a glance without */

bool sparse_progress_trylock(void)
{
    if (opal_using_threads())
        return !atomic_exchange_explicit(&progress_lock, true, memory_order_acquire);
    bool taken = atomic_load_explicit(&progress_lock, memory_order_relaxed);
    atomic_store_explicit(&progress_lock, true, memory_order_relaxed);
    return !taken;
}

void sparse_progress_unlock(void)
{
    atomic_store_explicit(&progress_lock, false, memory_order_release);
}

static struct sparse_lane *first_busy(void)
{
    return atomic_load_explicit(&busy, memory_order_relaxed);
}

static void mark_busy(struct sparse_lane *lane)
{
    if (lane->is_busy)
        return;
    lane->is_busy = true;
    lane->next_busy = first_busy();
    atomic_store_explicit(&busy, lane, memory_order_relaxed);
}

static void enqueue(sparse_request_t *request)
{
    struct sparse_lane *lane = request->lane;
    request->next = NULL;
    *(lane->first ? &lane->last->next : &lane->first) = request;
    lane->last = request;
}

void sparse_empty_inbox(void)
{
    if (!atomic_load_explicit(&inbox, memory_order_relaxed))
        return;
    sparse_request_t *oldest = NULL, *request = atomic_exchange(&inbox, NULL);
    for (sparse_request_t *next; request; request = next) {
        next = request->next;
        request->next = oldest;
        oldest = request;
    }
    for (sparse_request_t *next; oldest; oldest = next) {
        next = oldest->next;
        enqueue(oldest);
        mark_busy(oldest->lane);
    }
}

static int begin(sparse_request_t *request)
{
    struct sparse_lane *lane = request->lane;
    const struct sparse_call *call = &request->arguments.call;
    if (!sparse_request_enter(request))
        return lane->error;
    struct sparse_signature signature =
        request->signature.number
            ? request->signature
            : sparse_journal_sign(&lane->watch.journal, call, call->collective, request->key.bytes);
    int status = sparse_lane_begin(lane, request->entry, call, call->collective, signature);
    request->running = status == OMPI_SUCCESS;
    lane->run.lends = false;
    return status;
}

/* For the first call of a lane without a window. Returns whether it has ended. */
static bool advance(struct sparse_lane *lane, sparse_advance_fn *how)
{
    sparse_request_t *request = lane->first;
    int status = request->running ? OMPI_SUCCESS : begin(request);
    if (status == OMPI_SUCCESS)
        status = how(&lane->run);
    if (status == SPARSE_BLOCKED)
        return false;
    lane->first = request->next;
    sparse_request_end(request, status);
    return true;
}

static bool runs_large_call(const struct sparse_lane *lane)
{
    const struct sparse_blocks *blocks =
        !lane->window && lane->first && lane->first->running ? lane->first->entry->blocks : NULL;
    return blocks && (blocks[SPARSE_INPUT].total >= LARGE_BYTES ||
                      blocks[SPARSE_OUTPUT].total >= LARGE_BYTES);
}

static void advance_in_turn(struct sparse_lane *lane, sparse_advance_fn *how)
{
    /* The slots hold too little for a reader who comes seldom. A rule that asks for them stands. */
    if (runs_large_call(lane)) {
        const struct sparse_rule *rule =
            lane->first->entry->verdict.decision.rule[SPARSE_INTRA_NODE];
        lane->run.lends = rule && rule->built_in && sparse_now() - last_visit > SELDOM_NANOSECONDS;
    }
    while (lane->first && advance(lane, how))
        how = sparse_backoff_advance;
    /* One pass of Open MPI's progress takes one message from each connection. */
    bool moves = true;
    for (int polls = 2; moves && runs_large_call(lane);
         polls = sparse_smaller(2 * polls, MOST_POLLS)) {
        uint32_t before = sparse_transfers_open(&lane->run);
        for (int poll = 0; before && poll < polls; poll++)
            sparse_progress_without_yielding();
        moves = sparse_transfers_open(&lane->run) < before;
        if (moves)
            advance(lane, sparse_backoff_advance);
    }
}

/* Only the program's own threads end Open MPI's calls. The progress thread may have kept Open MPI
 * from looking at its requests, so a pass counts only if that thread had no part in it, or has made
 * a whole one of its own meanwhile. Returns the events. */
static int advance_internal(struct sparse_lane *lane, sparse_advance_fn *how)
{
    int events = lane->pause > 0;
    unsigned epoch = sparse_thread_epoch();
    if (lane->pause) {
        lane->pause -=
            epoch == lane->epoch ? epoch % 2 == 0 : epoch - lane->epoch >= 2 + lane->epoch % 2;
        sparse_thread_ask_for_gap();
    }
    lane->epoch = epoch;
    if (!lane->pause && lane->first && !lane->ended)
        advance(lane, how);
    if (lane->ended && lane->first)
        lane->pause = PASSES_BETWEEN_INTERNAL;
    return events;
}

/* From here on another thread may free a request, and with the last its lane. */
static int complete(struct sparse_lane *lane)
{
    int events = 0;
    sparse_request_t *request = lane->ended;
    lane->ended = NULL;
    for (sparse_request_t *next; request; request = next, events++) {
        next = request->next;
        if (request->status != OMPI_SUCCESS) /* for its error handler */
            request->super.super.req_mpi_object.comm = request->comm;
        if (request->arguments.call.collective == SPARSE_REDUCE_SCATTER)
            sparse_clear_fortran_arrays(&request->super, false);
        request->super.super.req_status.MPI_ERROR = request->status;
        sparse_complete(&request->super.super);
    }
    return events;
}

/* Under the progress lock. Returns the number of events. */
static int advance_lanes(sparse_advance_fn *how, bool *large)
{
    int events = 0;
    struct sparse_lane *lane = first_busy();
    atomic_store_explicit(&busy, NULL, memory_order_relaxed);
    for (struct sparse_lane *next; lane; lane = next) {
        next = lane->next_busy;
        if (!lane->internal)
            (lane->window ? sparse_window_advance : advance_in_turn)(lane, how);
        else if (!sparse_in_progress_thread)
            events += advance_internal(lane, how);
        *large = *large || runs_large_call(lane);
        lane->is_busy = false;
        /* A binding writes into a request after it has started, which the thread must not cross. */
        if (!sparse_window_is_idle(lane) || sparse_in_progress_thread)
            mark_busy(lane);
        if (!sparse_in_progress_thread)
            events += complete(lane);
    }
    return events;
}

/* Giving way under the progress lock holds up all other lanes and threads. */
static bool is_alone(const struct sparse_lane *lane)
{
    return lane && !lane->next_busy && !opal_using_threads() &&
           (lane->window ? sparse_window_runs_one(lane) : lane->first && lane->first->running);
}

int sparse_progress(void)
{
    int events = opal_progress_yield_when_idle && sparse_yields_itself;
    if ((!first_busy() && !atomic_load_explicit(&inbox, memory_order_relaxed)) ||
        !sparse_progress_trylock())
        return events;
    bool large = false;
    if (sparse_settings.progress_thread && !sparse_in_progress_thread)
        sparse_thread_stand_back();
    sparse_empty_inbox();
    events += advance_lanes(sparse_backoff_advance, &large);
    /* Yielding before Open MPI polls its sockets lets the next pass use what they deliver. */
    bool yields = !events && opal_progress_yield_when_idle,
         alone = yields && is_alone(first_busy());
    if (alone) {
        last_visit = large ? sparse_now() : 0;
        advance_lanes(sparse_backoff_give_way, &large);
    }
    sparse_progress_unlock();
    if (yields && !alone)
        sched_yield();
    if (large)
        last_visit = sparse_now();
    return events + yields;
}

void sparse_launch(sparse_request_t *request, struct sparse_entry *entry, bool locked)
{
    struct sparse_lane *lane = request->lane;
    ompi_request_t *base = &request->super.super;
    base->req_complete = REQUEST_PENDING;
    base->req_state = OMPI_REQUEST_ACTIVE;
    base->req_status.MPI_ERROR = OMPI_SUCCESS;
    request->entry = entry;
    request->running = false;
    request->started = sparse_counting ? sparse_now() : 0;
    if (sparse_settings.progress_thread && !lane->internal)
        sparse_thread_add_request();
    if (!locked) {
        request->next = atomic_load(&inbox);
        while (!atomic_compare_exchange_weak(&inbox, &request->next, request))
            continue;
        return;
    }
    bool first = sparse_window_is_idle(lane) && !(lane->internal && lane->ended);
    enqueue(request);
    if (!lane->window && first)
        advance(lane, sparse_backoff_advance);
    else if (first)
        sparse_window_advance(lane, sparse_backoff_advance);
    else if (lane->window)
        sparse_window_fill(lane);
    if (runs_large_call(lane))
        last_visit = sparse_now();
    if (lane->is_busy || !lane->ended || lane->internal || sparse_lane_owes_progress(lane))
        mark_busy(lane);
    else
        complete(lane);
    sparse_progress_unlock();
}
