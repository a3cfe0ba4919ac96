/* What an algorithm costs between nodes: LogGP, with a rate for the port and one for a
 * connection. */
#ifndef SPARSE_COST_H
#define SPARSE_COST_H

#include "topology/network.h"
#include "topology/tree.h"

struct sparse_model {
    struct sparse_network network;
    int nodes, radix;
    int carriers, rails; /* of a node, and between two nodes */
    int fewest_rails;    /* two small nodes may have fewer, which then take several stripes */
    size_t stripe, message, unit; /* as in a team */
    bool all_pairs;
    double vacant; /* as in a demand */
};

/* Of one segment, in seconds. The last of many in a pipeline ends once the busiest of `port`,
 * `connection` and `work` is through with them all. */
struct sparse_cost {
    double time;
    double port, connection, work;
    double load;       /* the work for messages that a node sends, of all its ranks together */
    double traffic;    /* bytes into and out of the busiest node, which bound its scratch */
    double overlapped; /* the part of `time` in the rounds below */
    int lags;          /* the rounds that overlap other segments */
};

static inline double sparse_longer(double seconds, double other)
{
    return seconds > other ? seconds : other;
}

enum sparse_flow { SPARSE_ONE_WAY, SPARSE_BOTH_WAYS };

/* Adds a round in which a node sends `bytes` to each of `peers`, over links that the earlier rounds
 * did not use. A round both ways overlaps other segments. */
void sparse_cost_round(struct sparse_cost *cost, const struct sparse_model *model, int peers,
                       double bytes, enum sparse_flow flow);

/* One after the other: over the same links; and through different ports. */
struct sparse_cost sparse_cost_then(struct sparse_cost first, struct sparse_cost second);
struct sparse_cost sparse_cost_beside(struct sparse_cost first, struct sparse_cost second);
struct sparse_cost sparse_cost_times(struct sparse_cost cost, int times);

/* For rounds in which what a node sends and gets grows with its ranks. The largest nodes then
 * decide what a connection takes, but the mean part what a port does. */
struct sparse_model sparse_model_of_parts(const struct sparse_model *model);

/* The largest part of a vector that is cut into `count`. */
double sparse_cost_part(const struct sparse_model *model, double bytes, int count);

#endif
