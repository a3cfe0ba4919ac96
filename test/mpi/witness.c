/* coll/witness: a component that sparse has never heard of. It says what it is called for, and
 * passes the call on to coll/basic. Its priority is too low for Open MPI ever to choose it. */
#include "compat/compat.h"

#include <stdio.h>
#include <stdlib.h>

/* Lists of parameters, and the matching lists of arguments. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DATA(x) , const void *x, sparse_count_t x##_count, ompi_datatype_t *x##_type
#define ROOM(x) , void *x, sparse_count_t x##_count, ompi_datatype_t *x##_type
#define PASS(x) , x, x##_count, x##_type
#define ARRAYS(x) sparse_counts_t x##_counts, sparse_offsets_t x##_at
#define DATA_V(x) , const void *x, ARRAYS(x), ompi_datatype_t *x##_type
#define ROOM_V(x) , void *x, ARRAYS(x), ompi_datatype_t *x##_type
#define DATA_W(x) , const void *x, ARRAYS(x), ompi_datatype_t *const *x##_type
#define ROOM_W(x) , void *x, ARRAYS(x), ompi_datatype_t *const *x##_type
#define PASS_V(x) , x, x##_counts, x##_at, x##_type
#define OPERANDS(count) , const void *in, void *out, count, ompi_datatype_t *type, ompi_op_t *op
#define PASS_OPERANDS , in, out, count, type, op
#define ROOT , int root
#define PASS_ROOT , root
// NOLINTEND(bugprone-macro-parentheses)

#define FOR_COLLECTIVES(X)                                                                         \
    X(allgather, DATA(in) ROOM(out), PASS(in) PASS(out))                                           \
    X(allgatherv, DATA(in) ROOM_V(out), PASS(in) PASS_V(out))                                      \
    X(allreduce, OPERANDS(sparse_count_t count), PASS_OPERANDS)                                    \
    X(alltoall, DATA(in) ROOM(out), PASS(in) PASS(out))                                            \
    X(alltoallv, DATA_V(in) ROOM_V(out), PASS_V(in) PASS_V(out))                                   \
    X(alltoallw, DATA_W(in) ROOM_W(out), PASS_V(in) PASS_V(out))                                   \
    X(barrier, , )                                                                                 \
    X(bcast, ROOM(out) ROOT, PASS(out) PASS_ROOT)                                                  \
    X(exscan, OPERANDS(sparse_count_t count), PASS_OPERANDS)                                       \
    X(gather, DATA(in) ROOM(out) ROOT, PASS(in) PASS(out) PASS_ROOT)                               \
    X(gatherv, DATA(in) ROOM_V(out) ROOT, PASS(in) PASS_V(out) PASS_ROOT)                          \
    X(reduce, OPERANDS(sparse_count_t count) ROOT, PASS_OPERANDS PASS_ROOT)                        \
    X(reduce_scatter, OPERANDS(sparse_counts_t count), PASS_OPERANDS)                              \
    X(reduce_scatter_block, OPERANDS(sparse_count_t count), PASS_OPERANDS)                         \
    X(scan, OPERANDS(sparse_count_t count), PASS_OPERANDS)                                         \
    X(scatter, DATA(in) ROOM(out) ROOT, PASS(in) PASS(out) PASS_ROOT)                              \
    X(scatterv, DATA_V(in) ROOM(out) ROOT, PASS_V(in) PASS(out) PASS_ROOT)

static mca_coll_base_module_t *testify(const char *collective, ompi_communicator_t *comm)
{
    const char *caller = getenv("CALLING");
    mca_coll_base_avail_coll_t *entry;
    if (ompi_comm_rank(comm) == 0)
        fprintf(stderr, "witness: %s ranks=%d for %s\n", collective, ompi_comm_size(comm),
                caller ? caller : "?");
    OPAL_LIST_FOREACH (entry, comm->c_coll->module_list, mca_coll_base_avail_coll_t)
        if (strcmp(entry->ac_component_name, "basic") == 0)
            return entry->ac_module;
    abort();
}

/* The lists above start with a comma. */
#define WITHOUT_FIRST(first, ...) __VA_ARGS__
#define LIST(...) WITHOUT_FIRST(__VA_ARGS__)
#define DEFINE(name, parameters, arguments)                                                        \
    static int witness_##name(                                                                     \
        LIST(parameters, ompi_communicator_t *comm, mca_coll_base_module_t *module))               \
    {                                                                                              \
        module = testify(#name, comm);                                                             \
        return module->coll_##name(LIST(arguments, comm, module));                                 \
    }
FOR_COLLECTIVES(DEFINE)

static int enable(mca_coll_base_module_t *module, ompi_communicator_t *comm)
{
    (void)module, (void)comm;
    return OMPI_SUCCESS;
}

static int start(bool progress_threads, bool mpi_threads)
{
    (void)progress_threads, (void)mpi_threads;
    return OMPI_SUCCESS;
}

static mca_coll_base_module_t *query(ompi_communicator_t *comm, int *priority)
{
    mca_coll_base_module_t *module =
        OMPI_COMM_IS_INTER(comm) ? NULL : OBJ_NEW(mca_coll_base_module_t);
    if (!module)
        return NULL;
    *priority = 1;
    module->coll_module_enable = enable;
#define INSTALL(name, parameters, arguments) module->coll_##name = witness_##name;
    FOR_COLLECTIVES(INSTALL)
    return module;
}

__attribute__((visibility("default"))) mca_coll_base_component_t mca_coll_witness_component = {
    .collm_version = {SPARSE_COLL_VERSION, .mca_component_name = "witness"},
    .collm_init_query = start,
    .collm_comm_query = query,
};
