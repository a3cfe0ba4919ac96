/* ompi-sparse overlay: measures or draws one of the overlays, or a graph of the user's own. */
#include "rules/reader.h"
#include "tools/commands.h"
#include "tools/graph_report.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

/* A tuning constant: larger batches fall out of the caches, and run slower. */
#define DEFAULT_MAX_MEMORY "16m"

struct arguments {
    int nodes;
    enum sparse_overlay overlay;
    bool wants_overlay;
    char *edges;
    bool dot, loads;
    uint64_t max_memory;
};

static const struct argp_option options[] = {
    {"nodes", 'n', "N", 0, "the number of nodes, up to 65536", 0},
    {"overlay", 'o', "NAME", 0, "circulant (the default), ring_tree or mesh", 0},
    {"edges", 'e', "FILE", 0, "a graph of your own: two nodes on each line, by number or name", 0},
    {"loads", 'l', NULL, 0, "also print each node's relay load", 0},
    {"dot", 'd', NULL, 0, "print a drawing for Graphviz instead, with the load as colour", 0},
    {"max-memory", 'm', "SIZE", 0,
     "working memory, beside the graph (default: " DEFAULT_MAX_MEMORY ")", 0},
    {0},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    static const char memory_usage[] = "--max-memory takes a size such as 64m";
    struct arguments *arguments = state->input;
    arguments->wants_overlay |= key == 'n' || key == 'o';
    switch (key) {
    case ARGP_KEY_INIT:
    case 'm':
        arguments->max_memory = sparse_tool_amount(key == 'm' ? value : DEFAULT_MAX_MEMORY,
                                                   memory_usage, UINT64_MAX, state);
        return 0;
    case 'n':
        arguments->nodes = (int)sparse_tool_amount(value, "--nodes takes a number from 1 to 65536",
                                                   SPARSE_GRAPH_MAX_NODES, state);
        return 0;
    case 'o':
        arguments->overlay = sparse_tool_overlay(value, state);
        return 0;
    case 'e':
        arguments->edges = value;
        return 0;
    case 'l':
        arguments->loads = true;
        return 0;
    case 'd':
        arguments->dot = true;
        return 0;
    case ARGP_KEY_END:
        if (!arguments->nodes && !arguments->edges)
            argp_error(state, "needs --nodes or --edges");
        if (arguments->dot && arguments->edges && arguments->wants_overlay)
            argp_error(state, "--dot draws one graph: with --edges, omit --nodes and --overlay");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .doc = "Print the links, degree, diameter, mean hops and relay load of an overlay.\v"
           "A node's relay load is its betweenness: the pairs of other nodes whose shortest paths "
           "pass it. With --edges and also --overlay or --nodes, the overlay's figures follow "
           "those of your graph.",
};

/* Frees the graph. */
static void report(const struct arguments *arguments, const char *title, struct sparse_graph graph)
{
    size_t least = sparse_paths_bytes_per_source(&graph);
    if (arguments->max_memory < least)
        errx(EXIT_FAILURE, "--max-memory is too small: %d nodes need at least %zu bytes",
             graph.nodes, least);
    struct sparse_paths paths = sparse_paths_measure(&graph, arguments->max_memory);
    for (int node = 0; node < graph.nodes; node++)
        if (!isfinite(paths.relay_load[node]))
            errx(EXIT_FAILURE, "%s: two nodes have too many shortest paths to count", title);

    struct sparse_graph_report measured = {title, &graph, &paths};
    if (arguments->dot)
        sparse_report_drawing(&measured);
    else
        sparse_report_figures(&measured);
    if (arguments->loads && !arguments->dot)
        sparse_report_loads(&measured);
    free(paths.relay_load);
    sparse_graph_free(&graph);
}

int sparse_command_overlay(int argc, char **argv)
{
    struct arguments arguments = {.overlay = SPARSE_CIRCULANT};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.edges) {
        struct sparse_graph graph = sparse_graph_of_file(arguments.edges);
        arguments.nodes = arguments.nodes ? arguments.nodes : graph.nodes;
        sparse_make_harmless(arguments.edges);
        report(&arguments, arguments.edges, graph);
    }
    if (!arguments.wants_overlay)
        return EXIT_SUCCESS;
    if (arguments.overlay == SPARSE_MESH && arguments.nodes > SPARSE_GRAPH_MAX_MESH)
        errx(EXIT_FAILURE, "a mesh of more than %d nodes has too many links to hold",
             SPARSE_GRAPH_MAX_MESH);
    if (arguments.edges)
        putchar('\n');
    report(&arguments, sparse_overlay_names[arguments.overlay],
           sparse_graph_of_overlay(arguments.overlay, arguments.nodes));
    return EXIT_SUCCESS;
}
