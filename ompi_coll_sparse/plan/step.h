/* The steps that plans are made of, and what a runner of plans must do for each. */
#ifndef SPARSE_STEP_H
#define SPARSE_STEP_H

#include "rules/tables.h"

#include <stddef.h>
#include <stdint.h>

/* Scratch comes in banks that rounds take in turn, so this many rounds can be under way. */
enum { SPARSE_BANKS = 3 };

/* The user's buffers appear packed, with their blocks in order of position. A range that passes
 * the end of one goes on at its start. */
enum sparse_space {
    SPARSE_INPUT,
    SPARSE_OUTPUT,
    SPARSE_ADDRESS, /* the offset is a pointer */
    SPARSE_BANK,
    SPARSE_SPACES = SPARSE_BANK + SPARSE_BANKS,
};

struct sparse_ref {
    uint64_t space : 4;
    int64_t offset : 60;
};

enum sparse_step_kind {
    /* Point-to-point. These start a transfer with rank `peer`, and give it the next ticket. */
    SPARSE_SEND,    /* from `source` */
    SPARSE_RECEIVE, /* at most `bytes`, into `target` */
    SPARSE_WAIT,    /* for `count` tickets from `first` */

    /* Shared memory, where `peer` is an index on the node. Publications leave in order, as room
     * allows, while later steps go on. Reads finish before the next step. */
    SPARSE_PUBLISH, /* `source` to `peer`, or if `count` > 1 to the plan's peers from `first` */
    SPARSE_READ,    /* at most `bytes`, into `target` */
    SPARSE_READ_COMBINE, /* target = message op other; with SPARSE_SWAPPED, other op message */
    SPARSE_DRAIN,        /* waits until no publication needs its source any more */

    SPARSE_COPY,    /* target = source */
    SPARSE_COMBINE, /* target = source op other; the target may be either operand */
    SPARSE_RESERVE, /* makes the idle bank `target` hold `bytes` */
    SPARSE_CALL,    /* another component runs `delegation` */
    SPARSE_MORE,    /* lets all publications leave, then asks the plan for its next steps */
    SPARSE_END,     /* waits for everything */
};

enum sparse_step_flag {
    SPARSE_SWAPPED = 1,
    SPARSE_SYNCHRONOUS = 2,  /* a send that holds a fast sender back */
    SPARSE_BY_REFERENCE = 4, /* a publication that readers may fetch from the writer's memory */
    SPARSE_ELEMENTS = 8,     /* a publication that must be cut between elements */
    SPARSE_ACROSS_NODES = 16,
};

/* One side of a delegated collective. Without `counts` it is one block of `bytes`. */
struct sparse_share {
    struct sparse_ref at;
    size_t bytes;
    const int *counts, *offsets; /* in bytes, for each member of the level */
};

struct sparse_delegation {
    enum sparse_level level;
    enum sparse_collective collective; /* never a regular one that has a v form */
    bool even;                         /* all blocks are equal, so the regular form will do */
    int root;
    struct sparse_share input, output;
};

struct sparse_step {
    uint8_t kind, flags;
    int32_t peer;
    uint32_t first, count;
    size_t bytes;
    struct sparse_ref target, source;
    union {
        struct sparse_ref other;
        const struct sparse_delegation *delegation;
    };
};

static inline struct sparse_ref sparse_ref(enum sparse_space space, size_t offset)
{
    return (struct sparse_ref){space, (int64_t)offset};
}

static inline struct sparse_ref sparse_address(const void *pointer)
{
    return sparse_ref(SPARSE_ADDRESS, (uintptr_t)pointer);
}

static inline struct sparse_ref sparse_plus(struct sparse_ref ref, size_t bytes)
{
    ref.offset += (int64_t)bytes;
    return ref;
}

static inline struct sparse_ref sparse_minus(struct sparse_ref ref, size_t bytes)
{
    ref.offset -= (int64_t)bytes;
    return ref;
}

static inline bool sparse_same(struct sparse_ref a, struct sparse_ref b)
{
    return a.space == b.space && a.offset == b.offset;
}

static inline size_t sparse_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t sparse_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t sparse_divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

#endif
