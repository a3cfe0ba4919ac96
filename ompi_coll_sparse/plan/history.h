/* What earlier calls say of the blocks of the next, where a short block travels inside its header.
 * All ranks that see the same headers have the same. */
#ifndef SPARSE_HISTORY_H
#define SPARSE_HISTORY_H

#include <stddef.h>

/* Starts as all zeros. */
struct sparse_history {
    size_t block; /* of the last, if headers should hold such blocks; else 0 */
    int doubt;    /* the calls that must pass before that is trusted again */
};

static inline size_t sparse_expected_block(const struct sparse_history *history)
{
    return history && !history->doubt ? history->block : 0;
}

/* Large headers would have been wasted on a call with much smaller blocks, and more may follow. */
static inline void sparse_history_add(struct sparse_history *history, size_t block)
{
    enum { DOUBT = 16 };
    history->doubt = block < history->block / 2 ? DOUBT : history->doubt - (history->doubt > 0);
    history->block = block;
}

#endif
