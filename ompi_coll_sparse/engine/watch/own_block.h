/* A rank gives the size of its own block twice, as a sender and as a receiver. The signature holds
 * only one of them, so the rank compares the two itself. */
#ifndef SPARSE_OWN_BLOCK_H
#define SPARSE_OWN_BLOCK_H

#include "engine/watch/mismatch.h"

/* Spare room is harmless where the sender's size decides what moves. Sets the two sizes if they do
 * not fit. */
SPARSE_INLINE bool sparse_own_block_fits(const struct sparse_call *call,
                                         enum sparse_collective collective,
                                         const ompi_communicator_t *comm, bool in_place,
                                         size_t *sent, size_t *room)
{
    if (collective == SPARSE_BARRIER || collective == SPARSE_BCAST ||
        sparse_has_trait(collective, SPARSE_REDUCES | SPARSE_NEIGHBORS) || in_place)
        return true;
    if (sparse_has_trait(collective, SPARSE_ROOTED) && comm->c_my_rank != call->root)
        return true;
    *sent = sparse_block_bytes(&call->send, comm->c_my_rank);
    *room = sparse_block_bytes(&call->receive, comm->c_my_rank);
    bool by_sender = collective == SPARSE_SCATTER || sparse_has_trait(collective, SPARSE_UNSIZED);
    return by_sender ? *sent <= *room : *sent == *room;
}

/* For the journal's last call. */
SPARSE_INLINE int sparse_check_own_block(const struct sparse_journal *journal,
                                         const struct sparse_call *call,
                                         enum sparse_collective collective, bool in_place)
{
    size_t sent, room;
    return SPARSE_LIKELY(
               sparse_own_block_fits(call, collective, journal->comm, in_place, &sent, &room))
               ? OMPI_SUCCESS
               : sparse_own_counts_differ(journal, sent, room);
}

#endif
