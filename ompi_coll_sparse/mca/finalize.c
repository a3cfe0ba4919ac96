#include "mca/finalize.h"

#include "engine/bootstrap/map.h"
#include "engine/settings.h"
#include "engine/watch/audit.h"
#include "mca/report.h"

static int finalize(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    struct sparse_map *map = sparse_map_acquire(MPI_COMM_WORLD->c_local_group);
    if (!map)
        return MPI_ERR_NO_MEM;
    int status = sparse_audit(&map->layout);
    if (status == OMPI_SUCCESS && sparse_settings.report)
        status = sparse_report_finish(&map->layout);
    sparse_map_release(map);
    return status;
}

/* MPI_COMM_SELF's attributes are deleted first, and the oldest of them last. */
int sparse_finalize_schedule(const struct sparse_layout *world)
{
    ompi_attribute_fn_ptr_union_t copy = {.attr_communicator_copy_fn =
                                              (void *)MPI_COMM_NULL_COPY_FN};
    ompi_attribute_fn_ptr_union_t delete = {.attr_communicator_delete_fn = finalize};
    int key, status = ompi_attr_create_keyval(COMM_ATTR, copy, delete, &key, NULL, 0, NULL);
    if (status != OMPI_SUCCESS)
        return status;
    status = ompi_attr_set_c(COMM_ATTR, MPI_COMM_SELF, &MPI_COMM_SELF->c_keyhash, key, NULL, false);
    ompi_attr_free_keyval(COMM_ATTR, &key, false);
    return status == OMPI_SUCCESS && sparse_settings.report ? sparse_report_start(world) : status;
}
