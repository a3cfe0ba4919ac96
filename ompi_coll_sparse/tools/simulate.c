/* ompi-sparse simulate: what a call costs under a model of the cluster. */
#include "tools/simulator/simulator.h"

#include <err.h>
#include <stdlib.h>

enum { LATENCY = 512, BANDWIDTH, OVERHEAD, EAGER, SHM_LATENCY, SHM_BANDWIDTH, REDUCTION };

#define MICROSECOND 1e-6
#define GIGABYTE 1e9
#define GIGABIT (GIGABYTE / 8)

struct arguments {
    struct sparse_query query;
    struct sparse_model model;
};

static const struct sparse_model default_model = {.latency = 1.5 * MICROSECOND,
                                                  .bandwidth = 100 * GIGABIT,
                                                  .overhead = 0.3 * MICROSECOND,
                                                  .eager_limit = 64 << 10,
                                                  .shm_latency = 0.15 * MICROSECOND,
                                                  .shm_bandwidth = 10 * GIGABYTE,
                                                  .reduction_speed = 6 * GIGABYTE};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The model:", 1},
    {"latency", LATENCY, "US", 0, "of the network, in microseconds (default: 1.5)", 0},
    {"bandwidth", BANDWIDTH, "GBIT/S", 0, "of each node's port, each way (default: 100)", 0},
    {"overhead", OVERHEAD, "US", 0, "work at each end of a network message (default: 0.3)", 0},
    {"eager-limit", EAGER, "SIZE", 0, "larger messages cost a round trip (default: 64k)", 0},
    {"shm-latency", SHM_LATENCY, "US", 0, "of shared memory (default: 0.15)", 0},
    {"shm-bandwidth", SHM_BANDWIDTH, "GB/S", 0, "of one rank's copies (default: 10)", 0},
    {"reduction-speed", REDUCTION, "GB/S", 0, "of one rank's reductions (default: 6)", 0},
    {0},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct sparse_model *model = &arguments->model;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->query;
    else if (key == LATENCY)
        model->latency = MICROSECOND * sparse_tool_real(value, "--latency", 0, state);
    else if (key == OVERHEAD)
        model->overhead = MICROSECOND * sparse_tool_real(value, "--overhead", 0, state);
    else if (key == SHM_LATENCY)
        model->shm_latency = MICROSECOND * sparse_tool_real(value, "--shm-latency", 0, state);
    else if (key == BANDWIDTH)
        model->bandwidth = GIGABIT * sparse_tool_real(value, "--bandwidth", 1e-6, state);
    else if (key == SHM_BANDWIDTH)
        model->shm_bandwidth = GIGABYTE * sparse_tool_real(value, "--shm-bandwidth", 1e-6, state);
    else if (key == REDUCTION)
        model->reduction_speed =
            GIGABYTE * sparse_tool_real(value, "--reduction-speed", 1e-6, state);
    else if (key == EAGER)
        model->eager_limit =
            sparse_tool_amount(value, "--eager-limit takes a size such as 64k", UINT64_MAX, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .children = sparse_query_parsers,
    .doc = "Play the plans of a call under a model of latency and bandwidth.\v"
           "Rounds, messages, links and connections are those between nodes. BYTES is the size "
           "that rules see; where they see 0, it is one block. The lines `played` and "
           "`extrapolated` say what was left out of a large call.",
};

static void print_estimate(const struct sparse_estimate *estimate)
{
    static const char *const scopes[] = {
        [SPARSE_EVERY_RANK] = "every rank",
        [SPARSE_LEADERS] = "every leader, the root's node, and one more node of each size",
        [SPARSE_ONE_NODE] = "one node, which stands for all"};
    const struct sparse_cost *cost = &estimate->cost;
    printf("rounds: %.0f\n", cost->rounds);
    printf("messages: %.0f\n", cost->messages);
    printf("busiest_link_bytes: %.0f\n", cost->busiest_link);
    printf("connections: %.0f\n", cost->connections);
    printf("estimated_time_us: %.2f\n", cost->seconds / MICROSECOND);
    printf("played: %s\n", scopes[estimate->scope]);
    if (estimate->played_bytes[0])
        printf("extrapolated: from %zu and %zu bytes\n", estimate->played_bytes[0],
               estimate->played_bytes[1]);
    else
        puts("extrapolated: no");
}

int sparse_command_simulate(int argc, char **argv)
{
    struct arguments arguments = {.model = default_model};
    struct sparse_query *query = &arguments.query;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (sparse_query_trivial(query))
        errx(EXIT_FAILURE, "nothing to simulate: %s", sparse_query_trivial(query));
    struct sparse_decision decision =
        sparse_query_decide(query, sparse_node_size(&query->layout, 0));
    if (decision.outcome != SPARSE_PLANNED || decision.delegates)
        errx(EXIT_FAILURE, "the rules give this call to another component, which has no plans to "
                           "play; see ompi-sparse explain");
    struct sparse_estimate estimate = sparse_estimate(query, &arguments.model);
    printf("call: ");
    sparse_decision_print(&decision, &query->situation, stdout);
    putchar('\n');
    print_estimate(&estimate);
    sparse_query_free(query);
    return EXIT_SUCCESS;
}
