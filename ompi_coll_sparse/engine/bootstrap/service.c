#include "engine/bootstrap/service.h"

#include "engine/run/backoff.h"

/* Not max_scratch: service collectives run before the ranks know that their settings agree. */
enum { SERVICE_SCRATCH = 64 << 20 };

int sparse_service_start(struct sparse_service *service, const struct sparse_layout *layout,
                         ompi_communicator_t *comm, int tag, void *records, size_t record_bytes,
                         sparse_kernel *kernel)
{
    struct sparse_problem problem = {.collective = kernel ? SPARSE_ALLREDUCE : SPARSE_ALLGATHER,
                                     .layout = layout,
                                     .overlay = SPARSE_RING_TREE,
                                     .network = sparse_tcp_network,
                                     .position =
                                         sparse_layout_position(layout, ompi_comm_rank(comm)),
                                     .bytes = record_bytes,
                                     .unit = kernel ? record_bytes : 1,
                                     .choice = {{.algorithm = SPARSE_HIERARCHICAL},
                                                {.algorithm = SPARSE_P2P},
                                                {.algorithm = SPARSE_TREE}},
                                     .in_place = true,
                                     .commutative = true,
                                     .max_scratch = SERVICE_SCRATCH};
    struct sparse_run *run = &service->run;
    sparse_run_construct(run, comm, tag);
    run->base[SPARSE_OUTPUT] = records;
    run->direct[SPARSE_OUTPUT] = SIZE_MAX;
    run->kernel = kernel;
    bool planned = sparse_plan_start(&service->plan, &problem);
    sparse_run_begin(run, &service->plan);
    return planned ? OMPI_SUCCESS : sparse_plan_error(&service->plan);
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
