/* The steps that plans are made of, and what a runner of plans must do for each. */
#ifndef SPARSE_STEP_H
#define SPARSE_STEP_H

#include "rules/tables.h"
#include "topology/arithmetic.h"

#include <stddef.h>
#include <stdint.h>

/* Scratch comes in banks that segments take in turn, so this many segments can be under way. */
enum { SPARSE_BANKS = 12 };

/* Larger elements are reduced from scratch, so that a slot never has to split one. */
enum { SPARSE_LARGEST_SLOT_ELEMENT = 4096 };

/* Of one publication, whose writer has to poll them all. */
enum { SPARSE_MOST_READERS = 32 };

/* The user's buffers appear packed, with their blocks in order of position. */
enum sparse_space {
    SPARSE_INPUT,
    SPARSE_OUTPUT,
    SPARSE_ADDRESS, /* the offset is a pointer */
    SPARSE_BANK,
    SPARSE_KEPT = SPARSE_BANK + SPARSE_BANKS, /* a bank that lasts as long as the call */
    SPARSE_SPACES,
};

struct sparse_ref {
    uint64_t space : 4;
    int64_t offset : 60;
};

enum sparse_step_kind {
    /* Point-to-point. These start a transfer with rank `peer`, and give it the next ticket. */
    SPARSE_SEND,    /* from `source` */
    SPARSE_RECEIVE, /* at most `bytes`, into `target` */
    SPARSE_WAIT,    /* for `count` tickets, from the one that stands `first` before the next */

    /* Shared memory, where `peer` is an index on the node. Publications leave in order, as room
     * allows, while later steps go on. Reads finish before the next step. */
    SPARSE_PUBLISH, /* `source` to `peer`, or if `count` > 1 to the plan's peers from `first` */
    SPARSE_READ,    /* at most `bytes`, into `target` */
    SPARSE_READ_COMBINE, /* target = message op other; with SPARSE_SWAPPED, other op message */
    SPARSE_DRAIN,        /* waits until no publication needs its source any more */

    /* target = source, `count` times. Each time the target moves on by `first`, and the source by
     * the offset of `other`. */
    SPARSE_COPY,
    SPARSE_COMBINE, /* target = source op other; the target may be either operand */
    SPARSE_RESERVE, /* makes the idle bank `target` hold `bytes` */
    SPARSE_CALL,    /* another component runs `delegation` */

    /* These first let all publications leave. */
    /* Runs the `first` steps before it `count` more times. Each time SPARSE_INPUT moves on by the
     * offset of `source`, SPARSE_OUTPUT by that of `target`, and SPARSE_KEPT by that of `other`. */
    SPARSE_REPEAT,
    SPARSE_MORE, /* asks the plan for its next steps, which depend on lengths that have arrived */
    SPARSE_END,  /* waits for everything */
};

enum sparse_step_flag {
    SPARSE_SWAPPED = 1,
    SPARSE_BY_REFERENCE = 2, /* a publication that readers may fetch from the writer's memory */
    SPARSE_ELEMENTS = 4,     /* a publication that must be cut between elements */
    SPARSE_ACROSS_NODES = 8,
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

static inline bool sparse_step_reads(const struct sparse_step *step)
{
    return step->kind == SPARSE_READ || step->kind == SPARSE_READ_COMBINE;
}

static inline struct sparse_ref sparse_ref(enum sparse_space space, size_t offset)
{
    return (struct sparse_ref){space, (int64_t)offset};
}

static inline struct sparse_ref sparse_address(const void *pointer)
{
    return sparse_ref(SPARSE_ADDRESS, (uintptr_t)pointer);
}

static inline struct sparse_ref sparse_nowhere(void)
{
    return sparse_address(NULL);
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

static inline bool sparse_is_nowhere(struct sparse_ref ref)
{
    return sparse_same(ref, sparse_nowhere());
}

#endif
