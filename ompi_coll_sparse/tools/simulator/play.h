/* One run of a simulation. */
#ifndef SPARSE_PLAY_H
#define SPARSE_PLAY_H

#include "tools/simulator/simulator.h"

/* Tuning constant, which keeps a run within a minute and a few gigabytes. */
enum { SPARSE_MOST_STEPS = 30000000 };

/* These play the first `most_segments` of the call, or all for 0. */
struct sparse_outlay sparse_play_all(const struct sparse_query *query,
                                     const struct sparse_cluster *cluster, size_t most_segments);
/* One of equal nodes, in place of all. False if what it sends cannot stand for what it receives. */
bool sparse_play_node(const struct sparse_query *query, const struct sparse_cluster *cluster,
                      size_t most_segments, int node, struct sparse_outlay *outlay);

#endif
