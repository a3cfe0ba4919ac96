#include "engine/multiplex/coalescer.h"

#include "engine/counters.h"

#include "opal/class/opal_hash_table.h"

/* Tuning constants. TCP sends a batch eagerly, and one that waits at its receiver takes about
 * SMALLEST_BATCH, however short. */
enum { BATCH_BYTES = 63 << 10, SMALLEST_BATCH = 4 << 10, USUAL_PEERS = 16 };

/* In a batch, before each part of a message. The bits below the signature hold the part's bytes. */
typedef uint64_t record;
enum { RECORD_BYTES = (1 << 19) - 1, RECORD_LAST = 1 << 19 };

struct operation {
    struct sparse_address address; /* a receive is among `posted`; a send in its last batch */
    ompi_request_t request;
    struct sparse_coalescer *coalescer;
    struct peer *peer;
    char *target;
    size_t room;
};

struct batch {
    struct batch *next;
    ompi_request_t *request;
    struct sparse_address *sends;
    size_t bytes;
    char data[BATCH_BYTES];
};

struct peer {
    struct peer *next; /* among the active ones */
    int rank;
    bool active, across_nodes;
    int receives; /* those that wait for it */
    size_t unanswered;
    struct batch *filling, *leaving, *arriving;
};

struct sparse_coalescer {
    ompi_communicator_t *comm;
    int tag;
    size_t window;
    opal_hash_table_t peers; /* by rank */
    struct peer *active;
    struct sparse_mailbox posted, unexpected;
    struct sparse_address *spare; /* operations */
};

struct sparse_coalescer *sparse_coalescer_new(ompi_communicator_t *comm, int tag, size_t window)
{
    struct sparse_coalescer *coalescer = calloc(1, sizeof *coalescer);
    if (!coalescer)
        return NULL;
    coalescer->comm = comm;
    coalescer->tag = tag;
    coalescer->window = window;
    OBJ_CONSTRUCT(&coalescer->peers, opal_hash_table_t);
    if (opal_hash_table_init(&coalescer->peers, USUAL_PEERS) == OPAL_SUCCESS)
        return coalescer;
    free(coalescer);
    return NULL;
}

void sparse_coalescer_free(struct sparse_coalescer *coalescer)
{
    uint32_t rank;
    struct peer *peer;
    OPAL_HASH_TABLE_FOREACH(rank, uint32, peer, &coalescer->peers)
    {
        if (peer->arriving && peer->arriving->request) {
            ompi_request_cancel(peer->arriving->request);
            ompi_request_free(&peer->arriving->request);
        }
        for (struct batch *batch = peer->leaving; batch; batch = batch->next)
            if (batch->request)
                ompi_request_free(&batch->request);
        sparse_pool_give(peer->filling);
        free(peer);
    }
    OBJ_DESTRUCT(&coalescer->peers);
    sparse_letters_free(&coalescer->unexpected);
    for (struct sparse_address *spare; (spare = coalescer->spare); free(spare))
        coalescer->spare = spare->next;
    free(coalescer);
}

static struct peer *activate(struct sparse_coalescer *coalescer, const struct sparse_step *step)
{
    struct peer *peer = NULL;
    opal_hash_table_get_value_uint32(&coalescer->peers, step->peer, (void **)&peer);
    if (!peer) {
        if (!(peer = calloc(1, sizeof *peer)) ||
            opal_hash_table_set_value_uint32(&coalescer->peers, step->peer, peer) != OPAL_SUCCESS) {
            free(peer);
            return NULL;
        }
        peer->rank = step->peer;
        peer->across_nodes = step->flags & SPARSE_ACROSS_NODES;
    }
    if (!peer->active) {
        peer->active = true;
        peer->next = coalescer->active;
        coalescer->active = peer;
    }
    return peer;
}

