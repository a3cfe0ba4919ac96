/* Ordered messages between the ranks of a node, through shared memory.
 *
 * Each rank writes only its own region. For each peer the region
 * has a ring of cells and a count of the cells that the rank has read from that peer. A cell is one
 * cache line: a stamp, and either a small payload or the place of a larger one, in the region's
 * slots or in the writer's own memory. One payload may serve several readers.
 *
 * Ordering: a writer fills payload and slot, then stores the stamp with release; a reader loads it
 * with acquire before it touches either. The reader stores its count with release when it is done,
 * and the writer loads that with acquire before it reuses cell, slot or source.
 */
#ifndef SPARSE_CHANNEL_H
#define SPARSE_CHANNEL_H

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
    _Atomic uint64_t stamp; /* the cell's number, counted from 1, above its flags and its length */
};

enum {
    SPARSE_STAMP_LENGTH = 0xff, /* of a payload in the cell itself */
    SPARSE_STAMP_SLOT = 0x100,
    SPARSE_STAMP_REFERENCE = 0x200,
    SPARSE_STAMP_LAST = 0x400, /* of its message */
};

struct sparse_link {
    _Alignas(SPARSE_LINE) struct sparse_cell *out;
    const struct sparse_cell *in;
    _Atomic uint32_t *my_count;
    const _Atomic uint32_t *their_count;
    const char *their_slots;
    uint32_t written, read;
    uint32_t known_read;         /* their count when we last looked */
    uint32_t slot_end, slot_gap; /* of their last small payload, and what lay before it */
    pid_t pid;
};

/* Slot space up to `end` is free once `member` has read cell number `cell`. */
struct sparse_claim {
    int member;
    uint32_t cell;
    uint64_t end;
};

/* A member's doorbell, and the state of its link when it was last told. */
struct sparse_sleeper {
    _Atomic uint32_t *doorbell;
    uint32_t written, read;
};

struct sparse_channel {
    struct sparse_link *links; /* by member */
    uint32_t depth;            /* cells in a ring; a power of two */
    char *slots;
    size_t slots_bytes, slot_bytes; /* all of them, a power of two; and the most for one cell */
    size_t string_bytes;            /* from this size, slots are filled by a string instruction */
    uint64_t head, tail;            /* of the used slot space, never wrapped */
    struct sparse_claim *claims;
    uint32_t claim_mask, first_claim, next_claim;
    uint32_t lent_until; /* the claim after the last one on the writer's own memory */
    bool lending, may_lend;
    bool oversubscribed; /* every member rings the others' doorbells */
    int members;
    _Atomic uint32_t *doorbell;
    struct sparse_sleeper *sleepers; /* by member */
    char **origins;                  /* by member: the start of its shared memory */
    struct sparse_lease *lease;
};

static inline size_t sparse_in_lines(size_t bytes)
{
    return (bytes + SPARSE_LINE - 1) & -(size_t)SPARSE_LINE;
}

/* Without it, leaving a polling loop throws away many loads that ran ahead. */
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
    if (link->written - link->known_read < channel->depth)
        return true;
    link->known_read = atomic_load_explicit(link->their_count, memory_order_acquire);
    return link->written - link->known_read < channel->depth;
}

static inline struct sparse_cell *sparse_link_next(const struct sparse_channel *channel,
                                                   const struct sparse_link *link)
{
    return &link->out[link->written & (channel->depth - 1)];
}

static inline void sparse_link_stamp(struct sparse_link *link, struct sparse_cell *cell,
                                     uint32_t flags)
{
    atomic_store_explicit(&cell->stamp, (uint64_t)++link->written << 32 | flags,
                          memory_order_release);
}

/* The next cell from the peer, and its flags; or NULL if it has not come after `spins` more looks.
 */
static inline const struct sparse_cell *sparse_link_peek(const struct sparse_channel *channel,
                                                         const struct sparse_link *link, int spins,
                                                         uint32_t *flags)
{
    const struct sparse_cell *cell = &link->in[link->read & (channel->depth - 1)];
    uint32_t number = link->read + 1;
    for (;;) {
        uint64_t stamp = atomic_load_explicit(&cell->stamp, memory_order_acquire);
        *flags = (uint32_t)stamp;
        if (stamp >> 32 == number)
            return cell;
        if (spins-- == 0)
            return NULL;
        sparse_pause();
    }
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

/* Room for `bytes` (at most slot_bytes; may be 0) that `readers` cells will point to, or NULL. */
char *sparse_channel_reserve(struct sparse_channel *channel, size_t bytes, int readers);
/* Tells the members of the payload at `where`, which was just reserved or is lent. */
void sparse_channel_announce(struct sparse_channel *channel, const int *members, int count,
                             uint32_t flags, const char *where, size_t bytes);
/* Whether no reader needs the writer's own memory any more. */
bool sparse_channel_returned(struct sparse_channel *channel);

/* Copies from the peer's own memory. */
bool sparse_fetch(pid_t pid, void *target, uint64_t address, size_t bytes);

#endif
