#include "tools/graph_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_NODES_FOR_CURVES = 32 };

static double max_relay_load(const struct sparse_graph_report *report)
{
    double max = 0;
    for (int node = 0; node < report->graph->nodes; node++)
        max = fmax(max, report->paths->relay_load[node]);
    return max;
}

void sparse_report_figures(const struct sparse_graph_report *report)
{
    const struct sparse_graph *graph = report->graph;
    const struct sparse_paths *paths = report->paths;
    size_t max_degree = 0;
    for (int node = 0; node < graph->nodes; node++)
        if (sparse_graph_degree(graph, node) > max_degree)
            max_degree = sparse_graph_degree(graph, node);
    uint64_t pairs = (uint64_t)graph->nodes * (uint64_t)(graph->nodes - 1) / 2;

    printf("graph: %s\n", report->title);
    printf("nodes: %d\n", graph->nodes);
    printf("links: %zu\n", graph->first[graph->nodes] / 2);
    printf("max_degree: %zu\n", max_degree);
    printf("diameter: %d\n", paths->diameter);
    printf("mean_hops: %.3f\n",
           paths->hops ? (double)paths->hops / (double)paths->connected_pairs : 0);
    printf("max_relay_load: %.3f\n", max_relay_load(report));
    if (paths->connected_pairs < pairs)
        printf("unreachable_pairs: %" PRIu64 "\n", pairs - paths->connected_pairs);
}

void sparse_report_loads(const struct sparse_graph_report *report)
{
    for (int node = 0; node < report->graph->nodes; node++) {
        if (report->graph->names)
            printf("relay_load[%s]", report->graph->names[node]);
        else
            printf("relay_load[%d]", node);
        printf(": %.3f\n", report->paths->relay_load[node]);
    }
}

static void print_escaped(const char *text)
{
    for (; *text; text++)
        printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
}

static void draw_node(const struct sparse_graph_report *report, int node, double max_load)
{
    enum { SHADES = 9, FIRST_DARK_SHADE = 7 }; /* of Graphviz's scheme ylorrd9 */
    const double inches_per_node = 1.2;
    const struct sparse_graph *graph = report->graph;
    double load = report->paths->relay_load[node];
    int shade = 1 + (max_load > 0 ? (int)lround((SHADES - 1) * load / max_load) : 0);
    double radius = fmax(1, inches_per_node * graph->nodes / (2 * M_PI));
    double angle = 2 * M_PI * node / graph->nodes;

    printf("    %d [label=\"", node);
    if (graph->names)
        print_escaped(graph->names[node]);
    else
        printf("%d", node);
    printf("\\n%.*f\", pos=\"%.2f,%.2f!\", fillcolor=%d%s];\n", load < 1000, load,
           radius * sin(angle), radius * cos(angle), shade,
           shade >= FIRST_DARK_SHADE ? ", fontcolor=\"#ffffff\"" : "");
}

void sparse_report_drawing(const struct sparse_graph_report *report)
{
    const struct sparse_graph *graph = report->graph;
    double max_load = max_relay_load(report);
    printf("graph overlay {\n    label=\"");
    print_escaped(report->title);
    printf(": %d nodes, %zu links\\nrelay load from 0 (pale) to %.1f (dark)\";\n", graph->nodes,
           graph->first[graph->nodes] / 2, max_load);
    puts("    layout=neato; outputorder=edgesfirst; fontname=Helvetica; pad=0.2;\n"
         "    node [shape=circle, width=0.65, margin=0, style=filled, colorscheme=ylorrd9,\n"
         "          fontname=Helvetica, fontsize=11];\n"
         "    edge [color=\"#00000060\"];");
    /* Bends the links around the nodes, which takes Graphviz too long for a large graph. */
    if (graph->nodes <= MOST_NODES_FOR_CURVES)
        puts("    splines=true;");
    for (int node = 0; node < graph->nodes; node++)
        draw_node(report, node, max_load);
    for (int node = 0; node < graph->nodes; node++)
        for (size_t link = graph->first[node]; link < graph->first[node + 1]; link++)
            if (node < graph->neighbours[link])
                printf("    %d -- %d;\n", node, graph->neighbours[link]);
    puts("}");
}
