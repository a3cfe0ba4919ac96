#include "engine/bootstrap/service.h"

#include "engine/run/backoff.h"
#include "engine/settings.h"
#include "engine/watch/watch.h"

/* Not max_scratch: service collectives run before the ranks know that their settings agree. */
enum { SERVICE_SCRATCH = 64 << 20 };

static int begin(struct sparse_service *service, struct sparse_problem problem,
                 ompi_communicator_t *comm, int tag)
{
    problem.network = sparse_tcp_network;
    problem.position = sparse_layout_position(problem.layout, ompi_comm_rank(comm));
    problem.choice[SPARSE_GLOBAL].algorithm = SPARSE_HIERARCHICAL;
    problem.choice[SPARSE_INTRA_NODE].algorithm = SPARSE_P2P;
    problem.commutative = true;
    problem.max_scratch = SERVICE_SCRATCH;
    sparse_run_construct(&service->run, comm, tag);
    service->run.direct[SPARSE_INPUT] = service->run.direct[SPARSE_OUTPUT] = SIZE_MAX;
    bool planned = sparse_plan_start(&service->plan, &problem);
    sparse_run_begin(&service->run, &service->plan);
    return planned ? OMPI_SUCCESS : sparse_plan_error(&service->plan);
}

int sparse_service_start(struct sparse_service *service, const struct sparse_layout *layout,
                         ompi_communicator_t *comm, int tag, void *records, size_t record_bytes,
                         sparse_kernel *kernel)
{
    service->run.base[SPARSE_OUTPUT] = records;
    service->run.kernel = kernel;
    return begin(service,
                 (struct sparse_problem){.collective = kernel ? SPARSE_ALLREDUCE : SPARSE_ALLGATHER,
                                         .layout = layout,
                                         .overlay = SPARSE_RING_TREE,
                                         .bytes = record_bytes,
                                         .unit = kernel ? record_bytes : 1,
                                         .choice[SPARSE_INTER_NODE].algorithm = SPARSE_TREE,
                                         .in_place = true},
                 comm, tag);
}

int sparse_service_start_alltoall(struct sparse_service *service,
                                  const struct sparse_layout *layout,
                                  const struct sparse_run *owner, struct sparse_records sent,
                                  struct sparse_records received)
{
    service->run.base[SPARSE_INPUT] = sent.memory;
    service->run.base[SPARSE_OUTPUT] = received.memory;
    return begin(
        service,
        (struct sparse_problem){.collective = sent.starts ? SPARSE_ALLTOALLV : SPARSE_ALLTOALL,
                                .layout = layout,
                                .overlay = sparse_settings.overlay,
                                .max_peers = sparse_settings.max_peers,
                                .bytes = sizeof(size_t),
                                .unit = 1,
                                .input_starts = sent.starts,
                                .output_starts = received.starts,
                                .choice[SPARSE_INTER_NODE].algorithm = SPARSE_FASTEST},
        owner->comm, owner->tag);
}

int sparse_service_advance(struct sparse_service *service, const struct sparse_run *owner)
{
    service->run.watch = owner->watch;
    /* A persistent request has one tag, so a rank that is in no service would send data here. */
    if (owner->watch->journal.form == SPARSE_PERSISTENT)
        service->run.signature = owner->signature;
    return owner->backoff.in_background ? sparse_backoff_advance(&service->run)
                                        : sparse_run_wait(&service->run);
}

void sparse_service_free(struct sparse_service *service)
{
    sparse_run_destruct(&service->run);
    sparse_plan_free(&service->plan);
}

int sparse_service(const struct sparse_layout *layout, ompi_communicator_t *comm, void *records,
                   size_t record_bytes, sparse_kernel *kernel)
{
    struct sparse_service service = {0};
    int status = sparse_service_start(&service, layout, comm, SPARSE_TAG_SERVICE, records,
                                      record_bytes, kernel);
    /* Inside MPI_Init, Open MPI does not yet know whether the node is oversubscribed. */
    service.run.backoff.always_yields = true;
    if (status == OMPI_SUCCESS)
        status = sparse_run_wait(&service.run);
    sparse_service_free(&service);
    return status;
}

sparse_kernel *sparse_bitwise_and(void)
{
    return sparse_kernel_for(MPI_BAND, MPI_UINT8_T);
}
