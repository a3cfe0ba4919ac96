#include "tools/tuner/workload.h"

#include "plan/plan.h"
#include "tools/commands.h"
#include "tools/tuner/tuning.h"

#include <stdlib.h>

enum { DOUBLES_PER_LINE = 64 / sizeof(double) };
#define TYPE MPI_DOUBLE

/* Not calloc: pages that nothing has touched would be charged to the first call. */
static double *new_buffer(size_t bytes)
{
    double *buffer = sparse_tool_resize(NULL, bytes, 1);
    for (size_t i = 0; i < bytes / sizeof *buffer; i++)
        buffer[i] = 1;
    return buffer;
}

struct sparse_workload sparse_workload_new(enum sparse_collective collective, size_t bytes,
                                           MPI_Comm comm)
{
    struct sparse_workload load = {
        .collective = collective, .op = MPI_SUM, .count = (int)(bytes / sizeof(double))};
    MPI_Comm_rank(comm, &load.rank);
    MPI_Comm_size(comm, &load.ranks);
    load.in = new_buffer(sparse_buffer_bytes(collective, bytes, load.ranks));
    load.out = new_buffer(sparse_buffer_bytes(collective, bytes, load.ranks));
    load.counts = sparse_tool_zeroed(load.ranks, sizeof(int));
    load.offsets = sparse_tool_zeroed(load.ranks, sizeof(int));
    load.byte_offsets = sparse_tool_zeroed(load.ranks, sizeof(int));
    load.types = sparse_tool_zeroed(load.ranks, sizeof(MPI_Datatype));
    int block = sparse_counts_blocks(collective) ? load.count : load.count / load.ranks;
    for (int rank = 0; rank < load.ranks; rank++) {
        load.counts[rank] = block;
        load.offsets[rank] = rank * block;
        load.byte_offsets[rank] = rank * block * (int)sizeof(double);
        load.types[rank] = TYPE;
    }
    return load;
}

void sparse_workload_free(struct sparse_workload *load)
{
    free(load->in);
    free(load->out);
    free(load->counts);
    free(load->offsets);
    free(load->byte_offsets);
    free(load->types);
}

static int call(const struct sparse_workload *load, int root, MPI_Comm comm)
{
    double *in = load->in, *out = load->out;
    const int *counts = load->counts, *offsets = load->offsets;
    int count = load->count;
    switch (load->collective) {
    case SPARSE_ALLGATHER:
        return MPI_Allgather(in, count, TYPE, out, count, TYPE, comm);
    case SPARSE_ALLGATHERV:
        return MPI_Allgatherv(in, count, TYPE, out, counts, offsets, TYPE, comm);
    case SPARSE_ALLREDUCE:
        return MPI_Allreduce(in, out, count, TYPE, load->op, comm);
    case SPARSE_ALLTOALL:
        return MPI_Alltoall(in, count, TYPE, out, count, TYPE, comm);
    case SPARSE_ALLTOALLV:
        return MPI_Alltoallv(in, counts, offsets, TYPE, out, counts, offsets, TYPE, comm);
    case SPARSE_ALLTOALLW:
        return MPI_Alltoallw(in, counts, load->byte_offsets, load->types, out, counts,
                             load->byte_offsets, load->types, comm);
    case SPARSE_BCAST:
        return MPI_Bcast(in, count, TYPE, root, comm);
    case SPARSE_EXSCAN:
        return MPI_Exscan(in, out, count, TYPE, load->op, comm);
    case SPARSE_GATHER:
        return MPI_Gather(in, count, TYPE, out, count, TYPE, root, comm);
    case SPARSE_GATHERV:
        return MPI_Gatherv(in, count, TYPE, out, counts, offsets, TYPE, root, comm);
    case SPARSE_REDUCE:
        return MPI_Reduce(in, out, count, TYPE, load->op, root, comm);
    case SPARSE_REDUCE_SCATTER:
        return MPI_Reduce_scatter(in, out, counts, TYPE, load->op, comm);
    case SPARSE_REDUCE_SCATTER_BLOCK:
        return MPI_Reduce_scatter_block(in, out, counts[0], TYPE, load->op, comm);
    case SPARSE_SCAN:
        return MPI_Scan(in, out, count, TYPE, load->op, comm);
    case SPARSE_SCATTER:
        return MPI_Scatter(in, count, TYPE, out, count, TYPE, root, comm);
    case SPARSE_SCATTERV:
        return MPI_Scatterv(in, counts, offsets, TYPE, out, count, TYPE, root, comm);
    case SPARSE_BARRIER:
    default:
        break;
    }
    return MPI_Barrier(comm);
}

/* As a real program would: otherwise the data never moves between cores. */
static void rewrite_input(const struct sparse_workload *load, bool is_root)
{
    enum sparse_collective collective = load->collective;
    size_t length = load->count;
    if (sparse_counts_blocks(collective) &&
        sparse_has_blocks(collective, SPARSE_INPUT, true, false))
        length =
            sparse_has_blocks(collective, SPARSE_INPUT, is_root, false) ? length * load->ranks : 0;
    if (collective == SPARSE_BCAST && !is_root)
        length = 0;
    for (size_t i = 0; i < length; i += DOUBLES_PER_LINE)
        load->in[i] += 1;
}

void sparse_workload_run(const struct sparse_workload *load, int root, MPI_Comm comm)
{
    rewrite_input(load, root == load->rank);
    call(load, root, comm);
}
