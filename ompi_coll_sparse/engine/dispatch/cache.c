#include "engine/dispatch/cache.h"

/* Tuning constants: room for a program's usual calls and two collectives from every root. A program
 * whose sizes never repeat gains nothing from more. */
enum { USUAL_CALLS = 96, CALLS_PER_ROOT = 2, MOST_WEIGHT = 4 << 20, FIRST_BITS = 3 };
enum { MOST_RECYCLED_WEIGHT = 32 << 10 };

static size_t bucket_count(const struct sparse_cache *cache)
{
    return cache->buckets ? (size_t)1 << (64 - cache->shift) : 0;
}

static void insert(struct sparse_cache *cache, struct sparse_entry *entry)
{
    struct sparse_entry **bucket = &cache->buckets[sparse_cache_bucket(cache, &entry->key)];
    entry->next = *bucket;
    *bucket = entry;
}

static bool grow(struct sparse_cache *cache)
{
    struct sparse_cache old = *cache;
    cache->shift = old.buckets ? old.shift - 1 : 64 - FIRST_BITS;
    cache->buckets = calloc((size_t)1 << (64 - cache->shift), sizeof(struct sparse_entry *));
    if (!cache->buckets) {
        *cache = old;
        return false;
    }
    for (size_t i = 0; i < bucket_count(&old); i++) {
        for (struct sparse_entry *entry; (entry = old.buckets[i]); insert(cache, entry))
            old.buckets[i] = entry->next;
    }
    free(old.buckets);
    return true;
}

bool sparse_cache_is_full(const struct sparse_cache *cache, size_t ranks)
{
    return cache->count >= USUAL_CALLS + CALLS_PER_ROOT * ranks ||
           (cache->weight > MOST_WEIGHT && cache->count > 1 << FIRST_BITS);
}

struct sparse_entry *sparse_cache_add(struct sparse_cache *cache, const struct sparse_key *key,
                                      const struct sparse_verdict *verdict, size_t ranks)
{
    if (sparse_cache_is_full(cache, ranks))
        sparse_cache_clear(cache);
    if (2 * cache->count >= bucket_count(cache) && !grow(cache))
        return NULL;
    struct sparse_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    const struct sparse_rule *rule = verdict->decision.rule[SPARSE_INTRA_NODE];
    entry->key = *key;
    entry->verdict = *verdict;
    entry->shares =
        rule && (rule->choice.algorithm == SPARSE_SHM || rule->choice.algorithm == SPARSE_CMA);
    insert(cache, entry);
    cache->count++;
    cache->bound = cache->bound || !verdict->portable;
    sparse_cache_weigh(cache, entry);
    return entry;
}

void sparse_cache_weigh(struct sparse_cache *cache, struct sparse_entry *entry)
{
    cache->weight -= entry->weight;
    entry->weight = sizeof *entry + sparse_plan_memory(&entry->plan);
    for (int space = 0; space < 2; space++)
        if (entry->blocks[space].starts)
            entry->weight += 2 * sizeof(size_t) * entry->blocks[space].layout->ranks;
    cache->weight += entry->weight;
}

void sparse_cache_clear(struct sparse_cache *cache)
{
    for (size_t i = 0; i < bucket_count(cache); i++) {
        for (struct sparse_entry *entry; (entry = cache->buckets[i]); free(entry)) {
            cache->buckets[i] = entry->next;
            sparse_plan_free(&entry->plan);
            free(entry->blocks[SPARSE_INPUT].starts);
            free(entry->blocks[SPARSE_OUTPUT].starts);
        }
    }
    free(cache->buckets);
    *cache = (struct sparse_cache){0};
}

/* An object, so that the map can free it without knowing what it is. */
typedef struct {
    opal_object_t super;
    struct sparse_cache cache;
} recycled_t;

static void clear_recycled(recycled_t *recycled)
{
    sparse_cache_clear(&recycled->cache);
}

static OBJ_CLASS_INSTANCE(recycled_t, opal_object_t, NULL, clear_recycled);

void sparse_cache_recycle(struct sparse_cache *cache, struct sparse_map *map)
{
    recycled_t *recycled =
        cache->bound || cache->weight > MOST_RECYCLED_WEIGHT ? NULL : OBJ_NEW(recycled_t);
    if (!recycled) {
        sparse_cache_clear(cache);
        return;
    }
    recycled->cache = *cache;
    *cache = (struct sparse_cache){0};
    opal_object_t *older = atomic_exchange(&map->recycled, &recycled->super);
    if (older)
        OBJ_RELEASE(older);
}

void sparse_cache_reuse(struct sparse_cache *cache, struct sparse_map *map)
{
    recycled_t *recycled = (recycled_t *)atomic_exchange(&map->recycled, NULL);
    if (!recycled)
        return;
    *cache = recycled->cache;
    recycled->cache = (struct sparse_cache){0};
    OBJ_RELEASE(recycled);
}
