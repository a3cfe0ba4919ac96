/* Point-to-point steps, over Open MPI's PML. Only bytes travel, so the two ends need not agree on
 * anything but their number. */
#include "engine/counters.h"
#include "engine/run/steps.h"
#include "engine/shm/doorbell.h"

#include "opal/class/opal_hash_table.h"

/* Tuning constants. A message that waits at its receiver takes about this much, however short. */
enum { SMALLEST_MESSAGE = 4 << 10, USUAL_PEERS = 16 };

struct sparse_transfer {
    ompi_request_t *request; /* NULL once complete */
    char *bounce;            /* stands in for a buffer that is not plain memory */
    struct sparse_data target;
};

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
static bool owes_handshake(struct sparse_run *run, const struct sparse_step *step)
{
    void *known = NULL;
    if (!run->unanswered && (run->unanswered = OBJ_NEW(opal_hash_table_t)))
        opal_hash_table_init(run->unanswered, USUAL_PEERS);
    if (!run->unanswered)
        return true;
    opal_hash_table_get_value_uint32(run->unanswered, step->peer, &known);
    const struct sparse_problem *problem = &run->plan->problem;
    int nodes = problem->layout->nodes;
    size_t senders = problem->overlay == SPARSE_MESH ? nodes : 2 * sparse_log2(nodes) + 2;
    size_t bytes = (uintptr_t)known + sparse_max(step->bytes, SMALLEST_MESSAGE);
    bool owed = bytes > problem->max_scratch / 4 / sparse_max(senders, USUAL_PEERS);
    return opal_hash_table_set_value_uint32(run->unanswered, step->peer,
                                            (void *)(uintptr_t)(owed ? 0 : bytes)) !=
               OPAL_SUCCESS ||
           owed;
}

int sparse_transfer_start(struct sparse_run *run, const struct sparse_step *step)
{
    if (!make_room(run))
        return OMPI_ERR_OUT_OF_RESOURCE;
    bool sending = step->kind == SPARSE_SEND;
    struct sparse_transfer *transfer = transfer_of(run, run->next_ticket++);
    struct sparse_data data = {0};
    *transfer = (struct sparse_transfer){0};
    run->borrowed = true;
    if (step->bytes)
        data = sparse_resolve(run, sending ? step->source : step->target, 0, step->bytes);
    char *buffer = data.pointer;
    if (step->bytes && !buffer) {
        buffer = transfer->bounce = sparse_pool_take(step->bytes);
        int status = !buffer   ? OMPI_ERR_OUT_OF_RESOURCE
                     : sending ? sparse_move(run, sparse_plain(buffer), data, step->bytes)
                               : OMPI_SUCCESS;
        if (status != OMPI_SUCCESS)
            return status;
        if (!sending)
            transfer->target = data;
    }
    if (sparse_counting)
        sparse_count_transfer(run->comm, step->peer, step->flags & SPARSE_ACROSS_NODES, sending);
    if (!sending)
        return MCA_PML_CALL(irecv(buffer, step->bytes, MPI_BYTE, step->peer, run->tag, run->comm,
                                  &transfer->request));
    /* A send takes long enough for the readers of earlier publications to do their own. */
    if (run->channel && run->channel->oversubscribed)
        sparse_doorbells_ring(run->channel);
    bool synchronous = owes_handshake(run, step);
    return MCA_PML_CALL(
        isend(buffer, step->bytes, MPI_BYTE, step->peer, run->tag,
              synchronous ? MCA_PML_BASE_SEND_SYNCHRONOUS : MCA_PML_BASE_SEND_STANDARD, run->comm,
              &transfer->request));
}

static int finish(struct sparse_run *run, struct sparse_transfer *transfer)
{
    if (!transfer->request)
        return OMPI_SUCCESS;
    if (!sparse_is_complete(transfer->request))
        return SPARSE_BLOCKED;
    int status = transfer->request->req_status.MPI_ERROR;
    size_t received = transfer->request->req_status._ucount;
    ompi_request_free(&transfer->request);
    transfer->request = NULL;
    if (transfer->target.view && status == OMPI_SUCCESS)
        status = sparse_move(run, transfer->target, sparse_plain(transfer->bounce), received);
    if (transfer->bounce)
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

void sparse_transfers_abandon(struct sparse_run *run)
{
    for (; run->oldest_ticket != run->next_ticket; run->oldest_ticket++) {
        ompi_request_t *request = transfer_of(run, run->oldest_ticket)->request;
        if (request) {
            ompi_request_cancel(request);
            ompi_request_free(&request);
        }
    }
}

void sparse_transfers_free(struct sparse_run *run)
{
    free(run->transfers);
    if (run->unanswered)
        OBJ_RELEASE(run->unanswered);
}
