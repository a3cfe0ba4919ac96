/* What the shortest paths between all pairs of a graph's nodes add up to. */
#ifndef SPARSE_PATHS_H
#define SPARSE_PATHS_H

#include "tools/graph.h"

struct sparse_paths {
    /* For each node, its betweenness: the pairs of other nodes that it lies between, each
     * weighted by the share of their shortest paths that pass it. The caller frees it. */
    double *relay_load;
    uint64_t connected_pairs; /* unordered */
    uint64_t hops;            /* summed over those pairs */
    int diameter;
};

/* The working memory that each source of a batch needs. */
size_t sparse_paths_bytes_per_source(const struct sparse_graph *graph);

/* Searches from as many sources at once as fit in `max_memory`, which must hold at least one. */
struct sparse_paths sparse_paths_measure(const struct sparse_graph *graph, uint64_t max_memory);

#endif