/* One that is not complete belongs to a lane that has failed, and is polled no more. */
static int release(ompi_request_t **request)
{
    struct operation *operation =
        (struct operation *)((char *)*request - offsetof(struct operation, request));
    operation->address.next = operation->coalescer->spare;
    operation->coalescer->spare = &operation->address;
    *request = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static struct batch *new_batch(void)
{
    struct batch *batch = sparse_pool_take(sizeof *batch);
    if (batch)
        memset(batch, 0, offsetof(struct batch, data));
    return batch;
}

static int send_batch(struct sparse_coalescer *coalescer, struct peer *peer)
{
    struct batch *batch = peer->filling, **last = &peer->leaving;
    while (*last)
        last = &(*last)->next;
    *last = batch;
    peer->filling = NULL;
    peer->unanswered += sparse_max(batch->bytes, SMALLEST_BATCH);
    bool synchronous = peer->unanswered > coalescer->window;
    if (synchronous)
        peer->unanswered = 0;
    if (sparse_counting)
        sparse_count_transfer(coalescer->comm, peer->rank, peer->across_nodes, true);
    return MCA_PML_CALL(
        isend(batch->data, batch->bytes, MPI_BYTE, peer->rank, coalescer->tag,
              synchronous ? MCA_PML_BASE_SEND_SYNCHRONOUS : MCA_PML_BASE_SEND_STANDARD,
              coalescer->comm, &batch->request));
}

static int start_send(struct operation *send, const char *source, size_t left)
{
    struct peer *peer = send->peer;
    do {
        int status = peer->filling && peer->filling->bytes + sizeof(record) + left > BATCH_BYTES
                         ? send_batch(send->coalescer, peer)
                         : OMPI_SUCCESS;
        if (status != OMPI_SUCCESS)
            return status;
        if (!peer->filling && !(peer->filling = new_batch()))
            return OMPI_ERR_OUT_OF_RESOURCE;
        size_t bytes = sparse_min(left, BATCH_BYTES - sizeof(record));
        record head = send->address.signature | (bytes == left ? RECORD_LAST : 0) | bytes;
        char *at = mempcpy(peer->filling->data + peer->filling->bytes, &head, sizeof head);
        if (bytes) {
            memcpy(at, source, bytes);
            source += bytes;
        }
        peer->filling->bytes += sizeof head + bytes;
        left -= bytes;
    } while (left);
    send->address.next = peer->filling->sends;
    peer->filling->sends = &send->address;
    return OMPI_SUCCESS;
}

static void deliver(struct operation *receive, const char *data, size_t bytes, bool last)
{
    ompi_status_public_t *status = &receive->request.req_status;
    if (bytes > receive->room - status->_ucount) {
        status->MPI_ERROR = MPI_ERR_TRUNCATE;
    } else if (bytes) {
        memcpy(receive->target + status->_ucount, data, bytes);
        status->_ucount += bytes;
    }
    if (!last)
        return;
    sparse_mailbox_remove(&receive->coalescer->posted, &receive->address);
    receive->peer->receives--;
    receive->request.req_complete = REQUEST_COMPLETED;
}

/* A batch is asked for only while a receive waits, so that one is sure to come. */
static int expect_batch(struct sparse_coalescer *coalescer, struct peer *peer)
{
    if (peer->arriving || !peer->receives)
        return OMPI_SUCCESS;
    if (!(peer->arriving = new_batch()))
        return OMPI_ERR_OUT_OF_RESOURCE;
    if (sparse_counting)
        sparse_count_transfer(coalescer->comm, peer->rank, peer->across_nodes, false);
    return MCA_PML_CALL(irecv(peer->arriving->data, BATCH_BYTES, MPI_BYTE, peer->rank,
                              coalescer->tag, coalescer->comm, &peer->arriving->request));
}

static int start_receive(struct operation *receive)
{
    struct sparse_coalescer *coalescer = receive->coalescer;
    struct sparse_address address = receive->address;
    struct sparse_letter *letter;
    sparse_mailbox_add(&coalescer->posted, &receive->address);
    receive->peer->receives++;
    while (
        !sparse_is_complete(&receive->request) &&
        (letter = sparse_mailbox_find(&coalescer->unexpected, address.signature, address.peer))) {
        deliver(receive, letter->data, letter->bytes, letter->last);
        sparse_letter_free(&coalescer->unexpected, letter);
    }
    return expect_batch(coalescer, receive->peer);
}

int sparse_coalescer_start(struct sparse_coalescer *coalescer, const struct sparse_step *step,
                           char *buffer, uint64_t signature, ompi_request_t **request)
{
    struct peer *peer = activate(coalescer, step);
    struct operation *operation = (struct operation *)coalescer->spare;
    if (peer && operation)
        coalescer->spare = operation->address.next;
    else if (!peer || !(operation = calloc(1, sizeof *operation)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    operation->address = (struct sparse_address){NULL, signature, step->peer};
    operation->coalescer = coalescer;
    operation->peer = peer;
    operation->target = buffer;
    operation->room = step->bytes;
    *request = &operation->request;
    (*request)->req_complete = REQUEST_PENDING;
    (*request)->req_status = (ompi_status_public_t){0};
    (*request)->req_free = release;
    return step->kind == SPARSE_SEND ? start_send(operation, buffer, step->bytes)
                                     : start_receive(operation);
}

bool sparse_coalescer_holds(const struct sparse_coalescer *coalescer, int peer, uint64_t signature)
{
    return sparse_mailbox_find(&coalescer->unexpected, signature, peer);
}

int sparse_coalescer_flush(struct sparse_coalescer *coalescer)
{
    int status = OMPI_SUCCESS;
    for (struct peer *peer = coalescer->active; peer && status == OMPI_SUCCESS; peer = peer->next)
        if (peer->filling)
            status = send_batch(coalescer, peer);
    return status;
}

static int unpack(struct sparse_coalescer *coalescer, int rank, const char *at, const char *end)
{
    for (record head; at < end; at += head & RECORD_BYTES) {
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        uint64_t signature = head & ~(record)(RECORD_BYTES | RECORD_LAST);
        struct operation *receive = sparse_mailbox_find(&coalescer->posted, signature, rank);
        if (receive) {
            deliver(receive, at, head & RECORD_BYTES, head & RECORD_LAST);
            continue;
        }
        struct sparse_letter *letter = sparse_letter_new(&coalescer->unexpected, signature, rank,
                                                         head & RECORD_BYTES, head & RECORD_LAST);
        if (!letter)
            return OMPI_ERR_OUT_OF_RESOURCE;
        memcpy(letter->data, at, letter->bytes);
    }
    return OMPI_SUCCESS;
}

/* Takes the first batch off the list. */
static int retire(struct batch **list)
{
    struct batch *batch = *list;
    int status = batch->request->req_status.MPI_ERROR;
    for (struct sparse_address *send = batch->sends; send; send = send->next)
        ((struct operation *)send)->request.req_complete = REQUEST_COMPLETED;
    ompi_request_free(&batch->request);
    *list = batch->next;
    sparse_pool_give(batch);
    return status;
}

static int poll_peer(struct sparse_coalescer *coalescer, struct peer *peer, int *events)
{
    int status = OMPI_SUCCESS;
    for (; status == OMPI_SUCCESS && peer->leaving && sparse_is_complete(peer->leaving->request);
         ++*events)
        status = retire(&peer->leaving);
    for (; status == OMPI_SUCCESS && peer->arriving && sparse_is_complete(peer->arriving->request);
         ++*events) {
        const struct batch *batch = peer->arriving;
        status = batch->request->req_status.MPI_ERROR;
        if (status == OMPI_SUCCESS)
            status = unpack(coalescer, peer->rank, batch->data,
                            batch->data + batch->request->req_status._ucount);
        retire(&peer->arriving);
        if (status == OMPI_SUCCESS)
            status = expect_batch(coalescer, peer);
    }
    return status;
}

int sparse_coalescer_poll(struct sparse_coalescer *coalescer, int *events)
{
    for (struct peer **link = &coalescer->active, *peer; (peer = *link);) {
        int status = poll_peer(coalescer, peer, events);
        if (status != OMPI_SUCCESS)
            return status;
        peer->active = peer->filling || peer->leaving || peer->arriving;
        if (peer->active)
            link = &peer->next;
        else
            *link = peer->next;
    }
    return OMPI_SUCCESS;
}
