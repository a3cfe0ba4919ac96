#include "engine/run/levels.h"

#include "engine/bootstrap/service.h"

struct sparse_offer {
    struct sparse_offer *next;
    enum sparse_level level;
    uint32_t collectives;
    char component[];
};

/* Splitting the parent would run iallreduces on it, which can cross those of a pending
 * MPI_Comm_idup. The members agree on the context id among themselves, over a tag of ours. */
static int create(ompi_communicator_t *parent, ompi_group_t *group, ompi_communicator_t **result)
{
    ompi_communicator_t *comm;
    int tag = SPARSE_TAG_SUBCOMM;
    int status = sparse_comm_set(&comm, parent, group);
    if (status == OMPI_SUCCESS)
        status = ompi_comm_nextcid(comm, parent, NULL, &tag, NULL, false, OMPI_COMM_CID_GROUP);
    if (status != OMPI_SUCCESS)
        return status;
    if (!comm->super.s_info)
        comm->super.s_info = OBJ_NEW(opal_info_t);
    opal_info_set(comm->super.s_info, "ompi_comm_coll_preference", "^sparse");
    status = ompi_comm_activate(&comm, parent, NULL, &tag, NULL, false, OMPI_COMM_CID_GROUP);
    if (status == OMPI_SUCCESS) {
        OBJ_RETAIN(comm); /* MPI_Finalize may release it before its parent */
        *result = comm;
    }
    return status;
}

static int make_level(struct sparse_levels *levels, ompi_communicator_t *parent,
                      const struct sparse_map *map, enum sparse_level level)
{
    const struct sparse_layout *layout = &map->layout;
    int start = sparse_node_start(layout, map->node);
    bool inside = level == SPARSE_INTRA_NODE;
    int size = inside ? map->node_size : map->position == start ? layout->nodes : 0;
    levels->made[level] = true;
    /* Our search for a context id holds up every other, so it must not have to wait for a rank that
     * is itself waiting for one. */
    uint8_t here = 0;
    int status = sparse_service(layout, parent, &here, sizeof here, sparse_bitwise_and());
    if (size < 2 || status != OMPI_SUCCESS)
        return status;
    int *ranks = malloc(size * sizeof *ranks);
    if (!ranks)
        return OMPI_ERR_OUT_OF_RESOURCE;
    for (int member = 0; member < size; member++)
        ranks[member] =
            sparse_layout_rank(layout, inside ? start + member : sparse_node_start(layout, member));
    ompi_group_t *group;
    status = ompi_group_incl(parent->c_local_group, size, ranks, &group);
    free(ranks);
    if (status != OMPI_SUCCESS)
        return status;
    status = create(parent, group, &levels->comm[level]);
    OBJ_RELEASE(group);
    return status;
}

static int agree(struct sparse_levels *levels, ompi_communicator_t *parent,
                 const struct sparse_map *map, struct sparse_offer *offer)
{
    int status =
        levels->made[offer->level] ? OMPI_SUCCESS : make_level(levels, parent, map, offer->level);
    if (status != OMPI_SUCCESS)
        return status;
    const ompi_communicator_t *comm = levels->comm[offer->level];
    mca_coll_base_module_t *module = comm ? sparse_module_named(comm, offer->component) : NULL;
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++)
        if (!comm || sparse_target_in(module, collective, SPARSE_BLOCKING).function)
            offer->collectives |= SPARSE_BIT(collective);
    return sparse_service(&map->layout, parent, &offer->collectives, sizeof offer->collectives,
                          sparse_bitwise_and());
}

bool sparse_level_offers(struct sparse_levels *levels, ompi_communicator_t *parent,
                         const struct sparse_map *map, enum sparse_level level,
                         const char *component, enum sparse_collective collective)
{
    struct sparse_offer *offer = levels->offers;
    while (offer && (offer->level != level || strcmp(offer->component, component) != 0))
        offer = offer->next;
    if (!offer && levels->error == OMPI_SUCCESS) {
        size_t name_bytes = strlen(component) + 1;
        if (!(offer = malloc(sizeof *offer + name_bytes))) {
            levels->error = OMPI_ERR_OUT_OF_RESOURCE;
            return false;
        }
        *offer = (struct sparse_offer){levels->offers, level, 0};
        memcpy(offer->component, component, name_bytes);
        levels->offers = offer;
        levels->error = agree(levels, parent, map, offer);
    }
    return offer && (offer->collectives & SPARSE_BIT(collective));
}

void sparse_levels_free(struct sparse_levels *levels)
{
    for (int level = 0; level < SPARSE_LEVELS; level++) {
        ompi_communicator_t *comm = levels->comm[level], *handle = comm;
        if (!comm)
            continue;
        uint32_t index = sparse_comm_index(comm);
        ompi_comm_free(&handle);
        if (ompi_comm_lookup(index) == comm)
            OBJ_RELEASE(comm);
    }
    for (struct sparse_offer *offer; (offer = levels->offers); free(offer))
        levels->offers = offer->next;
    *levels = (struct sparse_levels){0};
}
