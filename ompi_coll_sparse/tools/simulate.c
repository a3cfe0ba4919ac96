/* ompi-sparse simulate: what a call costs under a model of the cluster. */
#include "tools/simulator/simulator.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

enum { LATENCY = 512, BANDWIDTH, CONNECTION, OVERHEAD, EAGER };
enum { SHM_LATENCY = EAGER + 1, SHM_BANDWIDTH, REDUCTION };

/* Tuning constant: the planners of a large job take and give back the same memory many times. */
enum { POOL_BYTES = 64 << 20 };

#define MICROSECOND 1e-6
#define GIGABYTE 1e9
#define GIGABIT (GIGABYTE / 8)

struct arguments {
    struct sparse_query query;
    struct sparse_cluster cluster;
};

/* A NAN is for --network to fill. */
static const struct sparse_cluster default_cluster = {{NAN, NAN, NAN, NAN, .eager = 64 << 10},
                                                      .shm_latency = 0.15 * MICROSECOND,
                                                      .shm_bandwidth = 10 * GIGABYTE,
                                                      .reduction_speed = 6 * GIGABYTE};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "The cluster; the first four default to the figures of --network:", 1},
    {"latency", LATENCY, "US", 0, "of the network, in microseconds", 0},
    {"bandwidth", BANDWIDTH, "GBIT/S", 0, "of each node's port, each way", 0},
    {"connection", CONNECTION, "GBIT/S", 0, "the most that one connection carries", 0},
    {"overhead", OVERHEAD, "US", 0, "work at each end of a network message", 0},
    {"eager-limit", EAGER, "SIZE", 0, "larger messages cost a round trip (default: 64k)", 0},
    {"shm-latency", SHM_LATENCY, "US", 0, "of shared memory (default: 0.15)", 0},
    {"shm-bandwidth", SHM_BANDWIDTH, "GB/S", 0, "of one rank's copies (default: 10)", 0},
    {"reduction-speed", REDUCTION, "GB/S", 0, "of one rank's reductions (default: 6)", 0},
    {0},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct sparse_cluster *cluster = &arguments->cluster;
    struct sparse_network *network = &cluster->network;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->query;
    else if (key == LATENCY)
        network->latency = MICROSECOND * sparse_tool_real(value, "--latency", 0, state);
    else if (key == OVERHEAD)
        network->overhead = MICROSECOND * sparse_tool_real(value, "--overhead", 0, state);
    else if (key == SHM_LATENCY)
        cluster->shm_latency = MICROSECOND * sparse_tool_real(value, "--shm-latency", 0, state);
    else if (key == BANDWIDTH)
        network->bandwidth = GIGABIT * sparse_tool_real(value, "--bandwidth", 1e-6, state);
    else if (key == CONNECTION)
        network->connection = GIGABIT * sparse_tool_real(value, "--connection", 1e-6, state);
    else if (key == SHM_BANDWIDTH)
        cluster->shm_bandwidth = GIGABYTE * sparse_tool_real(value, "--shm-bandwidth", 1e-6, state);
    else if (key == REDUCTION)
        cluster->reduction_speed =
            GIGABYTE * sparse_tool_real(value, "--reduction-speed", 1e-6, state);
    else if (key == EAGER)
        network->eager =
            sparse_tool_amount(value, "--eager-limit takes a size such as 64k", UINT64_MAX, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .children = sparse_query_parsers,
    .doc = "Play the plans of a call on a model of the cluster.\v"
           "Rounds, messages, links and connections are those between nodes. BYTES is the size "
           "that rules see; where they see 0, it is one block. The lines `played` and "
           "`extrapolated` say what was left out of a large call.",
};

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

/* Without --network, the planner is told the cluster's figures, as far as the parameter could. */
static void settle_network(struct sparse_query *query, struct sparse_network *real)
{
    const struct sparse_network *told = &query->network;
    real->connection = given_or(real->connection,
                                query->network_given ? told->connection
                                                     : given_or(real->bandwidth, told->connection));
    real->latency = given_or(real->latency, told->latency);
    real->overhead = given_or(real->overhead, told->overhead);
    real->bandwidth = given_or(real->bandwidth, told->bandwidth);
    real->connection = fmin(real->connection, real->bandwidth);
    if (!query->network_given)
        sparse_query_set_network(
            query, &(struct sparse_network){
                       .latency = within(real->latency, 1e-9, 1),
                       .overhead = within(real->overhead, 1e-9, 1),
                       .bandwidth = within(real->bandwidth, 1e-3 * GIGABIT, 1e5 * GIGABIT),
                       .connection = within(real->connection, 1e-3 * GIGABIT, 1e5 * GIGABIT)});
}

static void print_count(const char *key, double count)
{
    if (isnan(count))
        printf("%s: unknown\n", key);
    else
        printf("%s: %.0f\n", key, count);
}

static void print_estimate(const struct sparse_estimate *estimate)
{
    const struct sparse_outlay *outlay = &estimate->outlay;
    print_count("rounds", outlay->rounds);
    print_count("messages", outlay->messages);
    print_count("busiest_link_bytes", outlay->busiest_link);
    print_count("connections", outlay->connections);
    printf("estimated_time_us: %.2f\n", outlay->seconds / MICROSECOND);
    printf("played: %s\n", estimate->by_symmetry ? "one node, which stands for all" : "every rank");
    if (estimate->sample)
        printf("extrapolated: from %zu and %zu of %zu segments\n", estimate->sample / 2,
               estimate->sample, estimate->segments);
    else
        puts("extrapolated: no");
}

int sparse_command_simulate(int argc, char **argv)
{
    struct arguments arguments = {.cluster = default_cluster};
    struct sparse_query *query = &arguments.query;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (sparse_has_trait(query->situation.collective, SPARSE_NEIGHBORS))
        errx(EXIT_FAILURE, "neighbour collectives cannot be simulated; see ompi-sparse explain");
    if (sparse_query_trivial(query))
        errx(EXIT_FAILURE, "nothing to simulate: %s", sparse_query_trivial(query));
    struct sparse_decision decision =
        sparse_query_decide(query, sparse_node_size(&query->layout, 0));
    if (decision.outcome != SPARSE_PLANNED || decision.delegates)
        errx(EXIT_FAILURE, "the rules give this call to another component, which has no plans to "
                           "play; see ompi-sparse explain");
    settle_network(query, &arguments.cluster.network);
    sparse_pool_limit(POOL_BYTES);
    struct sparse_estimate estimate = sparse_estimate(query, &arguments.cluster);
    printf("call: ");
    sparse_decision_print(&decision, &query->situation, stdout);
    if (query->layout.nodes > 1 || sparse_decision_is_flat(&decision)) {
        printf("\nsettled: ");
        sparse_query_print_settled(query);
    }
    putchar('\n');
    print_estimate(&estimate);
    sparse_query_free(query);
    return EXIT_SUCCESS;
}
