/* A small set of ranks, in the order in which they were added. */
#ifndef SPARSE_RANKS_H
#define SPARSE_RANKS_H

enum { SPARSE_MOST_RANKS = 64 };

struct sparse_ranks {
    int most; /* further ones are left out */
    int count;
    int ranks[SPARSE_MOST_RANKS];
};

static inline void sparse_ranks_add(struct sparse_ranks *set, int rank)
{
    for (int i = 0; i < set->count; i++)
        if (set->ranks[i] == rank)
            return;
    if (set->count < set->most)
        set->ranks[set->count++] = rank;
}

#endif
