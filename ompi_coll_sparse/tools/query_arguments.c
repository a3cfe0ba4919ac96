/* The command line that explain and simulate share. */
#include "tools/node_topology.h"
#include "tools/query.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_RANKS = 1 << 24, MAX_SCRATCH = 64 << 20, LEAST_SCRATCH = 1 << 10 };
/* Times MAX_RANKS, this fits the offsets of steps. */
#define MAX_BYTES (UINT64_C(16) << 30)

enum { ROUND_ROBIN = 256, ROOT, REPRODUCIBLE, NON_COMMUTATIVE, NONBLOCKING, SCRATCH, WITHOUT };
enum { MAX_PEERS = WITHOUT + 1, GRID };

static const struct argp_option options[] = {
    {"layout", 'l', "LAYOUT", 0, "ranks on each node: 16x4 (16 nodes of 4), 3,1,4,2 or 8x4,2", 0},
    {"round-robin", ROUND_ROBIN, NULL, 0, "deal the ranks to the nodes in turn", 0},
    {"rules", 'r', "FILE", 0, "a rules file (default: the built-in rules)", 0},
    {"force", 'f', "LEVEL=CHOICE", 0, "as the parameter coll_sparse_COLLECTIVE_LEVEL", 0},
    {"overlay", 'o', "NAME", 0, "spread (the default), circulant, ring_tree or mesh", 0},
    {"max-peers", MAX_PEERS, "N", 0, "as coll_sparse_max_peers (default: auto)", 0},
    {"network", 'n', "NETWORK", 0,
     "as coll_sparse_network; auto is that over TCP (default: fabric)", 0},
    {"topology", 't', "NODE", 0, "a node in hwloc's synthetic form: 'pack:2 numa:4 core:16 pu:1'",
     0},
    {"grid", GRID, "SIZES", 0,
     "for a neighbour collective, a periodic grid: 4x4x2 (default: a ring)", 0},
    {"root", ROOT, "RANK", 0, "the root (default: 0)", 0},
    {"reproducible", REPRODUCIBLE, NULL, 0, "as coll_sparse_reproducible", 0},
    {"non-commutative", NON_COMMUTATIVE, NULL, 0, "reduce with an op that does not commute", 0},
    {"nonblocking", NONBLOCKING, NULL, 0, "the non-blocking form of the collective", 0},
    {"max-scratch", SCRATCH, "SIZE", 0, "as coll_sparse_max_scratch (default: 64m)", 0},
    {"without", WITHOUT, "NAME", 0, "a component that is absent, or lacks this collective", 0},
    {0},
};

/* Reads digits and moves past them. -1 if there are none, or too many. */
static long read_number(const char **text)
{
    char *end;
    long number = strtol(*text, &end, 10);
    bool valid = **text >= '0' && **text <= '9' && number <= MAX_RANKS;
    *text = end;
    return valid ? number : -1;
}

/* Returns the ranks on each node. */
static int *parse_layout(const char *layout, int *nodes, int *ranks, const struct argp_state *state)
{
    int *sizes = NULL;
    const char *text = layout;
    do {
        long count = 1, size = read_number(&text);
        if (*text == 'x') {
            text++;
            count = size;
            size = read_number(&text);
        }
        if (count < 1 || size < 1 || (*text && *text != ',') || *ranks + count * size > MAX_RANKS)
            argp_error(state, "--layout takes the form 16x4 or 3,1,2, with 1 to %d ranks, not %s",
                       MAX_RANKS, sparse_tool_quote(layout).text);
        sizes = sparse_tool_resize(sizes, *nodes + count, sizeof *sizes);
        for (*ranks += count * size; count > 0; count--)
            sizes[(*nodes)++] = size;
    } while (*text++);
    return sizes;
}

static void build_layout(struct sparse_query *query, const struct argp_state *state)
{
    int nodes = 0, ranks = 0, *left = parse_layout(query->layout_text, &nodes, &ranks, state);
    uint32_t *ids = sparse_tool_zeroed(ranks, sizeof *ids);
    for (int rank = 0, node = 0; rank < ranks; node = sparse_around(node, 1, nodes)) {
        int taken = query->round_robin ? left[node] > 0 : left[node];
        for (left[node] -= taken; taken > 0; taken--)
            ids[rank++] = node;
    }
    if (!sparse_layout_build(&query->layout, ids, ranks, nodes))
        sparse_tool_allocated(NULL);
    query->flat = sparse_layout_flat(ranks);
    free(ids);
    free(left);
}

