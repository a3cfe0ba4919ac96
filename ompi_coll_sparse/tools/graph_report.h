/* Prints what was measured of a graph, to standard output. */
#ifndef SPARSE_GRAPH_REPORT_H
#define SPARSE_GRAPH_REPORT_H

#include "tools/paths.h"

struct sparse_graph_report {
    const char *title;
    const struct sparse_graph *graph;
    const struct sparse_paths *paths;
};

/* "key: value" lines. */
void sparse_report_figures(const struct sparse_graph_report *report);
void sparse_report_loads(const struct sparse_graph_report *report);
/* For Graphviz: the nodes on a circle, coloured by their load. */
void sparse_report_drawing(const struct sparse_graph_report *report);

#endif
