/* The step in which another component runs a collective on a level's sub-communicator. */
#include "engine/run/levels.h"
#include "engine/run/steps.h"

/* A share as the component needs it: bytes, or for a reduction an array of the user's type. */
struct staged {
    struct sparse_data data;
    size_t bytes;
    char *packed, *array;
    void *memory[2];
};

static int stage(struct sparse_run *run, struct staged *staged, const struct sparse_share *share,
                 bool typed, bool fill)
{
    static _Alignas(SPARSE_LINE) char nothing[2][SPARSE_LINE];
    *staged = (struct staged){.bytes = share->bytes, .array = nothing[fill]};
    if (!share->bytes)
        return OMPI_SUCCESS;
    staged->data = sparse_resolve(run, share->at, 0, share->bytes);
    staged->packed = staged->data.pointer;
    if (!staged->packed && !(staged->packed = staged->memory[0] = sparse_pool_take(share->bytes)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    int status = OMPI_SUCCESS;
    if (fill && staged->memory[0])
        status = sparse_move(run, sparse_plain(staged->packed), staged->data, share->bytes);
    staged->array = sparse_displace(staged->packed, typed ? -run->type->super.true_lb : 0);
    if (!typed || sparse_is_contiguous(run->type) || status != OMPI_SUCCESS)
        return status;
    ptrdiff_t start;
    size_t room = sparse_array_room(run->type, share->bytes / run->type->super.size, &start);
    if (!(staged->memory[1] = sparse_pool_take(room)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    staged->array = sparse_displace(staged->memory[1], start);
    return fill ? sparse_array_copy(staged->array, run->type, true, staged->packed, share->bytes)
                : status;
}

static int unstage(struct sparse_run *run, const struct staged *staged)
{
    int status = OMPI_SUCCESS;
    if (staged->memory[1])
        status = sparse_array_copy(staged->array, run->type, false, staged->packed, staged->bytes);
    if (staged->memory[0] && status == OMPI_SUCCESS)
        status = sparse_move(run, staged->data, sparse_plain(staged->packed), staged->bytes);
    return status;
}

/* Components differ in how well they work in place, so an input inside the output is set apart. */
static int separate(struct staged *input, const struct staged *output)
{
    uintptr_t from = (uintptr_t)input->packed, start = (uintptr_t)output->packed;
    if (!input->bytes || input->memory[1] || from < start || from >= start + output->bytes)
        return OMPI_SUCCESS;
    char *copy = input->memory[0] = sparse_pool_take(input->bytes);
    if (!copy)
        return OMPI_ERR_OUT_OF_RESOURCE;
    input->array = sparse_displace(memcpy(copy, input->packed, input->bytes),
                                   (ptrdiff_t)((uintptr_t)input->array - from));
    return OMPI_SUCCESS;
}

static enum sparse_collective regular_form(enum sparse_collective collective)
{
    switch (collective) {
    case SPARSE_ALLGATHERV:
        return SPARSE_ALLGATHER;
    case SPARSE_ALLTOALLV:
        return SPARSE_ALLTOALL;
    case SPARSE_GATHERV:
        return SPARSE_GATHER;
    case SPARSE_SCATTERV:
        return SPARSE_SCATTER;
    case SPARSE_REDUCE_SCATTER:
        return SPARSE_REDUCE_SCATTER_BLOCK;
    default:
        return collective;
    }
}

static struct sparse_side side_of(const struct sparse_share *share, const struct staged *staged)
{
    return (struct sparse_side){.buffer = staged->array,
                                .type = MPI_BYTE,
                                .count = share->counts ? share->counts[0] : (int)share->bytes,
                                .counts = sparse_int_counts(share->counts),
                                .offsets = sparse_int_offsets(share->offsets)};
}

static int invoke(struct sparse_run *run, const struct sparse_delegation *delegation,
                  const struct staged *input, const struct staged *output)
{
    ompi_communicator_t *comm = run->levels->comm[delegation->level];
    struct sparse_call call = {delegation->even ? regular_form(delegation->collective)
                                                : delegation->collective,
                               delegation->root, run->op, side_of(&delegation->input, input),
                               side_of(&delegation->output, output)};
    int *counts = NULL;
    if (call.collective == SPARSE_BCAST && input->bytes)
        call.receive = call.send;
    if (sparse_has_trait(call.collective, SPARSE_REDUCES)) {
        int unit = (int)run->type->super.size;
        if (call.send.counts && !(counts = malloc(ompi_comm_size(comm) * sizeof *counts)))
            return OMPI_ERR_OUT_OF_RESOURCE;
        for (int member = 0; counts && member < ompi_comm_size(comm); member++)
            counts[member] = delegation->input.counts[member] / unit;
        call.receive = (struct sparse_side){.buffer = output->array,
                                            .type = run->type,
                                            .count = call.send.count / unit,
                                            .counts = sparse_int_counts(counts)};
    }
    /* A level's part may take a collective that the component lacks. */
    struct sparse_target target = sparse_target_in(
        sparse_module_named(comm, sparse_decision_name(run->decision, delegation->level)),
        call.collective, SPARSE_BLOCKING);
    if (!target.function)
        target = sparse_target_on(comm->c_coll, call.collective, SPARSE_BLOCKING);
    int status = sparse_invoke(target, &call, comm);
    free(counts);
    return status;
}

int sparse_call_component(struct sparse_run *run, const struct sparse_delegation *delegation)
{
    bool typed = sparse_has_trait(delegation->collective, SPARSE_REDUCES);
    struct staged input, output = {0};
    int status = stage(run, &input, &delegation->input, typed, true);
    if (status == OMPI_SUCCESS)
        status = stage(run, &output, &delegation->output, typed, false);
    if (status == OMPI_SUCCESS)
        status = separate(&input, &output);
    if (status == OMPI_SUCCESS)
        status = invoke(run, delegation, &input, &output);
    if (status == OMPI_SUCCESS)
        status = unstage(run, &output);
    for (int i = 0; i < 2; i++) {
        sparse_pool_give(input.memory[i]);
        sparse_pool_give(output.memory[i]);
    }
    return status;
}
