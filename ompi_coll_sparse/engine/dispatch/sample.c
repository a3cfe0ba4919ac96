#include "engine/dispatch/sample.h"

#include "engine/dispatch/topology.h"

static size_t all_blocks(const struct sparse_side *side, int ranks)
{
    size_t bytes = 0;
    for (int rank = 0; rank < ranks; rank++)
        bytes += sparse_block_bytes(side, rank);
    return bytes;
}

/* Each block counts at one rank, so that `bytes` adds up to what the call moves. */
static void measure_blocks(struct sparse_sample *sample, const struct sparse_call *call, int rank)
{
    bool scatters = call->collective == SPARSE_SCATTERV, is_root = rank == call->root;
    bool in_place = sparse_in_place(call, call->collective, is_root);
    const struct sparse_side *own = scatters ? &call->receive : &call->send;
    const struct sparse_side *all = scatters ? &call->send : &call->receive;
    if (call->collective == SPARSE_ALLTOALLV || call->collective == SPARSE_ALLTOALLW) {
        sample->bytes = all_blocks(in_place ? all : own, sample->ranks);
        sample->size = sparse_max(sample->bytes, all_blocks(all, sample->ranks));
        return;
    }
    sample->bytes = sparse_block_bytes(in_place ? all : own, rank);
    if (call->collective != SPARSE_ALLGATHERV)
        sample->size = is_root ? all_blocks(all, sample->ranks) : sample->bytes;
}

static void measure_edges(struct sparse_sample *sample, const struct sparse_call *call,
                          const ompi_communicator_t *comm)
{
    sample->bytes =
        all_blocks(&call->send, sparse_block_count(comm, call->collective, SPARSE_INPUT));
    sample->size = sparse_max(
        sample->bytes,
        all_blocks(&call->receive, sparse_block_count(comm, call->collective, SPARSE_OUTPUT)));
}

int sparse_count_call(const struct sparse_verdict *verdict, const struct sparse_call *call,
                      const ompi_communicator_t *comm, uint64_t started)
{
    struct sparse_sample sample = verdict->sample;
    sample.nanoseconds = sparse_now() - started;
    sample.choice = verdict->name;
    if (sparse_has_trait(call->collective, SPARSE_NEIGHBORS))
        measure_edges(&sample, call, comm);
    else if (sparse_has_trait(call->collective, SPARSE_VARIES) &&
             !sparse_has_trait(call->collective, SPARSE_REDUCES))
        measure_blocks(&sample, call, comm->c_my_rank);
    return sparse_count_sample(&sample);
}
