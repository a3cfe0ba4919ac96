/* Memory that a repeated call gets back without a page fault or a visit to malloc. */
#ifndef SPARSE_POOL_H
#define SPARSE_POOL_H

#include <stddef.h>

/* Aligned to a cache line; NULL when out of memory. Safe from any thread. */
void *sparse_pool_take(size_t bytes);
void sparse_pool_give(void *memory);

/* Frees what is kept, and from now on keeps at most `bytes`. */
void sparse_pool_limit(size_t bytes);

/* Many allocations that are given back at once. Starts as all zeros. */
struct sparse_arena {
    struct sparse_chunk *chunks;
    char *next;
    size_t left, taken;
};

void *sparse_arena_take(struct sparse_arena *arena, size_t bytes);
void sparse_arena_clear(struct sparse_arena *arena);

#endif
