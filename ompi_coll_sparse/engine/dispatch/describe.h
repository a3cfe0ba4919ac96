/* Reduces a call to what its decision and its plan depend on.
 *
 * Only sizes and flags go into a key, never an address, so a datatype or op that is freed and made
 * again cannot meet a stale plan. All of this is inlined into entry points that know the
 * collective.
 */
#ifndef SPARSE_DESCRIBE_H
#define SPARSE_DESCRIBE_H

#include "compat/inline.h"
#include "engine/datatype/kernels.h"
#include "engine/dispatch/call.h"
#include "plan/plan.h"

enum sparse_key_flag {
    SPARSE_IN_PLACE = 1,
    SPARSE_COMMUTES = 2,
    SPARSE_UNORDERED = 4, /* the PML may let messages overtake */
    SPARSE_UNCUT = 8,     /* the op may take the vector for records of its own */
};

struct sparse_key {
    size_t
        bytes; /* as in a problem; the largest block in allgatherv, the vector in reduce_scatter */
    size_t unit;   /* in a neighbour collective, `received_bytes` */
    uint64_t what; /* the root, the edition of the rules, the flags and the collective */
};

SPARSE_INLINE unsigned sparse_key_flags(const struct sparse_key *key)
{
    return (key->what >> 8) & 0xff;
}

SPARSE_INLINE enum sparse_collective sparse_key_collective(const struct sparse_key *key)
{
    return key->what & 0xff;
}

/* About the most bytes that pass through one node. */
SPARSE_INLINE size_t sparse_key_weight(const struct sparse_key *key,
                                       const struct sparse_layout *layout)
{
    switch (sparse_key_collective(key)) {
    case SPARSE_ALLTOALL:
        return key->bytes * layout->ranks * layout->largest_node;
    case SPARSE_ALLGATHER:
    case SPARSE_ALLGATHERV:
    case SPARSE_GATHER:
    case SPARSE_SCATTER:
    case SPARSE_REDUCE_SCATTER_BLOCK:
        return key->bytes * layout->ranks;
    default:
        return key->bytes;
    }
}

SPARSE_INLINE size_t sparse_side_bytes(const struct sparse_side *side)
{
    return side->count ? side->count * side->type->super.size : 0;
}

/* The block for that rank, or the side's only one. */
SPARSE_INLINE size_t sparse_block_bytes(const struct sparse_side *side, int rank)
{
    if (!side->counts)
        return sparse_side_bytes(side);
    size_t count = sparse_count_at(side->counts, rank);
    return count ? count * (side->types ? side->types[rank] : side->type)->super.size : 0;
}

SPARSE_INLINE bool sparse_scatters(enum sparse_collective collective)
{
    return collective == SPARSE_SCATTER || collective == SPARSE_SCATTERV;
}

SPARSE_INLINE bool sparse_in_place(const struct sparse_call *call,
                                   enum sparse_collective collective, bool is_root)
{
    if (sparse_has_trait(collective, SPARSE_NEIGHBORS))
        return false;
    if (sparse_scatters(collective))
        return is_root && call->receive.buffer == MPI_IN_PLACE;
    if (sparse_has_trait(collective, SPARSE_ROOTED) && !is_root)
        return false;
    /* Open MPI's own reductions pass the same address twice. */
    return call->send.buffer == MPI_IN_PLACE || (sparse_has_trait(collective, SPARSE_REDUCES) &&
                                                 call->send.buffer == call->receive.buffer);
}

SPARSE_INLINE size_t sparse_key_bytes(const struct sparse_call *call,
                                      enum sparse_collective collective, int ranks, bool is_root,
                                      bool in_place)
{
    size_t count = 0;
    switch (collective) {
    case SPARSE_BARRIER:
    case SPARSE_ALLTOALLV:
    case SPARSE_ALLTOALLW:
    case SPARSE_NEIGHBOR_ALLTOALLV:
    case SPARSE_NEIGHBOR_ALLTOALLW:
        return 0;
    case SPARSE_NEIGHBOR_ALLGATHER:
    case SPARSE_NEIGHBOR_ALLGATHERV:
    case SPARSE_NEIGHBOR_ALLTOALL:
        return sparse_side_bytes(&call->send);
    case SPARSE_GATHER:
        return sparse_side_bytes(is_root ? &call->receive : &call->send);
    case SPARSE_SCATTER:
        return sparse_side_bytes(is_root ? &call->send : &call->receive);
    case SPARSE_GATHERV:
        return in_place ? 0 : sparse_side_bytes(&call->send);
    case SPARSE_SCATTERV:
        return in_place ? 0 : sparse_side_bytes(&call->receive);
    case SPARSE_ALLGATHERV:
    case SPARSE_REDUCE_SCATTER:
        for (int rank = 0; rank < ranks; rank++) {
            size_t block = sparse_count_at(call->receive.counts, rank);
            count = collective == SPARSE_ALLGATHERV ? sparse_max(count, block) : count + block;
        }
        return count * call->receive.type->super.size;
    default:
        return sparse_side_bytes(&call->receive);
    }
}

/* Returns false if there is nothing to do, which all ranks then know. */
SPARSE_INLINE bool sparse_describe(struct sparse_key *key, const struct sparse_call *call,
                                   enum sparse_collective collective,
                                   const ompi_communicator_t *comm, uint16_t edition)
{
    bool reduces = sparse_has_trait(collective, SPARSE_REDUCES),
         is_root = call->root == comm->c_my_rank;
    bool in_place = sparse_in_place(call, collective, is_root);
    unsigned flags =
        (in_place ? SPARSE_IN_PLACE : 0) |
        (!call->op || (call->op->o_flags & OMPI_OP_FLAGS_COMMUTE) ? SPARSE_COMMUTES : 0) |
        (reduces && call->op && sparse_op_is_uncut(call->op, call->receive.type) ? SPARSE_UNCUT
                                                                                 : 0) |
        (sparse_messages_may_overtake(comm) ? SPARSE_UNORDERED : 0);
    key->bytes =
        sparse_key_bytes(call, collective, comm->c_local_group->grp_proc_count, is_root, in_place);
    key->unit = reduces                                          ? call->receive.type->super.size
                : sparse_has_trait(collective, SPARSE_NEIGHBORS) ? sparse_side_bytes(&call->receive)
                                                                 : 1;
    key->what = (uint64_t)call->root << 32 | (uint32_t)edition << 16 | flags << 8 | collective;
    return key->bytes || sparse_has_trait(collective, SPARSE_UNSIZED);
}

/* The side that holds a space, or NULL if this rank has no such buffer. */
SPARSE_INLINE const struct sparse_side *sparse_side_of(const struct sparse_call *call,
                                                       enum sparse_collective collective,
                                                       enum sparse_space space, bool is_root,
                                                       bool in_place)
{
    if (collective == SPARSE_BARRIER)
        return NULL;
    if (collective == SPARSE_BCAST)
        return space == SPARSE_OUTPUT ? &call->receive : NULL;
    if (sparse_scatters(collective))
        return space == SPARSE_INPUT ? (is_root ? &call->send : NULL)
               : in_place            ? NULL
                                     : &call->receive;
    if (space == SPARSE_OUTPUT)
        return is_root || !sparse_has_trait(collective, SPARSE_ROOTED) ? &call->receive : NULL;
    if (!in_place)
        return &call->send;
    return sparse_has_blocks(collective, space, is_root, true) ? &call->receive : NULL;
}

#endif
