#include "engine/request/queue.h"

#include "engine/run/backoff.h"
#include "compat/sanitizer.h"

#include <sched.h>

/* Open MPI issues the next iallreduce of a pending MPI_Comm_idup within two passes of progress
 * after the last one ends. Ending them further apart makes all ranks issue them in one order. */
enum { PASSES_BETWEEN_INTERNAL = 3 };

static atomic_bool progress_lock;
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

static void enqueue(sparse_request_t *request)
{
    struct sparse_lane *lane = request->lane;
    request->next = NULL;
    if (lane->first) {
        lane->last->next = request;
    } else {
        lane->first = request;
        lane->next_busy = first_busy();
        atomic_store_explicit(&busy, lane, memory_order_relaxed);
    }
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
    }
}

static int begin(sparse_request_t *request)
{
    struct sparse_lane *lane = request->lane;
    const struct sparse_call *call = &request->arguments.call;
    if (!request->entry)
        request->entry = sparse_cache_find(&lane->cache, &request->key);
    if (!request->entry &&
        !(request->entry = sparse_lane_enter(lane, &request->key, &request->verdict)))
        return lane->error;
    return sparse_lane_begin(lane, request->entry, call, call->collective);
}

/* The request is the first of its lane. Returns whether it has ended. */
static bool advance(sparse_request_t *request, int (*how)(struct sparse_run *))
{
    if (request->state == SPARSE_WAITING && (request->status = begin(request)) == OMPI_SUCCESS)
        request->state = SPARSE_RUNNING;
    if (request->state == SPARSE_RUNNING)
        request->status = how(&request->lane->run);
    if (request->status != SPARSE_BLOCKED)
        request->state = SPARSE_ENDED;
    return request->state == SPARSE_ENDED;
}

/* From here on another thread may free the request, and with it the lane. */
static void complete(sparse_request_t *request)
{
    if (request->status != OMPI_SUCCESS) {
        sparse_lane_fail(request->lane, request->status);
        request->super.super.req_mpi_object.comm = request->comm; /* for its error handler */
    } else if (request->started) {
        sparse_count_call(request->arguments.call.collective, request->entry->verdict.name, 0,
                          request->entry->verdict.bytes, request->started);
    }
    if (request->arguments.call.collective == SPARSE_REDUCE_SCATTER)
        sparse_clear_fortran_arrays(&request->super, false);
    request->super.super.req_status.MPI_ERROR = request->status;
    sparse_complete(&request->super.super);
}

/* Under the progress lock. Returns the number of events. */
static int advance_lanes(int (*how)(struct sparse_run *))
{
    int events = 0;
    struct sparse_lane *lane = first_busy(), *kept = NULL;
    for (struct sparse_lane *next; lane; lane = next) {
        bool pending = true;
        next = lane->next_busy;
        if (lane->pause > 0) {
            lane->pause--;
            events++;
        }
        while (pending && !lane->pause && advance(lane->first, how)) {
            sparse_request_t *request = lane->first;
            pending = (lane->first = request->next);
            if (pending && lane->internal)
                lane->pause = PASSES_BETWEEN_INTERNAL;
            complete(request);
            how = sparse_backoff_advance;
            events++;
        }
        if (pending) {
            lane->next_busy = kept;
            kept = lane;
        }
    }
    atomic_store_explicit(&busy, kept, memory_order_relaxed);
    return events;
}

/* Giving way under the progress lock holds up all other lanes and threads. */
static bool is_alone(const struct sparse_lane *lane)
{
    return lane && !lane->next_busy && lane->first->state == SPARSE_RUNNING &&
           !opal_using_threads();
}

int sparse_progress(void)
{
    int events = opal_progress_yield_when_idle && sparse_yields_itself;
    if ((!first_busy() && !atomic_load_explicit(&inbox, memory_order_relaxed)) ||
        !sparse_progress_trylock())
        return events;
    sparse_empty_inbox();
    events += advance_lanes(sparse_backoff_advance);
    /* Yielding before Open MPI polls its sockets lets the next pass use what they deliver. */
    bool yields = !events && opal_progress_yield_when_idle,
         alone = yields && is_alone(first_busy());
    if (alone)
        advance_lanes(sparse_backoff_give_way);
    sparse_progress_unlock();
    if (yields && !alone)
        sched_yield();
    return events + yields;
}

void sparse_launch(sparse_request_t *request, struct sparse_entry *entry, bool locked)
{
    ompi_request_t *base = &request->super.super;
    base->req_complete = REQUEST_PENDING;
    base->req_state = OMPI_REQUEST_ACTIVE;
    base->req_status.MPI_ERROR = OMPI_SUCCESS;
    request->entry = entry;
    request->state = SPARSE_WAITING;
    request->started = sparse_counting ? sparse_now() : 0;
    if (!locked) {
        request->next = atomic_load(&inbox);
        while (!atomic_compare_exchange_weak(&inbox, &request->next, request))
            continue;
        return;
    }
    struct sparse_lane *lane = request->lane;
    if (!lane->first && advance(request, sparse_backoff_advance) && !lane->internal &&
        !sparse_lane_owes_progress(lane))
        complete(request);
    else
        enqueue(request);
    sparse_progress_unlock();
}