static void parse_grid(struct sparse_query *query, const struct argp_state *state)
{
    struct sparse_grid *grid = &query->grid;
    const char *text = query->grid_text;
    long ranks = 1;
    do {
        long size = read_number(&text);
        bool last = *text != 'x';
        ranks *= size;
        if (size < 1 || ranks > query->layout.ranks || grid->dimensions == SPARSE_MOST_DIMENSIONS ||
            (last && (*text || ranks < query->layout.ranks)))
            argp_error(state,
                       "--grid takes up to %d sizes, as in 4x4x2, whose product is %d; not %s",
                       SPARSE_MOST_DIMENSIONS, query->layout.ranks,
                       sparse_tool_quote(query->grid_text).text);
        grid->sizes[grid->dimensions++] = (int)size;
    } while (*text++);
}

int sparse_query_rank(const struct sparse_query *query, const char *option, const char *text,
                      const struct argp_state *state)
{
    long rank = read_number(&text);
    if (rank < 0 || *text || rank >= query->layout.ranks)
        argp_error(state, "%s takes a rank from 0 to %d", option, query->layout.ranks - 1);
    return rank;
}

static void load_rules(struct sparse_query *query)
{
    struct sparse_error error;
    int remarks = 0;
    query->rules = query->built_in = sparse_tool_built_in_rules();
    if (query->file.path)
        query->rules = sparse_tool_read_rules(&query->file, stderr, &remarks);
    query->forced = sparse_tool_allocated(sparse_rules_new(query->file.components));
    for (int level = 0; level < SPARSE_LEVELS; level++)
        if (query->forced_text[level] &&
            !sparse_rules_add_parameter(query->forced, query->situation.collective, level,
                                        query->forced_text[level], &error))
            sparse_tool_fail(&error);
}

static void place_ranks(struct sparse_query *query, const struct argp_state *state)
{
    const struct sparse_layout *layout = &query->layout;
    query->places = sparse_tool_zeroed(layout->largest_node + 1, sizeof(void *));
    for (int i = layout->size_count; i-- > 0;)
        query->places[layout->sizes[i]] =
            sparse_places_on(query->topology_text, layout->sizes[i], state);
}

/* The option wins over the rules, figure by figure. */
static void settle_network(struct sparse_query *query)
{
    const struct sparse_network *of_rules = sparse_rules_network(query->rules);
    query->network_given = query->network_given || of_rules;
    query->network = query->network_given ? sparse_tcp_network : sparse_fabric_network;
    if (of_rules)
        sparse_query_set_network(query, of_rules);
    sparse_query_set_network(query, &query->figures);
}

static void parse_network(struct sparse_query *query, const char *text,
                          const struct argp_state *state)
{
    query->figures = (struct sparse_network){0};
    query->network_given = true;
    if (strcasecmp(text, "auto") != 0 && !sparse_network_parse(text, &query->figures))
        argp_error(state, "--network takes auto, " SPARSE_NETWORK_WANTED "; not %s",
                   sparse_tool_quote(text).text);
}

static bool is_available(void *context, const char *component, enum sparse_level level)
{
    const struct sparse_query *query = context;
    struct sparse_word name = {.text = component, .length = strlen(component)};
    (void)level;
    return sparse_vocabulary_find(&query->absent, name) < 0;
}

static void set_size(struct sparse_query *query, size_t bytes)
{
    enum sparse_collective collective = query->situation.collective;
    size_t ranks = query->layout.ranks, elements = bytes / query->unit;
    query->bytes = bytes;
    if (!sparse_has_trait(collective, SPARSE_VARIES))
        return;
    query->starts = sparse_tool_resize(query->starts, ranks + 1, sizeof *query->starts);
    for (size_t i = 0; i <= ranks; i++)
        query->starts[i] =
            collective == SPARSE_REDUCE_SCATTER
                ? (elements / ranks * i + sparse_min(i, elements % ranks)) * query->unit
                : i * bytes;
}

