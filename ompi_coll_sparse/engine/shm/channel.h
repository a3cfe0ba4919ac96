/* Ordered messages between the ranks of a node, through shared memory.
 *
 * Every location has one writer. For each peer, a member has a ring of cells that it writes, and a
 * count of the cells that it has read from that peer. A cell is one cache line: a stamp, and either
 * a small payload or the place of a larger one. That place is in the writer's slots, or in its
 * private memory, which readers reach by cross-memory attach (CMA). One payload may serve several
 * readers.
 *
 * Ordering: a writer fills payload and slot, then stores the stamp with release; a reader loads it
 * with acquire before it touches either. The reader stores its count with release when it is done,
 * and the writer loads that with acquire before it reuses cell, slot or source.
 */
#ifndef SPARSE_CHANNEL_H
#define SPARSE_CHANNEL_H

#include "compat/inline.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

enum { SPARSE_LINE = 64, SPARSE_CELL_BYTES = 56 };
/* Processors fetch lines in pairs, so counts that different ranks poll stay this far apart. */
enum { SPARSE_COUNT_SPACING = 128 };

struct sparse_cell {
    _Alignas(SPARSE_LINE) union {
        char payload[SPARSE_CELL_BYTES];
        struct {
            uint64_t where, bytes;
        } elsewhere;
    };
    _Atomic uint64_t stamp; /* the fields below */
};

enum {
    SPARSE_STAMP_LENGTH = 0xff, /* of a payload in the cell itself */
    SPARSE_STAMP_SLOT = 0x100,
    SPARSE_STAMP_CMA = 0x200,  /* the payload is in the writer's private memory */
    SPARSE_STAMP_LAST = 0x400, /* of its message */
    /* The low bits of the cell's number, from 1. They tell it from the one a ring earlier. */
    SPARSE_STAMP_NUMBER = 0xff800,
    SPARSE_STAMP_ONE = 0x800,
};
/* The rest is the signature of the call that wrote the cell. */
#define SPARSE_STAMP_SIGNATURE (~UINT64_C(0xfffff))

/* What one cell brings. */
struct sparse_fragment {
    const char *data; /* NULL if this process cannot address it */
    uint64_t where;   /* in the writer's slots or private memory */
    size_t bytes;
    uint64_t flags; /* the whole stamp */
};

struct sparse_link {
    _Alignas(SPARSE_LINE) struct sparse_cell *out;
    const struct sparse_cell *in;
    _Atomic uint32_t *my_count;
    const _Atomic uint32_t *their_count;
    const char *their_slots; /* NULL until they are mapped */
    uint32_t written, read;
    uint32_t known_read;         /* their count when we last loaded it */
    uint32_t slot_end, slot_gap; /* of their last payload in a slot, and the gap before it */
    pid_t pid;
};

/* Slot space up to `end` is free once `member` has read cell number `cell`. */
struct sparse_claim {
    int member;
    uint32_t cell;
    uint64_t end;
};

/* A member's doorbell, and the counts of its link when we last looked whether to ring it. */
struct sparse_sleeper {
    _Atomic uint32_t *doorbell;
    uint32_t written, read;
};

struct sparse_channel {
    struct sparse_link *links; /* by member */
    uint32_t depth;            /* cells in a ring; a power of two */
    char *slots;
    size_t slots_bytes;   /* all of them; a power of two */
    size_t slot_bytes;    /* the most for one cell */
    size_t string_bytes;  /* from this size, slots are filled by a string instruction */
    size_t prefetch_mask; /* for offsets in a peer's slots */
    uint64_t grows_at;    /* the head must not pass this before sparse_channel_grow */
    uint64_t head, tail;  /* of the used slot space, never wrapped */
    struct sparse_claim *claims;
    uint32_t claim_mask, first_claim, next_claim;
    uint32_t cma_until; /* the claim after the last one on the writer's private memory */
    bool cma_pending;   /* that claim still stands */
    bool has_cma;
    bool oversubscribed; /* every member rings the others' doorbells */
    int members;
    uint64_t members_hash;
    _Atomic uint32_t *doorbell;
    struct sparse_sleeper *sleepers; /* by member */
    struct sparse_region *region;
};

