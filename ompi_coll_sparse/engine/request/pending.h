/* A non-blocking call, or one start of a persistent one, until it is complete. */
#ifndef SPARSE_PENDING_H
#define SPARSE_PENDING_H

#include "engine/dispatch/lane.h"
#include "engine/dispatch/sample.h"
#include "engine/request/arguments.h"
#include "engine/request/thread.h"
#include "engine/settings.h"

typedef struct sparse_request {
    ompi_coll_base_nbc_request_t super;
    struct sparse_request *next;
    ompi_communicator_t *comm;
    struct sparse_lane *lane; /* NULL if there is nothing to do */
    struct sparse_arguments arguments;
    struct sparse_key key;
    struct sparse_entry *entry;
    bool running;
    int status;
    struct sparse_signature signature; /* its number is 0 if its lane signs it */
    uint64_t started;                  /* 0 unless it is counted */
    struct sparse_verdict verdict;     /* for want of an entry */
} sparse_request_t;

/* How to advance a run: sparse_backoff_advance or sparse_backoff_give_way. */
typedef int sparse_advance_fn(struct sparse_run *run);

/* Finds the request's entry, or makes it. False on an error, which the lane then has. */
static inline bool sparse_request_enter(sparse_request_t *request)
{
    struct sparse_lane *lane = request->lane;
    if (!request->entry)
        request->entry = sparse_cache_find(&lane->cache, &request->key);
    return request->entry ||
           (request->entry = sparse_lane_enter(lane, &request->key, &request->verdict));
}

/* Puts it among its lane's `ended`. After an error, nothing else of the lane may be running. */
static inline void sparse_request_end(sparse_request_t *request, int status)
{
    struct sparse_lane *lane = request->lane;
    request->status = status;
    if (status != OMPI_SUCCESS)
        sparse_lane_fail(lane, status);
    else if (request->started)
        sparse_count_call(&request->entry->verdict, &request->arguments.call, request->comm,
                          request->started);
    if (sparse_settings.progress_thread && !lane->internal)
        sparse_thread_drop_request();
    request->next = lane->ended;
    lane->ended = request;
}

#endif
