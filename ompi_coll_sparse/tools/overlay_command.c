/* ompi-sparse overlay: measures or draws one of the overlays, or a graph of the user's own. */
#include "tools/commands.h"
#include "tools/graph_report.h"
#include "topology/route.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

/* A tuning constant: larger batches fall out of the caches, and run slower. */
#define DEFAULT_MAX_MEMORY "16m"

enum { MAX_PEERS = 256, MOST_RANKS = 4096 };

struct arguments {
    int nodes, ranks, max_peers;
    enum sparse_overlay overlay;
    bool wants_overlay;
    char *edges;
    bool dot, loads;
    uint64_t max_memory;
};

static const struct argp_option options[] = {
    {"nodes", 'n', "N", 0, "the number of nodes, up to 65536", 0},
    {"overlay", 'o', "NAME", 0, "spread (the default), circulant, ring_tree or mesh", 0},
    {"ranks", 'r', "N", 0, "on each node, which share out the links of spread (default: 1)", 0},
    {"max-peers", MAX_PEERS, "N", 0, "as coll_sparse_max_peers (default: auto)", 0},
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
    arguments->wants_overlay |= key == 'n' || key == 'o' || key == 'r' || key == MAX_PEERS;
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
    case 'r':
        arguments->ranks = (int)sparse_tool_amount(value, "--ranks takes a number from 1 to 4096",
                                                   MOST_RANKS, state);
        return 0;
    case MAX_PEERS:
        arguments->max_peers = sparse_tool_max_peers(value, state);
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
           "those of your graph. For spread, further lines tell how the ranks share the links.",
};

/* Adds the connections between two nodes to the peers of `node`'s ranks, and returns their number.
 * Rails that join the same two ranks are one connection. */
static int count_connections(const struct sparse_links *links, int node, int peer, int *peers)
{
    int connections = 0;
    for (int rail = 0; rail < sparse_rails(links, node, peer); rail++) {
        int here = sparse_carrier(links, node, peer, rail), earlier = 0;
        while (earlier < rail && (sparse_carrier(links, node, peer, earlier) != here ||
                                  sparse_carrier(links, peer, node, earlier) !=
                                      sparse_carrier(links, peer, node, rail)))
            earlier++;
        peers[here] += earlier == rail;
        connections += earlier == rail;
    }
    return connections;
}

static void report_carriers(const struct sparse_links *links, const struct sparse_graph *graph)
{
    int ranks = links->layout->largest_node, most_peers = 0;
    size_t ends = 0;
    for (int node = 0; node < graph->nodes; node++) {
        int *peers = sparse_tool_zeroed(ranks, sizeof *peers);
        for (size_t link = graph->first[node]; link < graph->first[node + 1]; link++)
            ends += count_connections(links, node, graph->neighbours[link], peers);
        for (int member = 0; member < ranks; member++)
            most_peers = sparse_larger(most_peers, peers[member]);
        free(peers);
    }
    struct sparse_route route = {SPARSE_BY_DIGITS, graph->nodes, links->radix};
    printf("ranks_per_node: %d\n", ranks);
    printf("rails: %d\n", sparse_usual_rails(links));
    printf("connections: %zu\n", ends / 2);
    printf("most_peers: %d\n", most_peers);
    printf("most_route_hops: %d\n", sparse_route_phases(route));
}

/* Frees the graph. `links` is NULL for one of the user's. */
static void report(const struct arguments *arguments, const char *title, struct sparse_graph graph,
                   const struct sparse_links *links)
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
    if (links && links->overlay == SPARSE_SPREAD && !arguments->dot)
        report_carriers(links, &graph);
    if (arguments->loads && !arguments->dot)
        sparse_report_loads(&measured);
    free(paths.relay_load);
    sparse_graph_free(&graph);
}

int sparse_command_overlay(int argc, char **argv)
{
    struct arguments arguments = {.overlay = SPARSE_SPREAD, .ranks = 1};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.edges) {
        struct sparse_graph graph = sparse_graph_of_file(arguments.edges);
        arguments.nodes = arguments.nodes ? arguments.nodes : graph.nodes;
        sparse_make_harmless(arguments.edges);
        report(&arguments, arguments.edges, graph, NULL);
    }
    if (!arguments.wants_overlay)
        return EXIT_SUCCESS;
    struct sparse_layout layout = sparse_layout_flat(arguments.nodes);
    layout.ranks *= layout.largest_node = arguments.ranks;
    struct sparse_links links = sparse_tool_links(arguments.overlay, &layout, arguments.max_peers);
    if ((double)links.degree * layout.nodes > (double)SPARSE_GRAPH_MAX_MESH * SPARSE_GRAPH_MAX_MESH)
        errx(EXIT_FAILURE, "the graph has too many links to hold: more than a mesh of %d nodes",
             SPARSE_GRAPH_MAX_MESH);
    if (arguments.edges)
        putchar('\n');
    report(&arguments, sparse_overlay_names[arguments.overlay], sparse_graph_of_overlay(&links),
           &links);
    return EXIT_SUCCESS;
}
