#include "plain.h"

#include <stdlib.h>

void plain_call(const struct spec *spec, struct plain plain)
{
    int ranks = size_of(MPI_COMM_WORLD);
    MPI_Aint lower, extent;
    MPI_Type_get_extent(plain.type, &lower, &extent);
    struct side side = {
        .count = spec->count,
        .counts = allocate(ranks, sizeof(int)),
        .displacements = allocate(ranks, sizeof(int)),
        .type = plain.type,
        .types = allocate(ranks, sizeof(MPI_Datatype)),
    };
    for (int rank = 0; rank < ranks; rank++) {
        side.counts[rank] = spec->count;
        side.displacements[rank] =
            rank * spec->count * (spec->collective == SPARSE_ALLTOALLW ? (int)extent : 1);
        side.types[rank] = plain.type;
    }
    struct call call = {*spec,          MPI_COMM_WORLD, .input = side,
                        .output = side, .op = plain.op, .request = MPI_REQUEST_NULL};
    call.spec.root %= ranks;
    call.input.buffer = plain.input;
    call.output.buffer = plain.output;
    call_invoke(&call);
    if (spec->form == PERSISTENT)
        MPI_Start(&call.request);
    MPI_Wait(&call.request, MPI_STATUS_IGNORE);
    if (spec->form == PERSISTENT)
        MPI_Request_free(&call.request);
    free(side.counts);
    free(side.displacements);
    free(side.types);
}

bool plain_origin(const struct spec *spec, int index, struct origin *origin)
{
    int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD), root = spec->root % ranks;
    switch (spec->collective) {
    case SPARSE_ALLGATHER:
    case SPARSE_ALLGATHERV:
        *origin = (struct origin){index, index, 0};
        return index < ranks;
    case SPARSE_GATHER:
    case SPARSE_GATHERV:
        *origin = (struct origin){index, index, 0};
        return index < ranks && rank == root;
    case SPARSE_ALLTOALL:
    case SPARSE_ALLTOALLV:
    case SPARSE_ALLTOALLW:
        *origin = (struct origin){index, index, rank};
        return index < ranks;
    case SPARSE_BCAST:
    case SPARSE_SCATTER:
    case SPARSE_SCATTERV:
        *origin = (struct origin){root, root, spec->collective == SPARSE_BCAST ? 0 : rank};
        return index == 0;
    case SPARSE_SCAN:
    case SPARSE_EXSCAN:
        *origin = (struct origin){0, rank - (spec->collective == SPARSE_EXSCAN), 0};
        return index == 0 && origin->last >= 0;
    default:
        *origin = (struct origin){0, ranks - 1, spec_reduces_and_scatters(spec) ? rank : 0};
        return index == 0 && spec_has(spec, SPARSE_REDUCES) &&
               (spec->collective != SPARSE_REDUCE || rank == root);
    }
}
