/* Point-to-point steps, over Open MPI's PML. Only bytes travel, so the two ends need not agree on
 * anything but their number. The call's signature travels in the tag, or else in front of them. */
#include "engine/counters.h"
#include "engine/multiplex/sharing.h"
#include "engine/run/steps.h"
#include "engine/settings.h"
#include "engine/shm/doorbell.h"
#include "engine/transport.h"
#include "engine/watch/watch.h"

#include "opal/class/opal_hash_table.h"

/* Tuning constants. A message that waits at its receiver takes about this much, however short. */
enum { SMALLEST_MESSAGE = 4 << 10, USUAL_PEERS = 16 };

struct sparse_transfer {
    ompi_request_t *request; /* NULL once complete */
    char *bounce; /* stands in for a buffer that is not plain memory, or lacks the signature */
    struct sparse_data target;
    ompi_datatype_t *type; /* of a send that encloses the signature */
    int peer;
    bool receives;
};

static int tag_for(const struct sparse_run *run, uint64_t signature)
{
    return run->tag + (int)(signature >> 32 & run->tag_mask);
}

/* In front of a message, the signature costs a copy. A persistent request has only one tag, but
 * repeats one call: its first start shows other arguments, and its second a message left over. */
static size_t enclosed_bytes(const struct sparse_run *run)
{
    if (run->tag_mask || !run->signature || run->sharing)
        return 0;
    const struct sparse_journal *journal = &run->watch->journal;
    return journal->form != SPARSE_PERSISTENT || journal->count <= 2 ? sizeof run->signature : 0;
}

static struct sparse_transfer *transfer_of(const struct sparse_run *run, uint32_t ticket)
{
    return &run->transfers[ticket & (run->transfer_room - 1)];
}

static bool make_room(struct sparse_run *run)
{
    if (run->next_ticket - run->oldest_ticket < run->transfer_room)
        return true;
    uint32_t room = run->transfer_room ? 2 * run->transfer_room : 8;
    struct sparse_transfer *larger = malloc(room * sizeof *larger);
    if (!larger)
        return false;
    for (uint32_t ticket = run->oldest_ticket; ticket != run->next_ticket; ticket++)
        larger[ticket & (room - 1)] = *transfer_of(run, ticket);
    free(run->transfers);
    run->transfers = larger;
    run->transfer_room = room;
    return true;
}

/* Eager messages pile up at a receiver that is busy elsewhere, so every so many bytes for a peer
 * wait for it. All the ranks that can reach it then share a part of its max_scratch. */
size_t sparse_unanswered_limit(enum sparse_overlay overlay, int nodes)
{
    size_t senders = overlay == SPARSE_MESH ? nodes : 2 * sparse_log2(nodes) + 2;
    return sparse_settings.max_scratch / 4 / sparse_max(senders, USUAL_PEERS);
}

static bool owes_handshake(struct sparse_run *run, const struct sparse_step *step)
{
    void *known = NULL;
    if (!run->unanswered && (run->unanswered = OBJ_NEW(opal_hash_table_t)))
        opal_hash_table_init(run->unanswered, USUAL_PEERS);
    if (!run->unanswered)
        return true;
    opal_hash_table_get_value_uint32(run->unanswered, step->peer, &known);
    const struct sparse_problem *problem = &run->plan->problem;
    size_t bytes = (uintptr_t)known + sparse_max(step->bytes, SMALLEST_MESSAGE);
    bool owed = bytes > sparse_unanswered_limit(problem->overlay, problem->layout->nodes);
    return opal_hash_table_set_value_uint32(run->unanswered, step->peer,
                                            (void *)(uintptr_t)(owed ? 0 : bytes)) !=
               OPAL_SUCCESS ||
           owed;
}

