/* What all ranks of a correct program have in common in one call. */
#ifndef SPARSE_SIGNATURE_H
#define SPARSE_SIGNATURE_H

#include "engine/dispatch/describe.h"

struct sparse_signature {
    uint64_t hash;   /* of this call and all of its lane before it; travels with the data */
    uint64_t number; /* for messages, from 1 */
    uint64_t bytes;  /* as in the key; 0 where the ranks share no size */
    uint64_t what;   /* the fields below */
};

enum { SPARSE_OP_SHIFT = 8, SPARSE_COUNTS_SHIFT = 16, SPARSE_ROOT_SHIFT = 32 };
/* Predefined ops go by their Fortran handles. Of a user's, ranks can only compare one flag. */
enum { SPARSE_USERS_OP = 0xfe, SPARSE_USERS_COMMUTING_OP };

static inline enum sparse_collective sparse_signed_collective(const struct sparse_signature *call)
{
    return call->what & 0xff;
}

static inline unsigned sparse_signed_op(const struct sparse_signature *call)
{
    return call->what >> SPARSE_OP_SHIFT & 0xff;
}

static inline int sparse_signed_root(const struct sparse_signature *call)
{
    return (int)(call->what >> SPARSE_ROOT_SHIFT);
}

/* Whether no rank can leave such a call before all have entered it. */
static inline bool sparse_needs_every_rank(enum sparse_collective collective)
{
    return collective == SPARSE_BARRIER || collective == SPARSE_ALLREDUCE ||
           collective == SPARSE_ALLGATHER || collective == SPARSE_ALLTOALL ||
           collective == SPARSE_REDUCE_SCATTER_BLOCK;
}

#define SPARSE_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

SPARSE_INLINE uint64_t sparse_scramble(uint64_t value)
{
    value *= SPARSE_GOLDEN_RATIO;
    return value ^ value >> 29;
}

/* Only sizes in bytes go in, so datatypes of one type signature give one call signature.
 * `before` is the hash of the lane's last call. Ranks that differ once then differ for good, so a
 * mismatch shows even if its own call moves no data between them. */
SPARSE_INLINE struct sparse_signature sparse_sign(const struct sparse_call *call,
                                                  enum sparse_collective collective, size_t bytes,
                                                  const ompi_communicator_t *comm, uint64_t before)
{
    uint64_t counts = 0, op = 0;
    if (sparse_has_trait(collective, SPARSE_UNSIZED)) {
        bytes = 0;
    } else if (sparse_has_trait(collective, SPARSE_VARIES)) {
        for (int rank = 0; rank < comm->c_local_group->grp_proc_count; rank++)
            counts += sparse_count_at(call->receive.counts, rank) * sparse_scramble(rank + 1);
        counts = sparse_scramble(counts * call->receive.type->super.size);
    }
    if (sparse_has_trait(collective, SPARSE_REDUCES) && call->op)
        op = call->op->o_flags & OMPI_OP_FLAGS_INTRINSIC ? call->op->o_f_to_c_index
             : call->op->o_flags & OMPI_OP_FLAGS_COMMUTE ? SPARSE_USERS_COMMUTING_OP
                                                         : SPARSE_USERS_OP;
    uint64_t what = (uint64_t)call->root << SPARSE_ROOT_SHIFT |
                    counts >> 48 << SPARSE_COUNTS_SHIFT | op << SPARSE_OP_SHIFT | collective;
    uint64_t hash = (before + what + sparse_scramble(bytes) + counts) * SPARSE_GOLDEN_RATIO;
    return (struct sparse_signature){hash, 0, bytes, what};
}

/* What travels with the data: the high bits of the hash, and the collective, for messages about a
 * sender that does not answer. The bits below are left for a cell's stamp. */
enum { SPARSE_WORD_COLLECTIVE_SHIFT = 20, SPARSE_WORD_HASH_SHIFT = 25 };

SPARSE_INLINE uint64_t sparse_signature_word(const struct sparse_signature *call)
{
    return call->hash >> SPARSE_WORD_HASH_SHIFT << SPARSE_WORD_HASH_SHIFT |
           sparse_signed_collective(call) << SPARSE_WORD_COLLECTIVE_SHIFT;
}

static inline enum sparse_collective sparse_collective_in_word(uint64_t word)
{
    return (word & ((1 << SPARSE_WORD_HASH_SHIFT) - 1)) >> SPARSE_WORD_COLLECTIVE_SHIFT;
}

#endif