static inline size_t sparse_in_lines(size_t bytes)
{
    return (bytes + SPARSE_LINE - 1) & -(size_t)SPARSE_LINE;
}

/* Without a pause, the processor must undo many speculative loads when a polling loop ends. */
static inline void sparse_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline bool sparse_link_has_room(const struct sparse_channel *channel,
                                        struct sparse_link *link)
{
    if (SPARSE_LIKELY(link->written - link->known_read < channel->depth))
        return true;
    link->known_read = atomic_load_explicit(link->their_count, memory_order_acquire);
    return link->written - link->known_read < channel->depth;
}

static inline bool sparse_channel_has_room(struct sparse_channel *channel, const int *readers,
                                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!sparse_link_has_room(channel, &channel->links[readers[i]]))
            return false;
    return true;
}

static inline struct sparse_cell *sparse_link_next(const struct sparse_channel *channel,
                                                   const struct sparse_link *link)
{
    return &link->out[link->written & (channel->depth - 1)];
}

static inline uint32_t sparse_stamp_number(uint32_t number)
{
    return number * SPARSE_STAMP_ONE & SPARSE_STAMP_NUMBER;
}

/* `flags` includes the signature. */
static inline void sparse_link_stamp(struct sparse_link *link, struct sparse_cell *cell,
                                     uint64_t flags)
{
    atomic_store_explicit(&cell->stamp, sparse_stamp_number(++link->written) | flags,
                          memory_order_release);
}

static inline bool sparse_link_is_empty(const struct sparse_channel *channel,
                                        const struct sparse_link *link)
{
    return (link->in[link->read & (channel->depth - 1)].stamp & SPARSE_STAMP_NUMBER) !=
           sparse_stamp_number(link->read + 1);
}

/* Tuning constant: prefetching more than this holds up the writer. So does prefetching more than
 * half of it at every poll. */
enum { SPARSE_PREFETCH_BYTES = 1024 };

/* Polls up to 1 + `spins` times for the peer's next fragment, which stays valid until it is
 * consumed. Meanwhile it prefetches the slot that `expected` bytes will likely be in, so that the
 * payload arrives along with its cell and not after it. */
SPARSE_INLINE bool sparse_link_receive(const struct sparse_channel *channel,
                                       struct sparse_link *link, size_t expected, int spins,
                                       struct sparse_fragment *fragment)
{
    const struct sparse_cell *cell = &link->in[link->read & (channel->depth - 1)];
    bool prefetches =
        expected > SPARSE_CELL_BYTES && expected <= SPARSE_PREFETCH_BYTES && link->their_slots;
    uint32_t number = sparse_stamp_number(link->read + 1);
    uint64_t stamp;
    for (;; spins--) {
        if (SPARSE_UNLIKELY(prefetches) &&
            (expected <= SPARSE_PREFETCH_BYTES / 2 || spins % 2 == 0)) {
            const char *slot =
                link->their_slots + ((link->slot_end + link->slot_gap) & channel->prefetch_mask);
            for (size_t at = 0; at < expected; at += SPARSE_LINE)
                __builtin_prefetch(slot + at);
        }
        stamp = atomic_load_explicit(&cell->stamp, memory_order_acquire);
        if (SPARSE_LIKELY((stamp & SPARSE_STAMP_NUMBER) == number))
            break;
        if (!spins)
            return false;
        sparse_pause();
    }
    if (SPARSE_LIKELY(!(stamp & (SPARSE_STAMP_SLOT | SPARSE_STAMP_CMA)))) {
        *fragment = (struct sparse_fragment){cell->payload, 0, stamp & SPARSE_STAMP_LENGTH, stamp};
        return true;
    }
    *fragment = (struct sparse_fragment){NULL, cell->elsewhere.where, cell->elsewhere.bytes, stamp};
    if (stamp & SPARSE_STAMP_SLOT) {
        fragment->data = link->their_slots ? link->their_slots + fragment->where : NULL;
        link->slot_gap = fragment->where - link->slot_end;
        link->slot_end = fragment->where + sparse_in_lines(fragment->bytes);
    }
    return true;
}

