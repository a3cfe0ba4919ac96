/* Rank 0 alone looks up the nodes, and hands its map down the tree that this map defines. The
 * others take it from whoever sends it. So no rank acts on a view of its own, and with a right map
 * no connection is opened that the service collectives would not open.
 *
 * Where the published identities have not reached rank 0, its map is a guess. The ranks then use it
 * only to gather their identities, which any map can do so long as all hold the same.
 */
#include "engine/bootstrap/survey.h"

#include "engine/bootstrap/identity.h"
#include "engine/bootstrap/service.h"

#include <limits.h>

/* It is sent as 32-bit words. */
struct draft {
    uint32_t is_guess;
    uint32_t nodes[]; /* by rank */
};

static int write_draft(ompi_group_t *group, struct draft *draft)
{
    int ranks = ompi_group_size(group);
    uint64_t *identities = calloc(ranks, sizeof *identities);
    if (!identities)
        return OMPI_ERR_OUT_OF_RESOURCE;
    draft->is_guess = !sparse_identities_look_up(group, SPARSE_ARRIVED, identities);
    if (draft->is_guess && !sparse_identities_look_up(group, SPARSE_LAUNCHER, identities))
        for (int rank = 0; rank < ranks; rank++)
            identities[rank] = rank;
    bool numbered = sparse_identities_number(identities, ranks, draft->nodes);
    free(identities);
    return numbered ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
}

static int send_draft(ompi_communicator_t *world, const struct sparse_layout *layout,
                      const struct draft *draft, int position)
{
    return MCA_PML_CALL(send(draft, 1 + (size_t)layout->ranks, MPI_UINT32_T,
                             sparse_layout_rank(layout, position), SPARSE_TAG_SURVEY,
                             MCA_PML_BASE_SEND_STANDARD, world));
}

/* A leader tells its children in the binomial tree of the nodes, and then its node. */
static int hand_down(ompi_communicator_t *world, const struct sparse_layout *layout,
                     const struct draft *draft)
{
    int position = sparse_layout_position(layout, ompi_comm_rank(world));
    int node = sparse_layout_node_at(layout, position), status = OMPI_SUCCESS;
    if (position != sparse_node_start(layout, node))
        return OMPI_SUCCESS;
    for (int skip = node ? (node & -node) / 2 : INT_MAX / 2 + 1; skip > 0; skip /= 2)
        if (status == OMPI_SUCCESS && skip < layout->nodes - node)
            status = send_draft(world, layout, draft, sparse_node_start(layout, node + skip));
    for (int member = 1; status == OMPI_SUCCESS && member < sparse_node_size(layout, node);
         member++)
        status = send_draft(world, layout, draft, position + member);
    return status;
}

static int lay_out(struct sparse_layout *layout, const uint32_t *nodes, int ranks)
{
    sparse_layout_free(layout);
    return sparse_layout_build(layout, nodes, ranks, ranks) ? OMPI_SUCCESS
                                                            : OMPI_ERR_OUT_OF_RESOURCE;
}

static int replace_guess(ompi_communicator_t *world, struct sparse_layout *layout, uint32_t *nodes)
{
    int ranks = layout->ranks;
    uint64_t *by_rank = calloc(ranks, 2 * sizeof *by_rank);
    if (!by_rank)
        return OMPI_ERR_OUT_OF_RESOURCE;
    uint64_t *by_position = by_rank + ranks;
    by_position[sparse_layout_position(layout, ompi_comm_rank(world))] = sparse_own_identity();
    int status = sparse_service(layout, world, by_position, sizeof *by_position, NULL);
    for (int position = 0; position < ranks; position++)
        by_rank[sparse_layout_rank(layout, position)] = by_position[position];
    if (status == OMPI_SUCCESS && !sparse_identities_number(by_rank, ranks, nodes))
        status = OMPI_ERR_OUT_OF_RESOURCE;
    free(by_rank);
    return status == OMPI_SUCCESS ? lay_out(layout, nodes, ranks) : status;
}

int sparse_survey(ompi_communicator_t *world, struct sparse_layout *layout)
{
    int ranks = ompi_comm_size(world);
    struct draft *draft = malloc(sizeof *draft + ranks * sizeof *draft->nodes);
    *layout = (struct sparse_layout){0};
    if (!draft)
        return OMPI_ERR_OUT_OF_RESOURCE;
    /* Inside MPI_Init, Open MPI does not yet yield on an oversubscribed node. */
    bool yielded = opal_progress_set_yield_when_idle(true);
    int status = ompi_comm_rank(world) == 0
                     ? write_draft(world->c_local_group, draft)
                     : MCA_PML_CALL(recv(draft, 1 + (size_t)ranks, MPI_UINT32_T, MPI_ANY_SOURCE,
                                         SPARSE_TAG_SURVEY, world, MPI_STATUS_IGNORE));
    if (status == OMPI_SUCCESS)
        status = lay_out(layout, draft->nodes, ranks);
    if (status == OMPI_SUCCESS)
        status = hand_down(world, layout, draft);
    opal_progress_set_yield_when_idle(yielded);
    if (status == OMPI_SUCCESS && draft->is_guess)
        status = replace_guess(world, layout, draft->nodes);
    free(draft);
    return status;
}
