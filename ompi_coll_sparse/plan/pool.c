#include "plan/pool.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { LINE = 64, CLASSES_PER_DOUBLING = 4, CLASSES = 64 * CLASSES_PER_DOUBLING };
enum { SMALLEST = 256, CHUNK_BYTES = 2048 };

/* Stands in the cache line before the memory. */
struct block {
    struct block *next;
    size_t bytes;
};

struct sparse_chunk {
    _Alignas(LINE) struct sparse_chunk *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *spare[CLASSES];
static size_t kept, limit;

/* Rounds up to one of four sizes between two powers of two. */
static size_t class_of(size_t *bytes)
{
    size_t below = (*bytes < SMALLEST ? SMALLEST : *bytes) - 1;
    int shift = 61 - __builtin_clzll(below);
    *bytes = ((below >> shift) + 1) << shift;
    return (size_t)shift * CLASSES_PER_DOUBLING + (below >> shift) % CLASSES_PER_DOUBLING;
}

void *sparse_pool_take(size_t bytes)
{
    if (bytes > SIZE_MAX / 4)
        return NULL;
    size_t class = class_of(&bytes);
    pthread_mutex_lock(&lock);
    struct block *block = spare[class];
    if (block) {
        spare[class] = block->next;
        kept -= bytes;
    }
    pthread_mutex_unlock(&lock);
    if (!block && !(block = aligned_alloc(LINE, LINE + bytes)))
        return NULL;
    block->bytes = bytes;
    return (char *)block + LINE;
}

static void free_spares(void)
{
    for (size_t class = 0; class < CLASSES; class ++) {
        while (spare[class]) {
            struct block *block = spare[class];
            spare[class] = block->next;
            free(block);
        }
    }
    kept = 0;
}

void sparse_pool_give(void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)((char *)memory - LINE);
    size_t class = class_of(&block->bytes);
    pthread_mutex_lock(&lock);
    if (block->bytes <= limit) {
        /* Starting afresh keeps sizes that the program has left behind from filling the pool. */
        if (kept + block->bytes > limit)
            free_spares();
        kept += block->bytes;
        block->next = spare[class];
        spare[class] = block;
        block = NULL;
    }
    pthread_mutex_unlock(&lock);
    free(block);
}

void sparse_pool_limit(size_t bytes)
{
    pthread_mutex_lock(&lock);
    free_spares();
    limit = bytes;
    pthread_mutex_unlock(&lock);
}

void *sparse_arena_take(struct sparse_arena *arena, size_t bytes)
{
    bytes = (bytes + _Alignof(max_align_t) - 1) & -_Alignof(max_align_t);
    if (bytes > arena->left || !arena->next) {
        size_t room = bytes > CHUNK_BYTES / 2 ? bytes : CHUNK_BYTES - sizeof(struct sparse_chunk);
        struct sparse_chunk *chunk = sparse_pool_take(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        arena->taken += sizeof *chunk + room;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
        if (room == bytes)
            return chunk + 1;
        arena->next = (char *)(chunk + 1);
        arena->left = room;
    }
    arena->left -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

void sparse_arena_clear(struct sparse_arena *arena)
{
    while (arena->chunks) {
        struct sparse_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        sparse_pool_give(chunk);
    }
    *arena = (struct sparse_arena){0};
}
