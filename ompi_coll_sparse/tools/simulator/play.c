#include "tools/simulator/play.h"

#include "tools/simulator/plans.h"
#include "tools/simulator/process.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

/* Tuning constants. */
enum { FEWEST_RANKS_TO_SHARE = 512, MOST_PLANNING_SECONDS = 30, PATIENT_SECONDS = 2 };

static void count_connections(const struct sparse_simulation *simulation,
                              struct sparse_outlay *outlay)
{
    const struct sparse_matching *matching = &simulation->matching;
    for (const struct sparse_pair *pair = matching->pairs; pair < matching->pairs + matching->room;
         pair++) {
        if (!pair->connection)
            continue;
        outlay->connections +=
            pair->from < pair->to || !sparse_pair_find(matching, pair->to, pair->from);
        outlay->busiest_link = fmax(outlay->busiest_link, pair->connection->bytes);
    }
    outlay->bottleneck = outlay->busiest_link / simulation->cluster->network.connection;
}

/* False if a rank has not ended, or a message was not received. */
static bool add_up(const struct sparse_simulation *simulation, int count,
                   struct sparse_outlay *outlay)
{
    *outlay = (struct sparse_outlay){.messages = simulation->messages};
    count_connections(simulation, outlay);
    for (const struct sparse_process *process = simulation->processes;
         process < simulation->processes + count; process++) {
        const struct sparse_port *ports = simulation->ports[process->node];
        if (process->step)
            return false;
        outlay->seconds = fmax(outlay->seconds, process->clock);
        outlay->rounds = fmax(outlay->rounds, process->hops);
        outlay->bottleneck =
            fmax(fmax(outlay->bottleneck, process->busy), fmax(ports[0].busy, ports[1].busy));
    }
    for (size_t i = 0; i < simulation->matching.room; i++)
        if (simulation->matching.pairs[i].unmatched.oldest)
            return false;
    return true;
}

/* Plays the ranks that `plans` are for: those of the symmetry's node, or else all. */
static bool play(const struct sparse_layout *layout, const struct sparse_cluster *cluster,
                 struct sparse_plan **plans, struct sparse_symmetry *symmetry,
                 struct sparse_outlay *outlay)
{
    int first = symmetry ? sparse_node_start(layout, symmetry->node) : 0;
    int count = symmetry ? layout->largest_node : layout->ranks;
    struct sparse_simulation simulation = {
        layout,
        cluster,
        symmetry,
        sparse_tool_zeroed(count, sizeof *simulation.processes),
        sparse_tool_zeroed(layout->nodes, sizeof *simulation.ports),
        .steps_left = SPARSE_MOST_STEPS};
    for (int i = 0; i < count; i++) {
        int node = sparse_layout_node_at(layout, first + i);
        simulation.processes[i] = (struct sparse_process){
            plans[i], .rank = sparse_layout_rank(layout, first + i), .node = node,
            .member = first + i - sparse_node_start(layout, node)};
    }
    sparse_simulation_run(&simulation, count);
    bool complete = add_up(&simulation, count, outlay);
    for (int i = 0; i < count; i++)
        sparse_process_free(&simulation.processes[i]);
    sparse_matching_free(&simulation.matching);
    free(simulation.events.heap);
    free(simulation.ports);
    free(simulation.processes);
    return complete;
}

/* Some planners look at every node or rank, which their steps do not show. */
static void refuse_slow_planning(clock_t start, int planned, int nodes)
{
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    if (seconds > PATIENT_SECONDS && seconds * nodes / planned > MOST_PLANNING_SECONDS)
        errx(EXIT_FAILURE, "no sound estimate: every rank must be played, and planning them all "
                           "would take too long");
}

static bool plan_and_play(const struct sparse_query *query, const struct sparse_cluster *cluster,
                          struct sparse_plans plans, struct sparse_outlay *outlay)
{
    const struct sparse_layout *layout = &query->layout;
    struct sparse_plan **of_ranks = sparse_tool_zeroed(layout->ranks, sizeof(void *));
    clock_t start = clock();
    for (int node = 0; node < layout->nodes; node++) {
        sparse_plans_of_node(&plans, node, of_ranks + sparse_node_start(layout, node));
        refuse_slow_planning(start, node + 1, layout->nodes);
    }
    bool complete = play(layout, cluster, of_ranks, NULL, outlay);
    sparse_plans_free(&plans);
    free(of_ranks);
    return complete;
}

struct sparse_outlay sparse_play_all(const struct sparse_query *query,
                                     const struct sparse_cluster *cluster, size_t most_segments)
{
    struct sparse_outlay outlay;
    /* A plan that was shared wrongly leaves some message unmatched. */
    for (int shares = query->layout.ranks >= FEWEST_RANKS_TO_SHARE; shares >= 0; shares--)
        if (plan_and_play(query, cluster, sparse_plans_new(query, most_segments, shares), &outlay))
            return outlay;
    errx(EXIT_FAILURE, "the plans' sends and receives do not match");
}

bool sparse_play_node(const struct sparse_query *query, const struct sparse_cluster *cluster,
                      size_t most_segments, int node, struct sparse_outlay *outlay)
{
    const struct sparse_layout *layout = &query->layout;
    struct sparse_plans plans = sparse_plans_new(query, most_segments, false);
    struct sparse_plan **of_ranks = sparse_tool_zeroed(layout->largest_node, sizeof(void *));
    sparse_plans_of_node(&plans, node, of_ranks);
    bool complete = false;
    for (int kind = SPARSE_SHIFT; kind <= SPARSE_SWAP && !complete; kind++) {
        struct sparse_symmetry symmetry = {kind, .node = node};
        complete = sparse_symmetry_find(&symmetry, query, of_ranks) &&
                   play(layout, cluster, of_ranks, &symmetry, outlay);
        free(symmetry.streams);
    }
    sparse_plans_free(&plans);
    free(of_ranks);
    if (complete) {
        outlay->messages *= layout->nodes;
        outlay->connections *= layout->nodes / 2.0;
    }
    return complete;
}
