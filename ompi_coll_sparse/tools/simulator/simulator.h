/* What a call costs when its plans are played on a model of the cluster. */
#ifndef SPARSE_SIMULATOR_H
#define SPARSE_SIMULATOR_H

#include "tools/query.h"

/* In seconds, bytes, and bytes per second. */
struct sparse_cluster {
    struct sparse_network network; /* a message longer than `eager` needs a rendezvous */
    double shm_latency, shm_bandwidth, reduction_speed;
};

struct sparse_outlay {
    double rounds, messages, seconds;
    double busiest_link, connections; /* NAN if unknown */
    double bottleneck;                /* the seconds for which the busiest port or rank is busy */
};

struct sparse_estimate {
    struct sparse_outlay outlay;
    bool by_symmetry; /* single nodes were played, each in place of all */
    size_t sample;    /* if not 0, only so many segments were played, and half as many */
    size_t segments;
};

/* Plays as much of the call as some seconds allow. Ends the program, with the reason, if that gives
 * no sound estimate. */
struct sparse_estimate sparse_estimate(const struct sparse_query *query,
                                       const struct sparse_cluster *cluster);

#endif
