#include "engine/errand.h"

#include <sched.h>

/* Not max_scratch: errands run before the ranks know that their settings agree. */
enum { ERRAND_SCRATCH = 64 << 20 };

int sparse_errand_start(struct sparse_errand *errand, const struct sparse_layout *layout,
                        ompi_communicator_t *comm, int tag, void *records, size_t record_bytes,
                        sparse_kernel *kernel)
{
    struct sparse_problem problem = {.collective = kernel ? SPARSE_ALLREDUCE : SPARSE_ALLGATHER,
                                     .layout = layout,
                                     .overlay = SPARSE_RING_TREE,
                                     .position =
                                         sparse_layout_position(layout, ompi_comm_rank(comm)),
                                     .bytes = record_bytes,
                                     .unit = kernel ? record_bytes : 1,
                                     .choice = {{.algorithm = SPARSE_HIERARCHICAL},
                                                {.algorithm = SPARSE_P2P},
                                                {.algorithm = SPARSE_TREE}},
                                     .in_place = true,
                                     .commutative = true,
                                     .max_scratch = ERRAND_SCRATCH};
    struct sparse_run *run = &errand->run;
    sparse_run_construct(run, comm, tag);
    run->base[SPARSE_OUTPUT] = records;
    run->direct[SPARSE_OUTPUT] = SIZE_MAX;
    run->kernel = kernel;
    bool planned = sparse_plan_start(&errand->plan, &problem);
    sparse_run_begin(run, &errand->plan);
    return planned ? OMPI_SUCCESS : sparse_plan_error(&errand->plan);
}

void sparse_errand_free(struct sparse_errand *errand)
{
    sparse_run_destruct(&errand->run);
    sparse_plan_free(&errand->plan);
}

int sparse_errand(const struct sparse_layout *layout, ompi_communicator_t *comm, void *records,
                  size_t record_bytes, sparse_kernel *kernel)
{
    struct sparse_errand errand = {0};
    int status = sparse_errand_start(&errand, layout, comm, SPARSE_TAG_ERRAND, records,
                                     record_bytes, kernel);
    if (status == OMPI_SUCCESS) {
        /* Inside MPI_Init, Open MPI does not yet yield on a crowded node. */
        while ((status = sparse_run_advance(&errand.run)) == SPARSE_BLOCKED) {
            opal_progress();
            sched_yield();
        }
    }
    sparse_errand_free(&errand);
    return status;
}

sparse_kernel *sparse_bitwise_and(void)
{
    return sparse_kernel_for(MPI_BAND, MPI_UINT8_T);
}
