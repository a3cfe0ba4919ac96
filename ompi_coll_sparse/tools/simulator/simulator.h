/* What a call costs when its plans are played under a model of latency and bandwidth. */
#ifndef SPARSE_SIMULATOR_H
#define SPARSE_SIMULATOR_H

#include "tools/query.h"

/* In seconds, bytes, and bytes per second. */
struct sparse_model {
    double latency, bandwidth, overhead, eager_limit; /* of the network */
    double shm_latency, shm_bandwidth, reduction_speed;
};

/* Whose plans are played. */
enum sparse_scope {
    SPARSE_EVERY_RANK,
    SPARSE_LEADERS,  /* and all ranks of the root's node, and of one more node of each size */
    SPARSE_ONE_NODE, /* which receives whatever it sends, as if all nodes did as it does */
};

struct sparse_cost {
    double rounds, messages, busiest_link, connections, seconds;
};

struct sparse_estimate {
    struct sparse_cost cost;
    enum sparse_scope scope;
    size_t played_bytes[2]; /* the two sizes that the cost is extrapolated from; else 0 */
};

/* These end the program, with the reason, if the call is beyond them. */
struct sparse_cost sparse_play(const struct sparse_query *query, const struct sparse_model *model,
                               enum sparse_scope scope, double step_limit);
/* Plays as much of the call as a few seconds allow. */
struct sparse_estimate sparse_estimate(struct sparse_query *query,
                                       const struct sparse_model *model);

#endif
