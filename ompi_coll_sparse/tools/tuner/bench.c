#include "tools/tuner/bench.h"

#include "tools/tuner/candidates.h"
#include "tools/tuner/workload.h"

#include <math.h>
#include <string.h>

/* Enough small calls for a communicator to attach its shared memory. */
enum { WARM_UP_CALLS = 24 };
enum { MOST_CALLS = 1 << 20 };

struct group {
    bool made;
    MPI_Comm comm; /* MPI_COMM_NULL on a rank that is left over */
    char rules[SPARSE_SETUP_TEXT];
};

static struct {
    const struct sparse_layout *shapes;
    struct group groups[SPARSE_SHAPES][2][SPARSE_CONTESTANTS];
    char rules[SPARSE_CONTESTANTS][SPARSE_SETUP_TEXT];
    struct sparse_workload load;
    struct sparse_batch loaded;
    double opened, elapsed, overhead;
} bench;

/* A position stands for each communicator: that of its first rank. */
static int color_of(struct sparse_batch batch)
{
    const struct sparse_layout *job = &bench.shapes[0], *shape = &bench.shapes[batch.shape];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int position = sparse_layout_position(job, rank), node = sparse_layout_node_at(job, position);
    int local = position - sparse_node_start(job, node);
    int first_node = node - node % shape->nodes, first_local = local - local % shape->largest_node;
    if (first_node + shape->nodes > job->nodes)
        return MPI_UNDEFINED;
    for (int i = first_node; batch.shape && i < first_node + shape->nodes; i++)
        if (first_local + shape->largest_node > sparse_node_size(job, i))
            return MPI_UNDEFINED;
    return sparse_node_start(job, batch.by_node ? node : first_node) + first_local;
}

static MPI_Comm comm_for(enum sparse_contestant contestant, struct sparse_batch batch)
{
    struct group *group = &bench.groups[batch.shape][batch.by_node][contestant];
    bool is_new = !group->made;
    if (is_new)
        MPI_Comm_split(MPI_COMM_WORLD, color_of(batch), 0, &group->comm);
    group->made = true;
    if (group->comm == MPI_COMM_NULL || strcmp(group->rules, bench.rules[contestant]) == 0)
        return group->comm;
    for (int call = 0; is_new && call < WARM_UP_CALLS; call++)
        MPI_Barrier(group->comm);
    MPI_Info info;
    memcpy(group->rules, bench.rules[contestant], SPARSE_SETUP_TEXT);
    MPI_Info_create(&info);
    MPI_Info_set(info, "coll_sparse_rules", group->rules);
    MPI_Comm_set_info(group->comm, info);
    MPI_Info_free(&info);
    /* The first call under new rules checks that all ranks have the same. */
    MPI_Barrier(group->comm);
    return group->comm;
}

void sparse_bench_set(enum sparse_contestant contestant, const struct sparse_setup *setup,
                      enum sparse_collective collective, const struct sparse_network *network)
{
    sparse_setup_text(setup, collective, network, bench.rules[contestant]);
}

void sparse_bench_open(const struct sparse_tuning *tuning)
{
    bench.shapes = tuning->shapes;
    bench.overhead = INFINITY;
    bench.opened = MPI_Wtime();
}

void sparse_bench_close(void)
{
    for (int shape = 0; shape < SPARSE_SHAPES; shape++) {
        for (int i = 0; i < 2 * SPARSE_CONTESTANTS; i++) {
            struct group *group = &bench.groups[shape][i % 2][i / 2];
            if (group->made && group->comm != MPI_COMM_NULL)
                MPI_Comm_free(&group->comm);
        }
    }
    sparse_workload_free(&bench.load);
}

static void load(struct sparse_batch batch, MPI_Comm comm)
{
    struct sparse_batch old = bench.loaded;
    if (bench.load.in && old.collective == batch.collective && old.bytes == batch.bytes &&
        old.shape == batch.shape && old.by_node == batch.by_node)
        return;
    sparse_workload_free(&bench.load);
    bench.load = sparse_workload_new(batch.collective, batch.bytes, comm);
    bench.loaded = batch;
}

double sparse_bench_time(enum sparse_contestant contestant, struct sparse_batch batch)
{
    MPI_Comm comm = comm_for(contestant, batch);
    bool takes_part = comm != MPI_COMM_NULL;
    if (takes_part)
        load(batch, comm);
    double ready = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; takes_part && i < batch.calls; i++)
        sparse_workload_run(&bench.load, (batch.first_root + i) % bench.load.ranks, comm);
    double end = MPI_Wtime(), seconds[] = {end - start, end - bench.opened, start - ready};
    MPI_Allreduce(MPI_IN_PLACE, seconds, 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    bench.elapsed = seconds[1];
    bench.overhead = fmin(bench.overhead, 2 * seconds[2]);
    return fmax(seconds[0], 1e-9) / batch.calls;
}

double sparse_bench_read_clock(void)
{
    bench.elapsed = MPI_Wtime() - bench.opened;
    MPI_Allreduce(MPI_IN_PLACE, &bench.elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return bench.elapsed;
}

double sparse_bench_elapsed(void)
{
    return bench.elapsed;
}

double sparse_bench_overhead(void)
{
    return bench.overhead;
}

/* Ranks leave the barrier up to a latency apart, which would decide the time of a shorter batch. */
int sparse_bench_calls(double batch_seconds, double call_seconds)
{
    return (int)fmin(fmax(fmax(batch_seconds, 2 * bench.overhead) / call_seconds, 1), MOST_CALLS);
}
