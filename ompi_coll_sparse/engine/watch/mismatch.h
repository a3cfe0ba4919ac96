/* Tells the user of ranks whose calls differ. Each function returns OMPI_SUCCESS, or an error that
 * it has printed. */
#ifndef SPARSE_MISMATCH_H
#define SPARSE_MISMATCH_H

#include "engine/watch/journal.h"

/* Compares a peer's calls with the lane's own. */
int sparse_check_excerpt(const struct sparse_journal *journal, int rank,
                         const struct sparse_excerpt *excerpt);

/* The peer has failed in the lane's last call or before it. */
int sparse_peer_failed(const struct sparse_journal *journal, int rank);

/* The peer has sent more in that call than this rank has room for. */
int sparse_sent_too_much(const struct sparse_journal *journal, int rank,
                         const struct sparse_signature *call);
/* The peer has made the lane's last call too, and yet its data belongs to another. */
int sparse_counts_differ(const struct sparse_journal *journal, int rank);
/* The peer has sent data of another call, and nothing more is known of that. */
int sparse_in_another_call(const struct sparse_journal *journal, int rank,
                           enum sparse_collective collective);
/* The sizes that this rank gives for the block that it sends to itself. */
int sparse_own_counts_differ(const struct sparse_journal *journal, size_t sent, size_t expected);

/* Where the calls first differ, as a place in the excerpt; or -1. */
int sparse_first_difference(const struct sparse_journal *journal,
                            const struct sparse_excerpt *excerpt, struct sparse_signature *own);

#endif
