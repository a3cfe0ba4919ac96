/* One thread at a time runs all non-blocking lanes: the one that holds the baton. Nobody waits for
 * it, since the PML can call progress, and progress can start calls. A call that cannot take the
 * baton leaves its request in the inbox. */
#include "engine/request.h"

#include "engine/arguments.h"
#include "engine/crowd.h"
#include "engine/handover.h"

#include <pthread.h>
#include <sched.h>

/* Open MPI issues the next iallreduce of a pending MPI_Comm_idup within two passes of progress
 * after the last one ends. Ending them further apart makes all ranks issue them in one order. */
enum { PASSES_BETWEEN_INTERNAL = 3 };

typedef struct sparse_request {
    ompi_coll_base_nbc_request_t super;
    struct sparse_request *next;
    struct sparse_lane *lane;
    struct sparse_arguments arguments;
    struct sparse_key key;
    struct sparse_entry *entry;
    enum { WAITING, RUNNING, ENDED } state;
    int status;
    uint64_t started;              /* 0 unless it is counted */
    struct sparse_verdict verdict; /* for want of an entry */
} sparse_request_t;

static OBJ_CLASS_INSTANCE(sparse_request_t, ompi_coll_base_nbc_request_t, NULL, NULL);

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static sparse_request_t *spare;
static atomic_bool baton;
static sparse_request_t *_Atomic inbox;  /* the newest first */
static struct sparse_lane *_Atomic busy; /* changed under the baton; atomic for a glance without */

static bool take_baton(void)
{
    if (opal_using_threads())
        return !atomic_exchange_explicit(&baton, true, memory_order_acquire);
    bool taken = atomic_load_explicit(&baton, memory_order_relaxed);
    atomic_store_explicit(&baton, true, memory_order_relaxed);
    return !taken;
}

static void drop_baton(void)
{
    atomic_store_explicit(&baton, false, memory_order_release);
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

static void empty_inbox(void)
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
    if (request->state == WAITING && (request->status = begin(request)) == OMPI_SUCCESS)
        request->state = RUNNING;
    if (request->state == RUNNING)
        request->status = how(&request->lane->run);
    if (request->status != SPARSE_BLOCKED)
        request->state = ENDED;
    return request->state == ENDED;
}

/* From here on another thread may free the request, and with it the lane. */
static void complete(sparse_request_t *request)
{
    if (request->status != OMPI_SUCCESS)
        sparse_lane_fail(request->lane, request->status);
    else if (request->started)
        sparse_count_call(request->arguments.call.collective, request->entry->verdict.name, 0,
                          request->entry->verdict.bytes, request->started);
    const struct sparse_call *call = &request->arguments.call;
    if (call->collective == SPARSE_ALLTOALLW && !request->super.super.req_persistent)
        sparse_replace_type_arrays(&request->super, call->send.types, call->receive.types);
    request->super.super.req_status.MPI_ERROR = request->status;
    sparse_complete(&request->super.super);
}

/* Under the baton. Returns the number of events. */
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
            how = sparse_crowd_advance;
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

/* Giving way under the baton holds up all other lanes and threads. */
static bool is_alone(const struct sparse_lane *lane)
{
    return lane && !lane->next_busy && lane->first->state == RUNNING && !opal_using_threads();
}

/* Returns the number of events, which keeps Open MPI from yielding while there is work. */
static int progress(void)
{
    int events = opal_progress_yield_when_idle && sparse_yields_itself;
    if ((!first_busy() && !atomic_load_explicit(&inbox, memory_order_relaxed)) || !take_baton())
        return events;
    empty_inbox();
    events += advance_lanes(sparse_crowd_advance);
    /* Yielding before Open MPI polls its sockets lets the next pass use what they deliver. */
    bool yields = !events && opal_progress_yield_when_idle,
         alone = yields && is_alone(first_busy());
    if (alone)
        advance_lanes(sparse_crowd_give_way);
    drop_baton();
    if (yields && !alone)
        sched_yield();
    return events + yields;
}

static void launch(sparse_request_t *request, struct sparse_entry *entry, bool has_baton)
{
    ompi_request_t *base = &request->super.super;
    base->req_complete = REQUEST_PENDING;
    base->req_state = OMPI_REQUEST_ACTIVE;
    base->req_status.MPI_ERROR = OMPI_SUCCESS;
    request->entry = entry;
    request->state = WAITING;
    request->started = sparse_counting ? sparse_now() : 0;
    if (!has_baton) {
        request->next = atomic_load(&inbox);
        while (!atomic_compare_exchange_weak(&inbox, &request->next, request))
            continue;
        return;
    }
    struct sparse_lane *lane = request->lane;
    if (!lane->first && advance(request, sparse_crowd_advance) && !lane->internal &&
        !sparse_lane_owes_progress(lane))
        complete(request);
    else
        enqueue(request);
    drop_baton();
}

static int restart(size_t count, ompi_request_t **requests)
{
    for (size_t i = 0; i < count; i++)
        launch((sparse_request_t *)requests[i], NULL, take_baton());
    return OMPI_SUCCESS;
}

/* Puts a request among the spare ones; or given NULL, takes one if there is any. */
static sparse_request_t *swap_spare(sparse_request_t *given)
{
    bool threads = opal_using_threads();
    if (threads)
        pthread_mutex_lock(&spare_lock);
    sparse_request_t *first = spare;
    if (given)
        given->next = first;
    spare = given ? given : first ? first->next : NULL;
    if (threads)
        pthread_mutex_unlock(&spare_lock);
    return first;
}

