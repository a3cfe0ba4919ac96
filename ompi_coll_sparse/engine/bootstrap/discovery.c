#include "engine/bootstrap/discovery.h"

#include "engine/bootstrap/service.h"

/* Two alltoalls: of the sizes of the notices, and of the notices. */
struct sparse_discovery {
    struct sparse_service service;
    struct sparse_layout scope;
    struct sparse_edge *sent, *received;
    size_t *sent_starts, *received_starts, *sent_sizes;
    size_t offsets[];
};

static int start(struct sparse_discovery **discovery, const struct sparse_run *run,
                 const struct sparse_neighborhood *neighborhood, struct sparse_layout scope)
{
    size_t row = (size_t)scope.ranks + 1;
    struct sparse_discovery *state = *discovery =
        calloc(1, sizeof *state + 3 * row * sizeof(size_t));
    if (!state)
        return MPI_ERR_NO_MEM;
    state->scope = scope;
    state->sent_starts = state->offsets;
    state->received_starts = state->offsets + row;
    state->sent_sizes = state->offsets + 2 * row;
    if (!(state->sent = sparse_write_notices(neighborhood, state->sent_starts)))
        return MPI_ERR_NO_MEM;
    for (int reader = 0; reader < scope.ranks; reader++)
        state->sent_sizes[reader] = state->sent_starts[reader + 1] - state->sent_starts[reader];
    return sparse_service_start_alltoall(&state->service, &state->scope, run,
                                         (struct sparse_records){state->sent_sizes, NULL},
                                         (struct sparse_records){state->received_starts + 1, NULL});
}

static int start_notices(struct sparse_discovery *state, const struct sparse_run *run)
{
    for (int writer = 0; writer < state->scope.ranks; writer++)
        state->received_starts[writer + 1] += state->received_starts[writer];
    if (!(state->received = malloc(state->received_starts[state->scope.ranks] + 1)))
        return MPI_ERR_NO_MEM;
    return sparse_service_start_alltoall(
        &state->service, &state->scope, run,
        (struct sparse_records){state->sent, state->sent_starts},
        (struct sparse_records){state->received, state->received_starts});
}

int sparse_discover(struct sparse_discovery **discovery, struct sparse_run *run,
                    struct sparse_neighborhood *neighborhood)
{
    int first;
    struct sparse_layout scope = sparse_notice_scope(neighborhood, &first);
    if (scope.ranks == 1 || neighborhood->links.layout->nodes == 1)
        return OMPI_SUCCESS;
    int status = *discovery ? OMPI_SUCCESS : start(discovery, run, neighborhood, scope);
    struct sparse_discovery *state = *discovery;
    if (status == OMPI_SUCCESS && !state->received &&
        (status = sparse_service_advance(&state->service, run)) == OMPI_SUCCESS)
        status = start_notices(state, run);
    if (status == OMPI_SUCCESS)
        status = sparse_service_advance(&state->service, run);
    /* After an error nothing is freed, since transfers may be pending. */
    if (status != OMPI_SUCCESS)
        return status;
    bool read = sparse_read_notices(neighborhood, state->received,
                                    state->received_starts[scope.ranks] / sizeof *state->received);
    sparse_service_free(&state->service);
    free(state->sent);
    free(state->received);
    free(state);
    *discovery = NULL;
    return read ? OMPI_SUCCESS : MPI_ERR_NO_MEM;
}