static void describe_call(struct sparse_query *query)
{
    struct sparse_situation *situation = &query->situation;
    bool reduces = sparse_has_trait(situation->collective, SPARSE_REDUCES);
    size_t blocks = situation->collective == SPARSE_REDUCE_SCATTER_BLOCK ? query->layout.ranks : 1;
    size_t block =
        situation->collective == SPARSE_BARRIER ? 0 : sparse_divide_up(query->bytes, blocks);
    for (query->unit = reduces ? sizeof(double) : 1; block % query->unit;)
        query->unit /= 2;
    set_size(query, block * blocks);
    situation->bytes = sparse_has_trait(situation->collective, SPARSE_UNSIZED) ? 0 : query->bytes;
    situation->layout = &query->layout;
    situation->commutative = situation->commutative || !reduces;
    situation->available = is_available;
    situation->context = query;
}

static void parse_force(struct sparse_query *query, char *text, const struct argp_state *state)
{
    struct sparse_vocabulary levels = {.kind = "level"};
    SPARSE_VOCABULARY_ADD_ARRAY(&levels, sparse_level_names);
    const char *level = strsep(&text, "=");
    if (!text)
        argp_error(state, "--force takes LEVEL=CHOICE, such as inter_node=ring");
    query->forced_text[sparse_tool_choose(&levels, level, state)] = text;
}

static void parse_operand(struct sparse_query *query, char *text, const struct argp_state *state)
{
    if (state->arg_num == 0)
        query->situation.collective = sparse_tool_collective(text, state);
    else if (state->arg_num > 1)
        argp_error(state, "takes one collective and one size");
    else if (strcmp(text, "0") != 0)
        query->bytes =
            sparse_tool_amount(text, "needs a size up to 16g, such as 64k", MAX_BYTES, state);
}

static void finish(struct sparse_query *query, const char *root, const struct argp_state *state)
{
    if (!query->layout_text)
        argp_error(state, "needs --layout");
    if (state->arg_num < (query->situation.collective == SPARSE_BARRIER ? 1U : 2U))
        argp_error(state, "needs a collective and a size, such as: allreduce 64k");
    if (query->max_scratch < LEAST_SCRATCH)
        argp_error(state, "--max-scratch takes 1k or more");
    build_layout(query, state);
    query->root = root ? sparse_query_rank(query, "--root", root, state) : 0;
    if (!sparse_has_trait(query->situation.collective, SPARSE_ROOTED))
        query->root = 0;
    if (query->grid_text)
        parse_grid(query, state);
    else
        query->grid = (struct sparse_grid){1, {query->layout.ranks}};
    if (query->topology_text)
        place_ranks(query, state);
    sparse_tool_links(query->situation.overlay, &query->layout, query->situation.max_peers);
    load_rules(query);
    settle_network(query);
    describe_call(query);
}

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    struct sparse_query *query = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        *query = (struct sparse_query){.situation = {.blocking = true, .commutative = true},
                                       .max_scratch = MAX_SCRATCH};
        state->child_inputs[0] = &query->file;
        break;
    case 'l':
        query->layout_text = value;
        break;
    case GRID:
        query->grid_text = value;
        break;
    case ROUND_ROBIN:
        query->round_robin = true;
        break;
    case 'r':
        query->file.path = value;
        break;
    case 'f':
        parse_force(query, value, state);
        break;
    case 'o':
        query->situation.overlay = sparse_tool_overlay(value, state);
        break;
    case MAX_PEERS:
        query->situation.max_peers = sparse_tool_max_peers(value, state);
        break;
    case 'n':
        parse_network(query, value, state);
        break;
    case 't':
        query->topology_text = value;
        break;
    case ROOT: /* can be judged only once the layout is known */
        state->hook = value;
        break;
    case REPRODUCIBLE:
        query->situation.reproducible = true;
        break;
    case NON_COMMUTATIVE:
        query->situation.commutative = false;
        break;
    case NONBLOCKING:
        query->situation.blocking = false;
        break;
    case SCRATCH:
        query->max_scratch =
            sparse_tool_amount(value, "--max-scratch takes a size such as 64m", SIZE_MAX, state);
        break;
    case WITHOUT:
        sparse_vocabulary_add(&query->absent, value);
        break;
    case ARGP_KEY_ARG:
        parse_operand(query, value, state);
        break;
    case ARGP_KEY_END:
        finish(query, state->hook, state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {.options = options,
                                   .parser = parse_argument,
                                   .args_doc = "COLLECTIVE [BYTES]",
                                   .children = sparse_component_parsers};
const struct argp_child sparse_query_parsers[] = {{.argp = &parser}, {0}};