static int take_bounce(struct sparse_run *run, struct sparse_transfer *transfer,
                       struct sparse_data data, size_t bytes)
{
    size_t front = enclosed_bytes(run);
    if (!(transfer->bounce = sparse_pool_take(front + bytes)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    transfer->target = data;
    if (transfer->receives)
        return OMPI_SUCCESS;
    memcpy(transfer->bounce + bytes, &run->signature, front);
    return bytes ? sparse_move(run, sparse_plain(transfer->bounce), data, bytes) : OMPI_SUCCESS;
}

/* The signature lies behind the data and leaves first. Given one piece, ob1 would let the receiver
 * fetch all of it, even into a buffer that is too short. */
static ompi_datatype_t *enclosing_type(size_t front, size_t bytes)
{
    ompi_datatype_t *type = ompi_datatype_create(2);
    if (!type)
        return NULL;
    ompi_datatype_add(type, MPI_BYTE, front, (ptrdiff_t)bytes, 1);
    ompi_datatype_add(type, MPI_BYTE, bytes, 0, 1);
    ompi_datatype_commit(&type);
    return type;
}

int sparse_transfer_start(struct sparse_run *run, const struct sparse_step *step)
{
    if (!make_room(run))
        return OMPI_ERR_OUT_OF_RESOURCE;
    bool sending = step->kind == SPARSE_SEND;
    struct sparse_transfer *transfer = transfer_of(run, run->next_ticket++);
    struct sparse_data data = {0};
    *transfer = (struct sparse_transfer){.peer = step->peer, .receives = !sending};
    run->borrowed = true;
    if (step->bytes)
        data = sparse_resolve(run, sending ? step->source : step->target, 0, step->bytes);
    char *buffer = data.pointer;
    if ((step->bytes && !buffer) || enclosed_bytes(run)) {
        int status = take_bounce(run, transfer, data, step->bytes);
        if (status != OMPI_SUCCESS)
            return status;
        buffer = transfer->bounce;
    }
    if (step->flags & SPARSE_ACROSS_NODES)
        sparse_transport_keep_polling();
    if (run->sharing)
        return sparse_coalescer_start(run->sharing->coalescer, step, buffer, run->signature,
                                      &transfer->request);
    size_t bytes = enclosed_bytes(run) + step->bytes;
    int tag = tag_for(run, run->signature);
    if (sparse_counting && run->signature)
        sparse_count_transfer(run->comm, step->peer, step->flags & SPARSE_ACROSS_NODES, sending);
    if (!sending)
        return MCA_PML_CALL(
            irecv(buffer, bytes, MPI_BYTE, step->peer, tag, run->comm, &transfer->request));
    /* A send takes long enough for the readers of earlier publications to do their own. */
    if (run->channel && run->channel->oversubscribed)
        sparse_doorbells_ring(run->channel);
    bool synchronous = owes_handshake(run, step);
    if (step->bytes && bytes > step->bytes &&
        !(transfer->type = enclosing_type(bytes - step->bytes, step->bytes)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    return MCA_PML_CALL(isend(
        buffer, transfer->type ? 1 : bytes, transfer->type ? transfer->type : MPI_BYTE, step->peer,
        tag, synchronous ? MCA_PML_BASE_SEND_SYNCHRONOUS : MCA_PML_BASE_SEND_STANDARD, run->comm,
        &transfer->request));
}

static int finish(struct sparse_run *run, struct sparse_transfer *transfer)
{
    if (!transfer->request)
        return OMPI_SUCCESS;
    run->blocking_peer = transfer->peer;
    if (!sparse_is_complete(transfer->request))
        return SPARSE_BLOCKED;
    int status = transfer->request->req_status.MPI_ERROR;
    size_t received = transfer->request->req_status._ucount, front = enclosed_bytes(run);
    uint64_t signature = run->signature;
    if (front && transfer->receives)
        signature = received >= front ? *(const uint64_t *)transfer->bounce : 0;
    if (status == MPI_ERR_TRUNCATE || (status == OMPI_SUCCESS && signature != run->signature))
        return sparse_refuse(run, signature);
    ompi_request_free(&transfer->request);
    transfer->request = NULL;
    if (!transfer->bounce)
        return status;
    if (transfer->type)
        OBJ_RELEASE(transfer->type);
    if (transfer->receives && status == OMPI_SUCCESS && received > front)
        status = sparse_move(run, transfer->target, sparse_plain(transfer->bounce + front),
                             received - front);
    sparse_pool_give(transfer->bounce);
    return status;
}

int sparse_transfers_wait(struct sparse_run *run, uint32_t first, uint32_t count)
{
    int status = OMPI_SUCCESS;
    uint32_t end = first + count;
    if ((int32_t)(first - run->oldest_ticket) < 0)
        first = run->oldest_ticket;
    for (uint32_t ticket = first; (int32_t)(end - ticket) > 0 && status == OMPI_SUCCESS; ticket++)
        status = finish(run, transfer_of(run, ticket));
    while (run->oldest_ticket != run->next_ticket && !transfer_of(run, run->oldest_ticket)->request)
        run->oldest_ticket++;
    return status;
}

bool sparse_transfers_under_way(const struct sparse_run *run)
{
    for (uint32_t ticket = run->next_ticket; ticket != run->oldest_ticket;) {
        ompi_request_t *request = transfer_of(run, --ticket)->request;
        if (request && !sparse_is_complete(request))
            return true;
    }
    return false;
}

uint32_t sparse_transfers_open(const struct sparse_run *run)
{
    uint32_t count = 0;
    for (uint32_t ticket = run->oldest_ticket; ticket != run->next_ticket; ticket++) {
        ompi_request_t *request = transfer_of(run, ticket)->request;
        count += request && !sparse_is_complete(request);
    }
    return count;
}

void sparse_transfers_awaited(const struct sparse_run *run, struct sparse_ranks *set)
{
    for (uint32_t ticket = run->oldest_ticket; ticket != run->next_ticket; ticket++) {
        const struct sparse_transfer *transfer = transfer_of(run, ticket);
        if (transfer->request && !sparse_is_complete(transfer->request))
            sparse_ranks_add(set, transfer->peer);
    }
}

bool sparse_has_arrived(const struct sparse_run *run, int peer, uint64_t signature)
{
    int found = 0;
    if (run->sharing)
        return sparse_coalescer_holds(run->sharing->coalescer, peer, signature);
    MCA_PML_CALL(iprobe(peer, tag_for(run, signature), run->comm, &found, MPI_STATUS_IGNORE));
    return found;
}

void sparse_transfers_abandon(struct sparse_run *run)
{
    for (; run->oldest_ticket != run->next_ticket; run->oldest_ticket++) {
        struct sparse_transfer *transfer = transfer_of(run, run->oldest_ticket);
        if (transfer->request && transfer->receives) /* a send cannot be called back */
            ompi_request_cancel(transfer->request);
        if (transfer->request)
            ompi_request_free(&transfer->request);
    }
}

void sparse_transfers_free(struct sparse_run *run)
{
    free(run->transfers);
    if (run->unanswered)
        OBJ_RELEASE(run->unanswered);
}
