/* Chooses how much of a call to play: which nodes, and how many segments. Each shortcut is checked,
 * and a call that needs one that fails its check is refused. */
#include "tools/simulator/plans.h"
#include "tools/simulator/play.h"
#include "tools/simulator/wire.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

/* Tuning constants. A sample's first half has every bank in use. */
enum { WANTED_STEPS = 3000000, PLAN_AS_STEPS = 16, PROBES = 3 };
enum { SAMPLE = 2 * SPARSE_BANKS, SHORT_SAMPLE = 6 };
static const double TOLERANCE = 0.1;

/* Where planners read what they receive, every rank holds a header for every block that it sees. */
enum { MOST_RANKS_WITH_HEADERS = 4096, MOST_PAIRS_WITH_HEADERS = 2048 * 2048, MOST_GIB = 16 };

/* The quick ways first, and among those the more exact. `sample` is 0 for the whole call. */
static const struct way {
    bool by_symmetry;
    int sample, most_steps;
} ways[] = {
    {false, 0, WANTED_STEPS},
    {true, 0, WANTED_STEPS},
    {true, SAMPLE, SPARSE_MOST_STEPS},
    {true, 0, SPARSE_MOST_STEPS},
    {true, SHORT_SAMPLE, SPARSE_MOST_STEPS},
    {false, SAMPLE, SPARSE_MOST_STEPS / 2},
    {false, 0, SPARSE_MOST_STEPS / 2},
    {false, SHORT_SAMPLE, SPARSE_MOST_STEPS},
    {false, SAMPLE, SPARSE_MOST_STEPS},
    {false, 0, SPARSE_MOST_STEPS},
};

struct task {
    const struct sparse_query *query;
    const struct sparse_cluster *cluster;
    size_t segments;
    double node_steps; /* in a short sample, as a mean over the probes */
    double root_steps;
};

/* The first and the last node are special in most algorithms that have such nodes. The golden ratio
 * avoids the powers of the radix. */
static int probe(const struct sparse_layout *layout, int number)
{
    return number == 0 ? 0 : number == 1 ? layout->nodes - 1 : (int)(0.618034 * layout->nodes);
}

/* A packet takes about as long to play as a step. */
static double steps_of(const struct sparse_plan *plan)
{
    double steps = 0;
    for (struct sparse_walk walk = sparse_walk(plan); sparse_walk_back(&walk);) {
        bool sends = walk.step->kind == SPARSE_SEND;
        steps += (double)(walk.times * (1 + (sends ? sparse_packet_count(walk.step->bytes) : 0)));
    }
    return steps;
}

static double steps_of_node(struct task *task, int node, size_t most_segments)
{
    struct sparse_plans plans = sparse_plans_new(task->query, most_segments, false);
    int size = sparse_node_size(&task->query->layout, node);
    struct sparse_plan **of_ranks = sparse_tool_zeroed(size, sizeof(void *));
    sparse_plans_of_node(&plans, node, of_ranks);
    double steps = 0;
    for (int member = 0; member < size; member++) {
        steps += steps_of(of_ranks[member]);
        task->segments = sparse_max(task->segments, of_ranks[member]->segments);
    }
    sparse_plans_free(&plans);
    free(of_ranks);
    return steps;
}

static void survey(struct task *task)
{
    const struct sparse_layout *layout = &task->query->layout;
    int home = sparse_node_of_rank(layout, task->query->root);
    task->root_steps = steps_of_node(task, home, SHORT_SAMPLE);
    for (int number = 1; number < PROBES; number++) {
        int node = probe(layout, number);
        node = node == home ? sparse_around(node, -1, layout->nodes) : node;
        task->node_steps += steps_of_node(task, node, SHORT_SAMPLE) / (PROBES - 1);
    }
}

/* `sample` is 0 for the whole call. */
static double steps_to_play(const struct task *task, bool by_symmetry, size_t sample)
{
    const struct sparse_layout *layout = &task->query->layout;
    double steps = task->root_steps + task->node_steps * (by_symmetry ? PROBES : layout->nodes);
    double surveyed = (double)sparse_max(sparse_min(task->segments, SHORT_SAMPLE), 1);
    return steps / surveyed * (double)(sample ? sample : sparse_max(task->segments, 1)) +
           (by_symmetry ? 0 : (double)PLAN_AS_STEPS * layout->ranks);
}

static bool is_near(double a, double b)
{
    return fabs(a - b) <= TOLERANCE * fmax(a, b);
}

/* Whether a longer sample has the steps that the straight line gives. It has not if the call runs
 * pipelines of different lengths, or its blocks end in different segments. */
static bool grows_evenly(struct task *task, size_t sample)
{
    size_t longer = sparse_min(task->segments, 4 * sample);
    int node = probe(&task->query->layout, PROBES - 1);
    double half = steps_of_node(task, node, sample / 2), full = steps_of_node(task, node, sample);
    return is_near(full + 2 * (full - half) * (double)(longer - sample) / (double)sample,
                   steps_of_node(task, node, longer));
}

static bool may_be_symmetric(const struct sparse_query *query)
{
    struct sparse_decision decision = sparse_query_decide(query, query->layout.largest_node);
    enum sparse_collective collective = query->situation.collective;
    return query->layout.size_count == 1 && query->layout.nodes > PROBES &&
           !sparse_decision_is_flat(&decision) && !sparse_has_trait(collective, SPARSE_ROOTED) &&
           collective != SPARSE_SCAN && collective != SPARSE_EXSCAN;
}

