/* One call of any collective, in one shape, and the way to make it on another module. */
#ifndef SPARSE_CALL_H
#define SPARSE_CALL_H

#include "compat/compat.h"
#include "rules/tables.h"

enum sparse_form { SPARSE_BLOCKING, SPARSE_NONBLOCKING, SPARSE_PERSISTENT, SPARSE_FORMS };

/* As the user gave it, so only what the standard calls significant at this rank may be read. */
struct sparse_side {
    void *buffer;
    ompi_datatype_t *type;
    sparse_count_t count;
    sparse_counts_t counts;
    sparse_offsets_t offsets;
    ompi_datatype_t *const *types;
};

/* A broadcast has only `receive`. In a reduction, both sides have the type and the counts. */
struct sparse_call {
    enum sparse_collective collective;
    int root;
    ompi_op_t *op;
    struct sparse_side send, receive;
};

/* Each collective's own parameters, how they fill the call `c`, and how they come out again. */
// clang-format off
#define SPARSE_BLOCK(s) sparse_count_t s##count, ompi_datatype_t *s##type
#define SPARSE_ARRAYS(s) sparse_counts_t s##counts, sparse_offsets_t s##offsets
#define SPARSE_BLOCKS(s) SPARSE_ARRAYS(s), ompi_datatype_t *s##type
#define SPARSE_TYPED(s) SPARSE_ARRAYS(s), ompi_datatype_t *const *s##types
#define SPARSE_BLOCK_IN(s) \
    (struct sparse_side){(void *)s##buffer, s##type, s##count, 0, 0, NULL}
#define SPARSE_BLOCKS_IN(s) \
    (struct sparse_side){(void *)s##buffer, s##type, 0, s##counts, s##offsets, NULL}
#define SPARSE_TYPED_IN(s) \
    (struct sparse_side){(void *)s##buffer, NULL, 0, s##counts, s##offsets, s##types}
#define SPARSE_BLOCK_OUT(s) (s).buffer, (s).count, (s).type
#define SPARSE_BLOCKS_OUT(s) (s).buffer, (s).counts, (s).offsets, (s).type
#define SPARSE_TYPED_OUT(s) (s).buffer, (s).counts, (s).offsets, (s).types

#define SPARSE_WIDE(s) sparse_counts_t s##counts, sparse_wide_offsets_t s##offsets, \
    ompi_datatype_t *const *s##types
#define SPARSE_WIDE_IN(s) (struct sparse_side){(void *)s##buffer, NULL, 0, s##counts, \
    sparse_tag_wide(s##offsets), s##types}
#define SPARSE_WIDE_OUT(s) (s).buffer, (s).counts, sparse_untag_wide((s).offsets), (s).types

#define SPARSE_MOVE_PARAMETERS(S, R) const void *sbuffer, SPARSE_##S(s), void *rbuffer, SPARSE_##R(r),
#define SPARSE_MOVE_FIELDS(S, R) c->send = SPARSE_##S##_IN(s), c->receive = SPARSE_##R##_IN(r),
#define SPARSE_MOVE_ARGUMENTS(S, R) SPARSE_##S##_OUT(c->send), SPARSE_##R##_OUT(c->receive),
#define SPARSE_VECTOR_PARAMETERS const void *sbuffer, void *rbuffer, SPARSE_BLOCK(r), ompi_op_t *op,
#define SPARSE_VECTOR_FIELDS c->op = op, c->receive = SPARSE_BLOCK_IN(r), \
    c->send = (struct sparse_side){(void *)sbuffer, rtype, rcount, 0, 0, NULL},
#define SPARSE_VECTOR_ARGUMENTS c->send.buffer, SPARSE_BLOCK_OUT(c->receive), c->op,
#define SPARSE_COUNTS_PARAMETERS const void *sbuffer, void *rbuffer, sparse_counts_t counts, \
    ompi_datatype_t *type, ompi_op_t *op,
#define SPARSE_COUNTS_FIELDS c->op = op, \
    c->send = (struct sparse_side){(void *)sbuffer, type, 0, counts, 0, NULL}, \
    c->receive = (struct sparse_side){rbuffer, type, 0, counts, 0, NULL},
#define SPARSE_COUNTS_ARGUMENTS c->send.buffer, c->receive.buffer, c->receive.counts, \
    c->receive.type, c->op,
#define SPARSE_BUFFER_PARAMETERS void *rbuffer, SPARSE_BLOCK(r),
#define SPARSE_BUFFER_FIELDS c->receive = SPARSE_BLOCK_IN(r),
#define SPARSE_BUFFER_ARGUMENTS SPARSE_BLOCK_OUT(c->receive),
#define SPARSE_ROOT_PARAMETERS int root,
#define SPARSE_ROOT_FIELDS c->root = root,
#define SPARSE_ROOT_ARGUMENTS c->root,

/* `AS` is PARAMETERS, FIELDS or ARGUMENTS. Each list is empty, or ends in a comma. */
#define SPARSE_allgather(AS) SPARSE_MOVE_##AS(BLOCK, BLOCK)
#define SPARSE_allgatherv(AS) SPARSE_MOVE_##AS(BLOCK, BLOCKS)
#define SPARSE_allreduce(AS) SPARSE_VECTOR_##AS
#define SPARSE_alltoall(AS) SPARSE_MOVE_##AS(BLOCK, BLOCK)
#define SPARSE_alltoallv(AS) SPARSE_MOVE_##AS(BLOCKS, BLOCKS)
#define SPARSE_alltoallw(AS) SPARSE_MOVE_##AS(TYPED, TYPED)
#define SPARSE_barrier(AS)
#define SPARSE_bcast(AS) SPARSE_BUFFER_##AS SPARSE_ROOT_##AS
#define SPARSE_exscan(AS) SPARSE_VECTOR_##AS
#define SPARSE_gather(AS) SPARSE_MOVE_##AS(BLOCK, BLOCK) SPARSE_ROOT_##AS
#define SPARSE_gatherv(AS) SPARSE_MOVE_##AS(BLOCK, BLOCKS) SPARSE_ROOT_##AS
#define SPARSE_reduce(AS) SPARSE_VECTOR_##AS SPARSE_ROOT_##AS
#define SPARSE_reduce_scatter(AS) SPARSE_COUNTS_##AS
#define SPARSE_reduce_scatter_block(AS) SPARSE_VECTOR_##AS
#define SPARSE_scan(AS) SPARSE_VECTOR_##AS
#define SPARSE_scatter(AS) SPARSE_MOVE_##AS(BLOCK, BLOCK) SPARSE_ROOT_##AS
#define SPARSE_scatterv(AS) SPARSE_MOVE_##AS(BLOCKS, BLOCK) SPARSE_ROOT_##AS
#define SPARSE_neighbor_allgather SPARSE_allgather
#define SPARSE_neighbor_allgatherv SPARSE_allgatherv
#define SPARSE_neighbor_alltoall SPARSE_alltoall
#define SPARSE_neighbor_alltoallv SPARSE_alltoallv
#define SPARSE_neighbor_alltoallw(AS) SPARSE_MOVE_##AS(WIDE, WIDE)
// clang-format on

/* A module's function for one collective in one form. */
struct sparse_target {
    void (*function)(void); /* NULL if there is none */
    mca_coll_base_module_t *module;
};

struct sparse_target sparse_target_in(mca_coll_base_module_t *module,
                                      enum sparse_collective collective, enum sparse_form form);
struct sparse_target sparse_target_on(const mca_coll_base_comm_coll_t *table,
                                      enum sparse_collective collective, enum sparse_form form);
/* The module that a component has on the communicator, or NULL. */
mca_coll_base_module_t *sparse_module_named(const ompi_communicator_t *comm, const char *name);

int sparse_invoke(struct sparse_target target, const struct sparse_call *c,
                  ompi_communicator_t *comm);
/* `info` is for the persistent form only. */
int sparse_invoke_request(struct sparse_target target, enum sparse_form form,
                          const struct sparse_call *c, ompi_communicator_t *comm,
                          struct ompi_info_t *info, ompi_request_t **request);

#endif
