#include "mca/module.h"

#include "engine/request/tags.h"

static void construct(sparse_module_t *module)
{
    memset(&module->blocking, 0,
           offsetof(sparse_module_t, context.previous) - offsetof(sparse_module_t, blocking));
}

/* Never communicates: freeing a communicator does not synchronise. May run more than once. */
static void tear_down(sparse_module_t *module)
{
    sparse_taken_over(module);
    sparse_lane_free(module->blocking);
    sparse_lane_free(module->nonblocking);
    sparse_lane_free(module->internal);
    module->blocking = module->nonblocking = NULL;
    module->internal = NULL;
    sparse_context_free(&module->context);
    sparse_own_rules_free(module);
}

static OBJ_CLASS_INSTANCE(sparse_module_t, mca_coll_base_module_t, construct, tear_down);

/* This runs inside progress, so it only takes notes. The modules below outlive every call, since
 * the communicator's list holds them. */
static int enable(mca_coll_base_module_t *base, ompi_communicator_t *comm)
{
    sparse_module_t *module = (sparse_module_t *)base;
    module->context.comm = comm;
    module->context.previous = *comm->c_coll;
    sparse_settle_assertions(comm);
    sparse_reserve_tag(comm); /* so that the modules below start past the foreign tags too */
    sparse_own_rules_follow(module);
    sparse_handed_over(module);
    return OMPI_SUCCESS;
}

/* coll/sm can hold a reference that it never drops, so the destructor alone would not do. */
static int disable(mca_coll_base_module_t *base, ompi_communicator_t *comm)
{
    sparse_module_t *module = (sparse_module_t *)base;
    (void)comm;
    sparse_taken_over(module);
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