/* False unless each of the probes can stand for all nodes, and they send equally much. Their times
 * differ with the ranks that carry their links, and the slowest holds up the others. */
static bool play_probes(const struct task *task, size_t sample, struct sparse_outlay *outlay)
{
    struct sparse_outlay first = {0}, each;
    *outlay = first;
    for (int number = 0; number < PROBES; number++) {
        if (!sparse_play_node(task->query, task->cluster, sample,
                              probe(&task->query->layout, number), &each))
            return false;
        first = number ? first : each;
        if (!is_near(each.messages, first.messages))
            return false;
        outlay->rounds = fmax(outlay->rounds, each.rounds);
        outlay->seconds = fmax(outlay->seconds, each.seconds);
        outlay->busiest_link = fmax(outlay->busiest_link, each.busiest_link);
        outlay->bottleneck = fmax(outlay->bottleneck, each.bottleneck);
    }
    /* The last probe is the most like the other nodes. */
    outlay->messages = each.messages;
    outlay->connections = each.connections;
    return true;
}

static bool play(const struct task *task, bool by_symmetry, size_t sample,
                 struct sparse_outlay *outlay)
{
    if (by_symmetry)
        return play_probes(task, sample, outlay);
    *outlay = sparse_play_all(task->query, task->cluster, sample);
    return true;
}

static void extrapolate(const struct task *task, struct sparse_estimate *estimate,
                        struct sparse_outlay half)
{
    struct sparse_outlay *outlay = &estimate->outlay;
    double distance = 2 * (double)(task->segments - estimate->sample) / (double)estimate->sample;
    /* While a pipeline fills, its end may grow more slowly than its bottleneck's work. */
    outlay->seconds +=
        distance * fmax(outlay->seconds - half.seconds, outlay->bottleneck - half.bottleneck);
    outlay->rounds += distance * fmax(outlay->rounds - half.rounds, 0);
    outlay->messages += distance * (outlay->messages - half.messages);
    outlay->busiest_link += distance * (outlay->busiest_link - half.busiest_link);
    /* An alltoall's later segments take other links. */
    if (task->query->situation.collective == SPARSE_ALLTOALL ||
        outlay->connections != half.connections)
        outlay->busiest_link = outlay->connections = NAN;
}

/* A short sample does not show segments that wait for the answers to earlier ones. A rooted call
 * has none; and if the sample's own pace is hardly slower than the line's, they cannot matter. */
static bool is_enough(const struct task *task, const struct sparse_estimate *estimate,
                      double sample_seconds)
{
    return estimate->sample >= SAMPLE ||
           sparse_has_trait(task->query->situation.collective, SPARSE_ROOTED) ||
           is_near(estimate->outlay.seconds,
                   sample_seconds / (double)estimate->sample * (double)task->segments);
}

/* False if this way gives no sound estimate, or takes too many steps. */
static bool attempt(struct task *task, const struct way *way, struct sparse_estimate *estimate)
{
    bool by_symmetry = way->by_symmetry;
    size_t sample = way->sample;
    struct sparse_outlay half;
    *estimate = (struct sparse_estimate){
        .by_symmetry = by_symmetry, .sample = sample, .segments = task->segments};
    if ((by_symmetry && !may_be_symmetric(task->query)) || task->segments < 2 * sample ||
        steps_to_play(task, by_symmetry, sample) > way->most_steps)
        return false;
    if (!sample)
        return play(task, by_symmetry, 0, &estimate->outlay);
    if (!grows_evenly(task, sample) || !play(task, by_symmetry, sample / 2, &half) ||
        !play(task, by_symmetry, sample, &estimate->outlay))
        return false;
    double sample_seconds = estimate->outlay.seconds;
    extrapolate(task, estimate, half);
    return is_enough(task, estimate, sample_seconds);
}

static void refuse_many_headers(const struct sparse_query *query)
{
    enum sparse_collective collective = query->situation.collective;
    double ranks = query->layout.ranks;
    double blocks = sparse_has_trait(collective, SPARSE_ROOTED) ? ranks : ranks * ranks;
    if (ranks > MOST_RANKS_WITH_HEADERS || blocks > MOST_PAIRS_WITH_HEADERS ||
        blocks * (double)query->bytes > ldexp(MOST_GIB, 30))
        errx(EXIT_FAILURE,
             "%s is planned from the lengths that arrive, so all of it must be played: the limits "
             "are %d ranks, %d blocks, and %d GiB in all blocks",
             sparse_collectives[collective].name, MOST_RANKS_WITH_HEADERS, MOST_PAIRS_WITH_HEADERS,
             MOST_GIB);
}

struct sparse_estimate sparse_estimate(const struct sparse_query *query,
                                       const struct sparse_cluster *cluster)
{
    struct task task = {query, .cluster = cluster};
    struct sparse_estimate estimate;
    if (sparse_query_reads_headers(query)) {
        refuse_many_headers(query);
        return (struct sparse_estimate){.outlay = sparse_play_all(query, cluster, 0)};
    }
    survey(&task);
    for (const struct way *way = ways; way < ways + sizeof ways / sizeof *ways; way++)
        if (attempt(&task, way, &estimate))
            return estimate;
    errx(EXIT_FAILURE,
         "no sound estimate: the plans have about %.0f million steps, and no part that could be "
         "played stands for the rest",
         steps_to_play(&task, false, 0) / 1e6);
}
