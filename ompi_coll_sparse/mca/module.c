#include "mca/module.h"

#include "engine/request/tags.h"
#include "engine/request/thread.h"

static void construct(sparse_module_t *module)
{
    memset(&module->blocking, 0,
           offsetof(sparse_module_t, context.previous) - offsetof(sparse_module_t, blocking));
}

/* Never communicates: freeing a communicator does not synchronise. May run more than once. */
static void tear_down(sparse_module_t *module)
{
    sparse_taken_over(module);
    sparse_thread_settle(); /* MPI_Finalize may be about to take the PML away */
    sparse_lane_free(module->blocking);
    sparse_lanes_free(&module->nonblocking);
    sparse_lane_free(module->internal);
    module->blocking = NULL;
    module->internal = NULL;
    if (module->context.comm)
        sparse_watch_close(module->context.comm);
    sparse_context_free(&module->context);
    sparse_own_rules_free(module);
}

static OBJ_CLASS_INSTANCE(sparse_module_t, mca_coll_base_module_t, construct, tear_down);

/* From 6.0, a module enters its functions in the communicator's table itself. With `restoring`, it
 * puts back the previous ones instead, where no other module has taken its place. */
static void install(sparse_module_t *module, mca_coll_base_comm_coll_t *table, bool restoring)
{
    if (OMPI_MAJOR_VERSION < 6)
        return;
    const mca_coll_base_comm_coll_t *previous = &module->context.previous;
#define ONE_FORM(field)                                                                            \
    if (!restoring || table->field##_module == &module->super) {                                   \
        table->field = restoring ? previous->field : module->super.field;                          \
        table->field##_module = restoring ? previous->field##_module : &module->super;             \
    }
#define ALL_FORMS(ID, name, traits)                                                                \
    ONE_FORM(coll_##name) ONE_FORM(coll_i##name) ONE_FORM(coll_##name##_init)
    SPARSE_FOR_COLLECTIVES(ALL_FORMS)
}

/* This runs inside progress, so it only takes notes. The modules below outlive every call, since
 * the communicator's list holds them. */
static int enable(mca_coll_base_module_t *base, ompi_communicator_t *comm)
{
    sparse_module_t *module = (sparse_module_t *)base;
    module->context.comm = comm;
    module->context.previous = *comm->c_coll;
    install(module, comm->c_coll, false);
    sparse_settle_assertions(comm);
    sparse_reserve_tag(comm); /* so that the modules below start past the foreign tags too */
    sparse_own_rules_follow(module);
    if (comm == MPI_COMM_WORLD)
        sparse_watch_open(comm);
    sparse_handed_over(module);
    return OMPI_SUCCESS;
}

/* coll/sm can hold a reference that it never drops, so the destructor alone would not do. */
static int disable(mca_coll_base_module_t *base, ompi_communicator_t *comm)
{
    sparse_module_t *module = (sparse_module_t *)base;
    sparse_taken_over(module);
    install(module, comm->c_coll, true);
    if (module->context.comm)
        tear_down(module);
    module->context.comm = NULL;
    return OMPI_SUCCESS;
}

mca_coll_base_module_t *sparse_module_new(void)
{
    sparse_module_t *module = OBJ_NEW(sparse_module_t);
    if (!module)
        return NULL;
    module->super.coll_module_enable = enable;
    module->super.coll_module_disable = disable;
    sparse_install_entry_points(&module->super);
    return &module->super;
}
