#include "tools/graph.h"

#include "tools/commands.h"

#include <stdlib.h>

static struct sparse_graph new_graph(int nodes, size_t links)
{
    return (struct sparse_graph){
        .nodes = nodes,
        .first = sparse_tool_zeroed((size_t)nodes + 1, sizeof(size_t)),
        .neighbours = sparse_tool_zeroed(2 * links, sizeof(uint16_t)),
    };
}

struct sparse_graph sparse_graph_of_links(int nodes, const struct sparse_link *links, size_t count)
{
    struct sparse_graph graph = new_graph(nodes, count);
    for (size_t i = 0; i < count; i++) {
        graph.first[links[i].a]++;
        graph.first[links[i].b]++;
    }
    for (int node = 0; node < nodes; node++)
        graph.first[node + 1] += graph.first[node];
    /* Each list is filled from its end, which leaves `first` at its start. */
    for (size_t i = count; i-- > 0;) {
        graph.neighbours[--graph.first[links[i].a]] = links[i].b;
        graph.neighbours[--graph.first[links[i].b]] = links[i].a;
    }
    return graph;
}

struct sparse_graph sparse_graph_of_overlay(const struct sparse_links *overlay)
{
    int nodes = overlay->layout->nodes;
    struct sparse_link *links = NULL;
    size_t count = 0, capacity = 0;
    for (int a = 0; a < nodes; a++) {
        if (count + (size_t)nodes > capacity) {
            capacity = 2 * (count + (size_t)nodes);
            links = sparse_tool_resize(links, capacity, sizeof *links);
        }
        for (int b = a + 1; b < nodes; b++)
            if (sparse_linked(overlay, a, b))
                links[count++] = (struct sparse_link){(uint16_t)a, (uint16_t)b};
    }
    struct sparse_graph graph = sparse_graph_of_links(nodes, links, count);
    free(links);
    return graph;
}

/* The caller frees the list. */
static uint16_t *depth_first_order(const struct sparse_graph *graph)
{
    size_t nodes = (size_t)graph->nodes, found = 0;
    uint16_t *order = sparse_tool_zeroed(nodes, sizeof *order);
    uint16_t *stack = sparse_tool_zeroed(nodes, sizeof *stack);
    bool *stacked = sparse_tool_zeroed(nodes, sizeof *stacked);
    for (size_t root = 0; root < nodes; root++) {
        size_t depth = !stacked[root];
        stack[0] = (uint16_t)root;
        stacked[root] = true;
        while (depth > 0) {
            uint16_t node = order[found++] = stack[--depth];
            for (size_t link = graph->first[node]; link < graph->first[node + 1]; link++) {
                uint16_t neighbour = graph->neighbours[link];
                if (!stacked[neighbour])
                    stack[depth++] = neighbour;
                stacked[neighbour] = true;
            }
        }
    }
    free(stacked);
    free(stack);
    return order;
}

struct sparse_graph sparse_graph_renumbered(const struct sparse_graph *graph, uint16_t *number)
{
    uint16_t *order = depth_first_order(graph);
    for (int i = 0; i < graph->nodes; i++)
        number[order[i]] = (uint16_t)i;
    struct sparse_graph copy = new_graph(graph->nodes, graph->first[graph->nodes] / 2);
    size_t end = 0;
    for (int i = 0; i < graph->nodes; i++) {
        for (size_t link = graph->first[order[i]]; link < graph->first[order[i] + 1]; link++)
            copy.neighbours[end++] = number[graph->neighbours[link]];
        copy.first[i + 1] = end;
    }
    free(order);
    return copy;
}

void sparse_graph_free(struct sparse_graph *graph)
{
    for (int node = 0; graph->names && node < graph->nodes; node++)
        free(graph->names[node]);
    free(graph->names);
    free(graph->neighbours);
    free(graph->first);
}
