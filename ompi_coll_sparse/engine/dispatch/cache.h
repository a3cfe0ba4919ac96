/* The decisions and plans of a lane's earlier calls. */
#ifndef SPARSE_CACHE_H
#define SPARSE_CACHE_H

#include "engine/dispatch/context.h"
#include "engine/datatype/view.h"

struct sparse_entry {
    struct sparse_key key;
    struct sparse_entry *next;
    bool ready;  /* the plan can run again as it is, if the counts are the same */
    bool shares; /* the plan would use a channel */
    int runs;    /* those of a window that are using the plan */
    size_t weight;
    struct sparse_blocks blocks[2]; /* by space */
    struct sparse_verdict verdict;
    struct sparse_plan plan;
};

/* Starts as all zeros. */
struct sparse_cache {
    struct sparse_entry **buckets;
    unsigned shift; /* 64 less the bits of a bucket's number */
    size_t count, weight;
    bool bound; /* some entry holds for its own communicator only */
};

SPARSE_INLINE size_t sparse_cache_bucket(const struct sparse_cache *cache,
                                         const struct sparse_key *key)
{
    return ((key->what + (key->bytes << 16)) * UINT64_C(0x9e3779b97f4a7c15)) >> cache->shift;
}

SPARSE_INLINE struct sparse_entry *sparse_cache_find(const struct sparse_cache *cache,
                                                     const struct sparse_key *key)
{
    struct sparse_entry *entry =
        cache->buckets ? cache->buckets[sparse_cache_bucket(cache, key)] : NULL;
    while (entry && (entry->key.what != key->what || entry->key.bytes != key->bytes ||
                     entry->key.unit != key->unit))
        entry = entry->next;
    return entry;
}

bool sparse_cache_is_full(const struct sparse_cache *cache, size_t ranks);
/* Drops all other entries if it is full. NULL when out of memory. */
struct sparse_entry *sparse_cache_add(struct sparse_cache *cache, const struct sparse_key *key,
                                      const struct sparse_verdict *verdict, size_t ranks);
/* Counts the memory that the entry has now. */
void sparse_cache_weigh(struct sparse_cache *cache, struct sparse_entry *entry);
void sparse_cache_clear(struct sparse_cache *cache);

/* Short-lived duplicates tend to make the same few calls, so one passes its entries to the next.
 * Its plans must use no channel. Either way the cache is left empty. */
void sparse_cache_recycle(struct sparse_cache *cache, struct sparse_map *map);
void sparse_cache_reuse(struct sparse_cache *cache, struct sparse_map *map);

#endif
