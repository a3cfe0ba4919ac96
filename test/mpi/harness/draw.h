/* Random specs, and batches of them in flight together. */
#ifndef HARNESS_DRAW_H
#define HARNESS_DRAW_H

#include "call.h"

enum { USUAL_BATCH = 6, MAX_BATCH = 256 };

struct limits {
    long max_bytes;       /* of all blocks of one buffer together */
    uint32_t collectives; /* SPARSE_BIT of each that may be drawn; 0 for all */
    uint32_t forms;       /* likewise */
    bool plain;           /* predefined types and ops, packed, and never in place */
    long in_flight; /* if not 0, every batch has up to so many calls, most of them non-blocking */
};

struct batch {
    int calls, repeats;
    struct spec spec[MAX_BATCH];
    uint64_t seed;
};

/* Replaces `batch` by the next one, which may be a near copy: that is what fools a cache. */
void batch_draw(struct batch *batch, uint64_t seed, const struct limits *limits, int ranks);
/* Of its first few calls. Valid until this thread's next call. */
const char *batch_text(const struct batch *batch);
void batch_check(const struct batch *batch, MPI_Comm comm);

#endif
