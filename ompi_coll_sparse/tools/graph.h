/* An undirected graph without loops or double links: one of the overlays, or the user's own. */
#ifndef SPARSE_GRAPH_H
#define SPARSE_GRAPH_H

#include "topology/overlay.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SPARSE_GRAPH_MAX_NODES = UINT16_MAX + 1,
    SPARSE_GRAPH_MAX_MESH = 16384, /* the analysis of its links takes 1 GiB */
};

struct sparse_link {
    uint16_t a, b;
};

struct sparse_graph {
    int nodes;
    size_t *first; /* node v's neighbours are those from first[v] to first[v + 1] */
    uint16_t *neighbours;
    char **names; /* NULL where nodes go by their numbers */
};

static inline size_t sparse_graph_degree(const struct sparse_graph *graph, int node)
{
    return graph->first[node + 1] - graph->first[node];
}

/* These end the program if they fail. No link may be listed twice. */
struct sparse_graph sparse_graph_of_links(int nodes, const struct sparse_link *links, size_t count);
struct sparse_graph sparse_graph_of_overlay(const struct sparse_links *overlay);
struct sparse_graph sparse_graph_of_file(const char *path);
/* A copy, without names, whose nodes are in depth-first order. Fills in each node's new number. */
struct sparse_graph sparse_graph_renumbered(const struct sparse_graph *graph, uint16_t *number);
void sparse_graph_free(struct sparse_graph *graph);

#endif
