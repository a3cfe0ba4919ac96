/* The lanes of a communicator's non-blocking calls, and which of them a call takes. A call waits
 * only for others of about its size. All ranks choose alike. */
#ifndef SPARSE_LANES_H
#define SPARSE_LANES_H

#include "engine/dispatch/lane.h"
#include "engine/run/tags.h"

enum sparse_size_class {
    SPARSE_SMALL,
    SPARSE_MEDIUM,
    SPARSE_LARGE,
    SPARSE_ANY_SIZE,
    SPARSE_ALONG_A_GRAPH,
    SPARSE_CLASSES
};

/* Starts as all zeros. */
struct sparse_lanes {
    struct sparse_journal sequence; /* open from the first call on */
    unsigned turns[SPARSE_CLASSES];
    struct sparse_lane *lanes[SPARSE_LANES - SPARSE_NONBLOCKING_LANE]; /* made on first use */
};

/* NULL when out of memory. */
struct sparse_lane *sparse_lanes_choose(struct sparse_lanes *lanes, struct sparse_context *context,
                                        const struct sparse_key *key);
void sparse_lanes_free(struct sparse_lanes *lanes);

#endif
