#include "engine/request/request.h"

#include "compat/sanitizer.h"
#include "engine/request/queue.h"
#include "engine/request/tags.h"
#include "engine/request/thread.h"
#include "engine/request/window.h"

#include <pthread.h>

static OBJ_CLASS_INSTANCE(sparse_request_t, ompi_coll_base_nbc_request_t, NULL, NULL);

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static sparse_request_t *spare;

static int restart(size_t count, ompi_request_t **requests)
{
    for (size_t i = 0; i < count; i++) {
        sparse_request_t *request = (sparse_request_t *)requests[i];
        if (request->lane)
            sparse_launch(request, NULL, sparse_progress_trylock());
        else
            requests[i]->req_state = OMPI_REQUEST_ACTIVE; /* and it stays complete */
    }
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
    ompi_communicator_t *comm = request->comm;
    if (!sparse_is_complete(*handle))
        return MPI_ERR_REQUEST;
    sparse_taken_over(*handle);
    if ((*handle)->req_persistent)
        sparse_lane_free(request->lane);
    sparse_clear_fortran_arrays(&request->super,
                                request->arguments.call.collective != SPARSE_REDUCE_SCATTER);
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

/* Without a lane, a persistent request that has nothing to do. */
static sparse_request_t *new_request(ompi_communicator_t *comm, struct sparse_lane *lane,
                                     const struct sparse_call *call, const struct sparse_key *key)
{
    sparse_request_t *request = swap_spare(NULL);
    if (!request && !(request = OBJ_NEW(sparse_request_t)))
        return NULL;
    ompi_request_t *base = &request->super.super;
    if (!sparse_arguments_keep(&request->arguments, call, key, comm)) {
        swap_spare(request);
        return NULL;
    }
    memset(&request->super.data, 0, sizeof request->super.data);
    OMPI_REQUEST_INIT(base, !lane || lane->form == SPARSE_PERSISTENT);
    base->req_type = OMPI_REQUEST_COLL;
    base->req_status = ompi_status_empty;
    base->req_start = restart;
    base->req_free = release;
    base->req_cancel = cancel;
    base->req_mpi_object.comm = comm;
    if (sparse_has_a_type_for_each_block(call->collective) && !base->req_persistent)
        sparse_hide_type_arrays(base);
    OBJ_RETAIN(comm);
    request->comm = comm;
    request->lane = lane;
    request->key = *key;
    request->signature.number = 0;
    return request;
}

static int hand_on(const struct sparse_verdict *verdict, enum sparse_form form,
                   const struct sparse_call *call, ompi_communicator_t *comm,
                   struct ompi_info_t *info, ompi_request_t **handle)
{
    if (sparse_counting)
        sparse_count_call(verdict, call, comm, sparse_now());
    return sparse_invoke_request(verdict->target, form, call, comm, info, handle);
}

/* `entry` may be NULL. The progress lock, if held, is dropped. */
static int start(struct sparse_lane *lane, const struct sparse_call *call,
                 const struct sparse_key *key, const struct sparse_verdict *verdict,
                 struct sparse_entry *entry, bool locked, const struct sparse_signature *signature,
                 ompi_request_t **handle)
{
    sparse_request_t *request =
        verdict->planned ? new_request(lane->run.comm, lane, call, key) : NULL;
    if (request) {
        if (!entry)
            request->verdict = *verdict;
        request->signature = *signature;
        *handle = &request->super.super;
        sparse_launch(request, entry, locked);
        return OMPI_SUCCESS;
    }
    struct sparse_verdict kept = *verdict;
    if (locked)
        sparse_progress_unlock();
    return kept.planned ? sparse_set_up_failed(lane->run.comm, MPI_ERR_NO_MEM)
                        : hand_on(&kept, lane->form, call, lane->run.comm, NULL, handle);
}

int sparse_request_start(struct sparse_lane *lane, const struct sparse_call *call,
                         const struct sparse_key *key, const struct sparse_signature *signature,
                         ompi_request_t **handle)
{
    struct sparse_entry *entry = NULL;
    bool locked = sparse_progress_trylock();
    if (locked) {
        sparse_empty_inbox();
        entry = sparse_cache_find(&lane->cache, key);
    }
    /* An entry lasts until the call runs only if nothing is ahead of it in the lane. */
    bool at_once = locked && sparse_window_is_idle(lane);
    if (!entry && at_once)
        entry = sparse_lane_enter(lane, key, NULL);
    if (entry)
        return start(lane, call, key, &entry->verdict, at_once ? entry : NULL, locked, signature,
                     handle);

    struct sparse_verdict verdict = {0};
    int status =
        at_once ? lane->error
                : sparse_context_decide(lane->context, key, lane->form, lane->internal, &verdict);
    if (status == OMPI_SUCCESS)
        return start(lane, call, key, &verdict, NULL, locked, signature, handle);
    if (locked)
        sparse_progress_unlock();
    return status;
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
        sparse_lane_new(context, SPARSE_PERSISTENT, sparse_reserve_tag(context->comm));
    sparse_request_t *request = lane ? new_request(context->comm, lane, call, key) : NULL;
    if (!request) {
        sparse_lane_free(lane);
        return sparse_set_up_failed(context->comm, MPI_ERR_NO_MEM);
    }
    request->verdict = verdict;
    *handle = &request->super.super;
    return OMPI_SUCCESS;
}

/* Open MPI's own empty request would not do: it is too small for what 5.0's Fortran bindings write
 * into it. */
int sparse_request_persist_empty(ompi_communicator_t *comm, const struct sparse_call *call,
                                 const struct sparse_key *key, ompi_request_t **handle)
{
    sparse_request_t *request = new_request(comm, NULL, call, key);
    if (!request)
        return sparse_set_up_failed(comm, MPI_ERR_NO_MEM);
    *handle = &request->super.super;
    return OMPI_SUCCESS;
}

void sparse_requests_open(void)
{
    opal_progress_register(sparse_progress);
}

void sparse_requests_close(void)
{
    sparse_thread_stop();
    opal_progress_unregister(sparse_progress);
    for (sparse_request_t *request; (request = swap_spare(NULL));)
        OBJ_RELEASE(request);
}