static inline void sparse_link_consume(struct sparse_link *link)
{
    atomic_store_explicit(link->my_count, ++link->read, memory_order_release);
}

/* A string copy overwrites whole lines without fetching them from their last reader, which is up to
 * three times faster. Newer C libraries avoid it on AMD, where it crawls if the target is just
 * ahead of the source within a page. */
static inline char *sparse_fill_slot(const struct sparse_channel *channel, char *slot,
                                     const char *source, size_t bytes)
{
#if defined(__x86_64__)
    char *target = slot;
    uintptr_t ahead = ((uintptr_t)slot - (uintptr_t)source) % 4096;
    if (bytes >= channel->string_bytes && (ahead == 0 || ahead >= SPARSE_LINE)) {
        __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(bytes) : : "memory");
        return slot;
    }
#else
    (void)channel;
#endif
    return memcpy(slot, source, bytes);
}

/* The `string_bytes` that suit this processor. */
size_t sparse_string_bytes(void);

/* Frees the oldest claim, if there is one and its reader is done. */
bool sparse_channel_free_claim(struct sparse_channel *channel);

/* A payload never wraps: it starts again at the beginning. */
static inline uint64_t sparse_slot_start(const struct sparse_channel *channel, size_t bytes)
{
    size_t left = channel->slots_bytes - (channel->head & (channel->slots_bytes - 1));
    return channel->head + (bytes > left ? left : 0);
}

/* Room for `bytes` (at most slot_bytes; may be 0) that `readers` cells will point to, or NULL. */
SPARSE_INLINE char *sparse_channel_reserve(struct sparse_channel *channel, size_t bytes,
                                           int readers)
{
    uint64_t start = sparse_slot_start(channel, bytes);
    while (start + sparse_in_lines(bytes) - channel->tail > channel->slots_bytes ||
           channel->next_claim - channel->first_claim + readers > channel->claim_mask + 1)
        if (!sparse_channel_free_claim(channel))
            return NULL;
    return channel->slots + (start & (channel->slots_bytes - 1));
}

/* Tells the readers of the payload at `where`: the room just reserved, or private memory. */
SPARSE_INLINE void sparse_channel_announce(struct sparse_channel *channel, const int *readers,
                                           int count, uint64_t flags, const char *where,
                                           size_t bytes)
{
    bool by_cma = flags & SPARSE_STAMP_CMA;
    uint64_t before = channel->head;
    if (!by_cma)
        channel->head = sparse_slot_start(channel, bytes) + sparse_in_lines(bytes);
    for (int i = 0; i < count; i++) {
        struct sparse_link *link = &channel->links[readers[i]];
        struct sparse_cell *cell = sparse_link_next(channel, link);
        cell->elsewhere.where = by_cma ? (uintptr_t)where : (uint64_t)(where - channel->slots);
        cell->elsewhere.bytes = bytes;
        sparse_link_stamp(link, cell, flags);
        channel->claims[channel->next_claim++ & channel->claim_mask] = (struct sparse_claim){
            readers[i], link->written, i == count - 1 ? channel->head : before};
    }
    if (by_cma) {
        channel->cma_until = channel->next_claim;
        channel->cma_pending = true;
    }
}

/* Whether no reader needs the writer's private memory any more. */
bool sparse_channel_returned(struct sparse_channel *channel);

/* Copies from another process's private memory. */
bool sparse_cma_read(pid_t pid, uint64_t address, void *target, size_t bytes);

#endif
