#include "tools/tuner/bench.h"

#include "tools/tuner/candidates.h"
#include "tools/tuner/workload.h"

/* Enough small calls for a communicator to attach its shared memory. */
enum { WARM_UP_CALLS = 48 };

static struct {
    MPI_Comm comms[SPARSE_CONTESTANTS];
    struct sparse_workload load;
    size_t bytes;
    double opened, elapsed;
} bench;

static void set_rules(MPI_Comm comm, const struct sparse_setup *setup,
                      enum sparse_collective collective)
{
    char text[SPARSE_SETUP_TEXT];
    MPI_Info info;
    sparse_setup_text(setup, collective, text);
    MPI_Info_create(&info);
    MPI_Info_set(info, "coll_sparse_rules", text);
    MPI_Comm_set_info(comm, info);
    MPI_Info_free(&info);
    /* The first call under new rules checks that all ranks have the same. */
    MPI_Barrier(comm);
}

void sparse_bench_set_challenger(const struct sparse_setup *setup,
                                 enum sparse_collective collective)
{
    set_rules(bench.comms[SPARSE_CHALLENGER], setup, collective);
}

void sparse_bench_open(void)
{
    bench.opened = MPI_Wtime();
    for (int i = 0; i < SPARSE_CONTESTANTS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &bench.comms[i]);
        set_rules(bench.comms[i], &(struct sparse_setup){0}, SPARSE_BARRIER);
        for (int call = 0; call < WARM_UP_CALLS; call++)
            MPI_Barrier(bench.comms[i]);
    }
}

void sparse_bench_close(void)
{
    for (int i = 0; i < SPARSE_CONTESTANTS; i++)
        MPI_Comm_free(&bench.comms[i]);
    sparse_workload_free(&bench.load);
}

static struct sparse_workload *load_for(struct sparse_batch batch)
{
    if (!bench.load.in || bench.load.collective != batch.collective || bench.bytes != batch.bytes) {
        sparse_workload_free(&bench.load);
        bench.load = sparse_workload_new(batch.collective, batch.bytes);
        bench.bytes = batch.bytes;
    }
    return &bench.load;
}

double sparse_bench_time(enum sparse_contestant contestant, struct sparse_batch batch)
{
    struct sparse_workload *load = load_for(batch);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < batch.calls; i++)
        sparse_workload_run(load, (batch.first_root + i) % load->ranks, bench.comms[contestant]);
    double end = MPI_Wtime(), seconds[] = {end - start, end - bench.opened};
    MPI_Allreduce(MPI_IN_PLACE, seconds, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    bench.elapsed = seconds[1];
    return seconds[0] / batch.calls;
}

double sparse_bench_elapsed(void)
{
    return bench.elapsed;
}
