/* Brandes' algorithm, for a batch of sources at once.
 *
 * The forward search lists every (node, source) pair in one flat array, level by level, with the
 * number of shortest paths between the two. The backward pass walks the same levels in reverse.
 *
 * Both passes rest on one invariant: while a level is worked on, `table` is zero for that level
 * and for those still to come. A pair's neighbours lie in the level before it, its own, or the
 * next. So a plain sum over all neighbours counts just the right ones, without any comparison of
 * distances. On the square 0-1-3-2-0 from source 0, the pair (3, 0) sums 1 + 1 = 2 paths. Going
 * back, it leaves (1 + 0) / 2 in the table; (1, 0) sums that and 0, and so relays 1/2. */
#include "tools/paths.h"

#include "tools/commands.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BATCH = UINT16_MAX + 1, WORD_BITS = 64, SOURCE_SETS = 3 };

/* A tuning constant: the sources that share one walk over a node's links. */
enum { LANES = 8 };

struct pair {
    uint16_t node, source; /* the source's index in the batch */
};

struct batch {
    const struct sparse_graph *graph;
    int sources;

    struct pair *pairs;
    double *values;      /* for each pair, its paths; then what it passes back */
    size_t *level_start; /* into both */
    int levels;

    double *table; /* a row for each node, a column for each source */
    size_t stride;

    /* For each node, `words` words with a bit for each source. */
    uint64_t *seen, *frontier, *offered;
    size_t words;
    uint16_t *active; /* the nodes with bits in `frontier` */
    int active_count;
    uint64_t *touched; /* a bit for each node with bits in `offered` */
};

size_t sparse_paths_bytes_per_source(const struct sparse_graph *graph)
{
    /* The last byte pays for the sets of sources. */
    return (size_t)graph->nodes * (sizeof(struct pair) + 2 * sizeof(double) + 1);
}

static void start_search(struct batch *batch, int first_source)
{
    size_t set_bytes = (size_t)batch->graph->nodes * batch->words * sizeof(uint64_t);
    memset(batch->seen, 0, set_bytes);
    memset(batch->frontier, 0, set_bytes);
    for (int source = 0; source < batch->sources; source++) {
        uint16_t node = batch->active[source] = (uint16_t)(first_source + source);
        size_t word = node * batch->words + (size_t)source / WORD_BITS;
        batch->seen[word] = batch->frontier[word] = UINT64_C(1) << source % WORD_BITS;
        batch->pairs[source] = (struct pair){node, (uint16_t)source};
    }
    batch->active_count = batch->sources;
    batch->level_start[1] = (size_t)batch->sources;
    batch->levels = 1;
}

/* Each node of the frontier offers its sources to its neighbours. */
static void offer_frontier(const struct batch *batch)
{
    const struct sparse_graph *graph = batch->graph;
    size_t words = batch->words;
    for (int i = 0; i < batch->active_count; i++) {
        int node = batch->active[i];
        const uint64_t *sources = &batch->frontier[node * words];
        for (size_t link = graph->first[node], end = graph->first[node + 1]; link < end; link++) {
            uint16_t neighbour = graph->neighbours[link];
            for (size_t word = 0; word < words; word++)
                batch->offered[neighbour * words + word] |= sources[word];
            batch->touched[neighbour / WORD_BITS] |= UINT64_C(1) << neighbour % WORD_BITS;
        }
    }
}

/* Appends a pair for each offered source that is new to the node. Returns the new end. */
static size_t accept_offers(struct batch *batch, uint16_t node, size_t start)
{
    size_t end = start, words = batch->words;
    for (size_t word = 0, at = node * words; word < words; word++, at++) {
        uint64_t fresh = batch->offered[at] & ~batch->seen[at];
        batch->offered[at] = 0;
        batch->seen[at] |= fresh;
        batch->frontier[at] = fresh;
        for (; fresh; fresh &= fresh - 1)
            batch->pairs[end++] =
                (struct pair){node, (uint16_t)(word * WORD_BITS + (size_t)__builtin_ctzll(fresh))};
    }
    batch->active[batch->active_count] = node;
    batch->active_count += end > start;
    return end;
}

/* Appends the pairs that are one hop further, in the order of their nodes. False if none are. */
static bool find_level(struct batch *batch)
{
    size_t start = batch->level_start[batch->levels], end = start;
    if (start == (size_t)batch->sources * (size_t)batch->graph->nodes)
        return false;
    offer_frontier(batch);
    batch->active_count = 0;
    for (int base = 0; base < batch->graph->nodes; base += WORD_BITS)
        for (uint64_t *left = &batch->touched[base / WORD_BITS]; *left; *left &= *left - 1)
            end = accept_offers(batch, (uint16_t)(base + __builtin_ctzll(*left)), end);
    if (end > start)
        batch->level_start[++batch->levels] = end;
    return end > start;
}

/* Sums the table over the neighbours, for the pair at `first` and those behind it that have the
 * same node, up to LANES of them. Returns how many; the other sums are written but mean nothing. */
static inline size_t sum_neighbours(const struct batch *batch, size_t first, size_t end,
                                    double *sums)
{
    const struct sparse_graph *graph = batch->graph;
    const struct pair *pairs = &batch->pairs[first];
    double lanes[LANES] = {0};
    size_t count = 0, node = pairs->node;
    for (size_t link = graph->first[node]; link < graph->first[node + 1]; link++) {
        const double *row = &batch->table[graph->neighbours[link] * batch->stride];
#pragma GCC unroll LANES
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += row[pairs[lane].source];
    }
#pragma GCC unroll LANES
    for (int lane = 0; lane < LANES; lane++) {
        sums[lane] = lanes[lane];
        count += (pairs[lane].node == node) & (first + (size_t)lane < end);
    }
    return count;
}