static int release(ompi_request_t **handle)
{
    sparse_request_t *request = (sparse_request_t *)*handle;
    ompi_communicator_t *comm = (*handle)->req_mpi_object.comm;
    if (!sparse_is_complete(*handle))
        return MPI_ERR_REQUEST;
    sparse_taken_over(*handle);
    if ((*handle)->req_persistent)
        sparse_lane_free(request->lane);
    sparse_arguments_release(&request->arguments, comm);
    OMPI_REQUEST_FINI(*handle);
    swap_spare(request);
    *handle = MPI_REQUEST_NULL;
    OBJ_RELEASE(comm);
    return OMPI_SUCCESS;
}

static int cancel(ompi_request_t *request, int complete)
{
    (void)request;
    (void)complete;
    return MPI_ERR_REQUEST;
}

static sparse_request_t *new_request(struct sparse_lane *lane, const struct sparse_call *call,
                                     const struct sparse_key *key)
{
    ompi_communicator_t *comm = lane->run.comm;
    sparse_request_t *request = swap_spare(NULL);
    if (!request && !(request = OBJ_NEW(sparse_request_t)))
        return NULL;
    ompi_request_t *base = &request->super.super;
    if (!sparse_arguments_keep(&request->arguments, call, key, comm)) {
        swap_spare(request);
        return NULL;
    }
    memset(&request->super.data, 0, sizeof request->super.data);
    OMPI_REQUEST_INIT(base, lane->form == SPARSE_PERSISTENT);
    base->req_type = OMPI_REQUEST_COLL;
    base->req_status = ompi_status_empty;
    base->req_start = restart;
    base->req_free = release;
    base->req_cancel = cancel;
    base->req_mpi_object.comm = comm;
    OBJ_RETAIN(comm);
    request->lane = lane;
    request->key = *key;
    return request;
}

static int hand_on(const struct sparse_verdict *verdict, enum sparse_form form,
                   const struct sparse_call *call, ompi_communicator_t *comm,
                   struct ompi_info_t *info, ompi_request_t **handle)
{
    if (sparse_counting)
        sparse_count_call(call->collective, verdict->name, verdict->fallback, verdict->bytes,
                          sparse_now());
    return sparse_invoke_request(verdict->target, form, call, comm, info, handle);
}

/* `entry` may be NULL. The baton, if held, is dropped. */
static int start(struct sparse_lane *lane, const struct sparse_call *call,
                 const struct sparse_key *key, const struct sparse_verdict *verdict,
                 struct sparse_entry *entry, bool has_baton, ompi_request_t **handle)
{
    sparse_request_t *request = verdict->planned ? new_request(lane, call, key) : NULL;
    if (request) {
        if (!entry)
            request->verdict = *verdict;
        *handle = &request->super.super;
        launch(request, entry, has_baton);
        return OMPI_SUCCESS;
    }
    struct sparse_verdict kept = *verdict;
    if (has_baton)
        drop_baton();
    return kept.planned ? sparse_set_up_failed(lane->run.comm, MPI_ERR_NO_MEM)
                        : hand_on(&kept, lane->form, call, lane->run.comm, NULL, handle);
}

int sparse_request_start(struct sparse_lane *lane, const struct sparse_call *call,
                         const struct sparse_key *key, ompi_request_t **handle)
{
    struct sparse_entry *entry = NULL;
    bool has_baton = take_baton();
    if (has_baton) {
        empty_inbox();
        entry = sparse_cache_find(&lane->cache, key);
    }
    /* An entry lasts until the call runs only if nothing is ahead of it in the lane. */
    bool at_once = has_baton && !lane->first;
    if (!entry && at_once)
        entry = sparse_lane_enter(lane, key, NULL);
    if (entry)
        return start(lane, call, key, &entry->verdict, at_once ? entry : NULL, has_baton, handle);

    struct sparse_verdict verdict = {0};
    int status =
        at_once ? lane->error
                : sparse_context_decide(lane->context, key, lane->form, lane->internal, &verdict);
    if (status == OMPI_SUCCESS)
        return start(lane, call, key, &verdict, NULL, has_baton, handle);
    if (has_baton)
        drop_baton();
    return status;
}

/* Other parts of Open MPI use a few tags from the range of the non-blocking collectives. */
static int reserve_tag(ompi_communicator_t *comm)
{
    for (;;) {
        int tag = ompi_coll_base_nbc_reserve_tags(comm, 1);
        if (tag < -31080 || (tag < -103 && tag > -31078))
            return tag;
    }
}

int sparse_request_persist(struct sparse_context *context, const struct sparse_call *call,
                           const struct sparse_key *key, struct ompi_info_t *info,
                           ompi_request_t **handle)
{
    struct sparse_verdict verdict;
    int status = sparse_context_decide(context, key, SPARSE_PERSISTENT, false, &verdict);
    if (status != OMPI_SUCCESS)
        return sparse_set_up_failed(context->comm, status);
    if (!verdict.planned)
        return hand_on(&verdict, SPARSE_PERSISTENT, call, context->comm, info, handle);
    struct sparse_lane *lane =
        sparse_lane_new(context, SPARSE_PERSISTENT, reserve_tag(context->comm));
    sparse_request_t *request = lane ? new_request(lane, call, key) : NULL;
    if (!request) {
        sparse_lane_free(lane);
        return sparse_set_up_failed(context->comm, MPI_ERR_NO_MEM);
    }
    request->verdict = verdict;
    *handle = &request->super.super;
    return OMPI_SUCCESS;
}

void sparse_requests_open(void)
{
    opal_progress_register(progress);
}

void sparse_requests_close(void)
{
    opal_progress_unregister(progress);
    for (sparse_request_t *request; (request = swap_spare(NULL));)
        OBJ_RELEASE(request);
}
