#include "engine/watch/control.h"

#include "engine/bootstrap/map.h"
#include "engine/bootstrap/service.h"
#include "engine/settings.h"

#include <stdatomic.h>

struct outgoing {
    struct outgoing *next;
    ompi_request_t *request;
    int process;
    size_t bytes;
    char message[];
};

static ompi_communicator_t *_Atomic carrier;
static struct outgoing *_Atomic queued;

/* The thread that sets `polling` owns the rest. The PML may call progress, so nobody waits for it.
 */
static atomic_bool polling;
static sparse_control_handler *handle;
static ompi_request_t *receive;
static struct outgoing *under_way;
static _Alignas(uint64_t) char incoming[SPARSE_CONTROL_BYTES];

/* A posted receive, since a probe for any source takes time in proportion to the job. */
static void listen_again(void)
{
    if (MCA_PML_CALL(irecv(incoming, sizeof incoming, MPI_BYTE, MPI_ANY_SOURCE, SPARSE_TAG_CONTROL,
                           carrier, &receive)) != OMPI_SUCCESS)
        receive = NULL;
}

void sparse_control_open(ompi_communicator_t *comm, sparse_control_handler *handler)
{
    carrier = comm;
    handle = handler;
    listen_again();
}

ompi_communicator_t *sparse_control_comm(void)
{
    return carrier;
}

void sparse_control_send(int process, const void *message, size_t bytes)
{
    struct outgoing *outgoing = carrier ? malloc(sizeof *outgoing + bytes) : NULL;
    if (!outgoing)
        return;
    *outgoing = (struct outgoing){queued, NULL, process, bytes};
    memcpy(outgoing->message, message, bytes);
    while (!atomic_compare_exchange_weak(&queued, &outgoing->next, outgoing))
        continue;
}

static void start_sends(void)
{
    for (struct outgoing *next, *outgoing = atomic_exchange(&queued, NULL); outgoing;
         outgoing = next) {
        next = outgoing->next;
        if (MCA_PML_CALL(isend(outgoing->message, outgoing->bytes, MPI_BYTE, outgoing->process,
                               SPARSE_TAG_CONTROL, MCA_PML_BASE_SEND_STANDARD, carrier,
                               &outgoing->request)) == OMPI_SUCCESS) {
            outgoing->next = under_way;
            under_way = outgoing;
        } else {
            free(outgoing);
        }
    }
}

static void free_finished_sends(void)
{
    for (struct outgoing **link = &under_way, *outgoing; (outgoing = *link);) {
        if (!sparse_is_complete(outgoing->request)) {
            link = &outgoing->next;
            continue;
        }
        *link = outgoing->next;
        ompi_request_free(&outgoing->request);
        free(outgoing);
    }
}

void sparse_control_poll(void)
{
    if (atomic_exchange_explicit(&polling, true, memory_order_acquire))
        return;
    while (receive && sparse_is_complete(receive)) {
        if (receive->req_status.MPI_ERROR == OMPI_SUCCESS)
            handle(receive->req_status.MPI_SOURCE, incoming);
        ompi_request_free(&receive);
        listen_again();
    }
    if (carrier && queued)
        start_sends();
    free_finished_sends();
    atomic_store_explicit(&polling, false, memory_order_release);
}

/* The PML may still read a message that has not left, so that one's memory stays. */
void sparse_control_close(void)
{
    while (atomic_exchange(&polling, true))
        continue;
    if (receive) {
        ompi_request_cancel(receive);
        ompi_request_free(&receive);
    }
    free_finished_sends();
    for (; under_way; under_way = under_way->next)
        ompi_request_free(&under_way->request);
    carrier = NULL;
    receive = NULL;
    for (struct outgoing *next, *outgoing = atomic_exchange(&queued, NULL); outgoing;
         outgoing = next) {
        next = outgoing->next;
        free(outgoing);
    }
    polling = false;
}

void sparse_nearby_ranks(ompi_communicator_t *comm, struct sparse_ranks *set)
{
    struct sparse_map *map = sparse_map_acquire(comm->c_local_group);
    if (!map)
        return;
    const struct sparse_layout *layout = &map->layout;
    struct sparse_links links =
        sparse_links_of(sparse_settings.overlay, layout, sparse_settings.max_peers);
    int start = sparse_node_start(layout, map->node), me = map->position - start;
    for (int turn = 0, skip; (skip = 1 << turn / 2) < layout->ranks; turn++) {
        int offset = turn % 2 ? -skip : skip;
        if (skip < map->node_size)
            sparse_ranks_add(
                set, sparse_layout_rank(layout, start + sparse_around(me, offset, map->node_size)));
        int node = skip < layout->nodes ? sparse_around(map->node, offset, layout->nodes) : -1;
        if (node < 0 || !sparse_linked(&links, map->node, node) ||
            sparse_carrier(&links, map->node, node, 0) != me)
            continue;
        int position = sparse_node_start(layout, node) + sparse_carrier(&links, node, map->node, 0);
        sparse_ranks_add(set, sparse_layout_rank(layout, position));
    }
    sparse_map_release(map);
}