static void publish_level(const struct batch *batch, int level)
{
    for (size_t i = batch->level_start[level]; i < batch->level_start[level + 1]; i++)
        batch->table[batch->pairs[i].node * batch->stride + batch->pairs[i].source] =
            batch->values[i];
}

static void clear_table(const struct batch *batch)
{
    memset(batch->table, 0, (size_t)batch->graph->nodes * batch->stride * sizeof(double));
}

static void search_forward(struct batch *batch, struct sparse_paths *paths)
{
    clear_table(batch);
    for (int level = 1; find_level(batch); level++) {
        size_t start = batch->level_start[level], end = batch->level_start[level + 1];
        /* A source has one path to each neighbour. Not summing there makes a mesh cheap. */
        for (size_t i = start; level == 1 && i < end; i++)
            batch->values[i] = 1;
        for (size_t i = start; level > 1 && i < end;)
            i += sum_neighbours(batch, i, end, &batch->values[i]);
        publish_level(batch, level);
        paths->connected_pairs += end - start;
        paths->hops += (end - start) * (uint64_t)level;
        paths->diameter = level > paths->diameter ? level : paths->diameter;
    }
}

static void pass_level_back(const struct batch *batch, int level, double *relay_load)
{
    for (size_t i = batch->level_start[level], end = batch->level_start[level + 1]; i < end;) {
        double beyond[LANES], relayed = 0, *values = &batch->values[i];
        size_t count = sum_neighbours(batch, i, end, beyond);
        for (size_t lane = 0; lane < count; lane++) {
            relayed += values[lane] * beyond[lane];
            values[lane] = 1 / values[lane] + beyond[lane];
        }
        relay_load[batch->pairs[i].node] += relayed;
        i += count;
    }
}

static void pass_backward(const struct batch *batch, double *relay_load)
{
    clear_table(batch);
    int last = batch->levels - 1;
    for (size_t i = batch->level_start[last]; i < batch->level_start[last + 1]; i++)
        batch->values[i] = 1 / batch->values[i];
    for (int level = last - 1; level > 0; level--) {
        publish_level(batch, level + 1);
        pass_level_back(batch, level, relay_load);
    }
}

static struct batch new_batch(const struct sparse_graph *graph, size_t sources)
{
    size_t nodes = (size_t)graph->nodes, words = (sources + WORD_BITS - 1) / WORD_BITS;
    size_t stride = sources | 1; /* odd, or rows 2^k apart would all fall in one cache set */
    uint64_t *sets = sparse_tool_zeroed(SOURCE_SETS * nodes * words, sizeof *sets);
    return (struct batch){
        .graph = graph,
        .pairs = sparse_tool_zeroed(nodes * sources + LANES, sizeof(struct pair)),
        .values = sparse_tool_zeroed(nodes * sources + LANES, sizeof(double)),
        .level_start = sparse_tool_zeroed(nodes + 1, sizeof(size_t)),
        .table = sparse_tool_zeroed(nodes * stride, sizeof(double)),
        .stride = stride,
        .seen = sets,
        .frontier = sets + nodes * words,
        .offered = sets + 2 * nodes * words,
        .words = words,
        .active = sparse_tool_zeroed(nodes + 1, sizeof(uint16_t)),
        .touched = sparse_tool_zeroed(nodes / WORD_BITS + 1, sizeof(uint64_t)),
    };
}

static void free_batch(struct batch *batch)
{
    free(batch->pairs);
    free(batch->values);
    free(batch->level_start);
    free(batch->table);
    free(batch->seen);
    free(batch->active);
    free(batch->touched);
}

struct sparse_paths sparse_paths_measure(const struct sparse_graph *graph, uint64_t max_memory)
{
    _Static_assert((int)SPARSE_GRAPH_MAX_NODES <= (int)MAX_BATCH, "a source's index has 16 bits");
    uint64_t fitting = max_memory / sparse_paths_bytes_per_source(graph);
    int most = fitting < (uint64_t)graph->nodes ? (int)fitting : graph->nodes;
    size_t nodes = (size_t)graph->nodes;

    /* Sources that lie close together reach a node in the same few levels, and neighbours with
     * close numbers share the cache. */
    uint16_t *number = sparse_tool_zeroed(nodes, sizeof *number);
    struct sparse_graph local = sparse_graph_renumbered(graph, number);
    double *local_load = sparse_tool_zeroed(nodes, sizeof *local_load);
    struct batch batch = new_batch(&local, (size_t)most);
    struct sparse_paths paths = {.relay_load = sparse_tool_zeroed(nodes, sizeof(double))};
    for (int first = 0; first < graph->nodes; first += most) {
        batch.sources = graph->nodes - first < most ? graph->nodes - first : most;
        start_search(&batch, first);
        search_forward(&batch, &paths);
        pass_backward(&batch, local_load);
    }

    /* Each pair was met from both its ends. */
    paths.connected_pairs /= 2;
    paths.hops /= 2;
    for (size_t node = 0; node < nodes; node++)
        paths.relay_load[node] = local_load[number[node]] / 2;

    free_batch(&batch);
    sparse_graph_free(&local);
    free(local_load);
    free(number);
    return paths;
}
