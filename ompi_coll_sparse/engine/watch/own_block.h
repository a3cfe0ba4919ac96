/* A rank gives the size of its own block twice, as a sender and as a receiver. The signature holds
 * only one of them, so the rank compares the two itself. */
#ifndef SPARSE_OWN_BLOCK_H
#define SPARSE_OWN_BLOCK_H

#include "engine/watch/mismatch.h"

SPARSE_INLINE size_t sparse_own_bytes(const struct sparse_side *side, int rank)
{
    if (!side->counts)
        return sparse_side_bytes(side);
    size_t count = sparse_count_at(side->counts, rank);
    return count ? count * (side->types ? side->types[rank] : side->type)->super.size : 0;
}

/* For the journal's last call. Spare room is harmless where the sender's size decides what moves.
 */
SPARSE_INLINE int sparse_check_own_block(const struct sparse_journal *journal,
                                         const struct sparse_call *call,
                                         enum sparse_collective collective, bool in_place)
{
    if (collective == SPARSE_BARRIER || collective == SPARSE_BCAST ||
        sparse_has_trait(collective, SPARSE_REDUCES) || in_place)
        return OMPI_SUCCESS;
    int rank = journal->comm->c_my_rank;
    if (sparse_has_trait(collective, SPARSE_ROOTED) && rank != call->root)
        return OMPI_SUCCESS;
    size_t sent = sparse_own_bytes(&call->send, rank),
           room = sparse_own_bytes(&call->receive, rank);
    bool by_sender = collective == SPARSE_SCATTER || sparse_has_trait(collective, SPARSE_UNSIZED);
    return SPARSE_LIKELY(by_sender ? sent <= room : sent == room)
               ? OMPI_SUCCESS
               : sparse_own_counts_differ(journal, sent, room);
}

#endif
