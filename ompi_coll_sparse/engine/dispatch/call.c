#include "engine/dispatch/call.h"

#define BY_FORM(name, GET)                                                                         \
    (form == SPARSE_BLOCKING      ? GET(coll_##name)                                               \
     : form == SPARSE_NONBLOCKING ? GET(coll_i##name)                                              \
                                  : GET(coll_##name##_init))
#define IN_MODULE(field) ((struct sparse_target){(void (*)(void))module->field, module})
#define ON_TABLE(field)                                                                            \
    ((struct sparse_target){(void (*)(void))table->field, table->field##_module})

struct sparse_target sparse_target_in(mca_coll_base_module_t *module,
                                      enum sparse_collective collective, enum sparse_form form)
{
    switch (module ? collective : SPARSE_COLLECTIVES) {
#define CASE(ID, name, traits)                                                                     \
    case SPARSE_##ID:                                                                              \
        return BY_FORM(name, IN_MODULE);
        SPARSE_FOR_COLLECTIVES(CASE)
#undef CASE
    default:
        return (struct sparse_target){0};
    }
}

struct sparse_target sparse_target_on(const mca_coll_base_comm_coll_t *table,
                                      enum sparse_collective collective, enum sparse_form form)
{
    switch (collective) {
#define CASE(ID, name, traits)                                                                     \
    case SPARSE_##ID:                                                                              \
        return BY_FORM(name, ON_TABLE);
        SPARSE_FOR_COLLECTIVES(CASE)
#undef CASE
    default:
        return (struct sparse_target){0};
    }
}

mca_coll_base_module_t *sparse_module_named(const ompi_communicator_t *comm, const char *name)
{
    mca_coll_base_avail_coll_t *item;
    OPAL_LIST_FOREACH (item, comm->c_coll->module_list, mca_coll_base_avail_coll_t)
        if (strcmp(item->ac_component_name, name) == 0)
            return item->ac_module;
    return NULL;
}

#define AS(name) ((__typeof__(target.module->coll_##name))target.function)

int sparse_invoke(struct sparse_target target, const struct sparse_call *c,
                  ompi_communicator_t *comm)
{
    switch (target.function ? c->collective : SPARSE_COLLECTIVES) {
#define CASE(ID, name, traits)                                                                     \
    case SPARSE_##ID:                                                                              \
        return AS(name)(SPARSE_##name(ARGUMENTS) comm, target.module);
        SPARSE_FOR_COLLECTIVES(CASE)
#undef CASE
    default:
        return OMPI_ERR_NOT_SUPPORTED;
    }
}

int sparse_invoke_request(struct sparse_target target, enum sparse_form form,
                          const struct sparse_call *c, ompi_communicator_t *comm,
                          struct ompi_info_t *info, ompi_request_t **request)
{
    switch (target.function ? c->collective : SPARSE_COLLECTIVES) {
#define CASE(ID, name, traits)                                                                     \
    case SPARSE_##ID:                                                                              \
        return form == SPARSE_NONBLOCKING                                                          \
                   ? AS(i##name)(SPARSE_##name(ARGUMENTS) comm, request, target.module)            \
                   : AS(name##_init)(SPARSE_##name(ARGUMENTS) comm, info, request, target.module);
        SPARSE_FOR_COLLECTIVES(CASE)
#undef CASE
    default:
        return OMPI_ERR_NOT_SUPPORTED;
    }
}
