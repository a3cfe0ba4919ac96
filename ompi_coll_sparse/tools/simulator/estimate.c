/* Chooses how much of a call to play: which ranks, and at what size. */
#include "tools/simulator/simulator.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

/* Tuning constants, which keep a simulation within seconds and a gigabyte or so. */
enum {
    WANTED_STEPS = 6000000,
    MOST_STEPS = 5 * WANTED_STEPS,
    MOST_STEPS_HELD = 10000000,
    PLAN_AS_STEPS = 128, /* what a plan weighs beside its steps */
    PROBES = 8,
    PROBE_STEPS = 20000,
    FEWEST_ROUNDS = 4, /* with fewer, the cost is not yet a straight line in the size */
};
/* Where planners read what they receive, all ranks are played and the bytes really move. */
enum { MOST_RELAYING_RANKS = 4096, MOST_RELAYED_MIB = 128, LABEL_BYTES = 64 };

struct weight {
    double steps, held; /* in all, and in memory at once */
    double rounds, sends, receives;
};

/* From a plan's first batches. */
static struct weight weigh(const struct sparse_query *query, int position)
{
    struct sparse_plan plan = {0};
    struct weight weight = {0};
    sparse_query_plan(query, sparse_layout_rank(&query->layout, position), &plan);
    size_t turns = 1, turn_start = 0;
    for (size_t i = plan.step_count; i-- > 0;) {
        const struct sparse_step *step = &plan.steps[i];
        turns = i < turn_start ? 1 : turns;
        if (step->kind == SPARSE_REPEAT) {
            turns = step->count + (size_t)1;
            turn_start = i - step->first;
        }
        if (step->flags & SPARSE_ACROSS_NODES)
            *(step->kind == SPARSE_SEND ? &weight.sends : &weight.receives) += turns;
        weight.steps += turns;
    }
    weight.held = plan.step_count + PLAN_AS_STEPS;
    weight.steps += PLAN_AS_STEPS;
    weight.rounds = plan.segments;
    sparse_plan_free(&plan);
    return weight;
}

struct survey {
    struct weight leader, member; /* means over a few nodes */
    double root_steps;
    bool uniform; /* every leader sends and receives about as many messages as every other */
};

/* Rows that pass the end of a buffer cost some leaders a few more messages. */
static bool is_like(struct weight leader, double messages)
{
    return fmax(fabs(leader.sends - messages), fabs(leader.receives - messages)) < 0.4 * messages;
}

static void add_to_mean(struct weight *mean, struct weight weight)
{
    mean->steps += weight.steps / PROBES;
    mean->held += weight.held / PROBES;
    mean->rounds = fmax(mean->rounds, weight.rounds);
}

static struct survey survey(const struct sparse_query *query)
{
    const struct sparse_layout *layout = &query->layout;
    struct weight root = weigh(query, sparse_layout_position(layout, query->root));
    struct survey survey = {.root_steps = root.steps,
                            .uniform = layout->size_count == 1 && is_like(root, root.sends)};
    for (int i = 1; i <= PROBES; i++) {
        /* Steps of the golden ratio avoid the powers of two, where trees have their hubs. */
        int node = (int)(fmod(i * 0.6180339887, 1) * layout->nodes);
        struct weight leader = weigh(query, sparse_node_start(layout, node));
        add_to_mean(&survey.leader, leader);
        add_to_mean(&survey.member, weigh(query, sparse_node_start(layout, node + 1) - 1));
        survey.uniform = survey.uniform && is_like(leader, root.sends);
    }
    return survey;
}

static struct weight total(const struct sparse_layout *layout, const struct survey *survey,
                           enum sparse_scope scope)
{
    double leaders = scope == SPARSE_ONE_NODE ? 1 : layout->nodes;
    double whole_nodes = scope == SPARSE_ONE_NODE ? 1 : layout->size_count + 1;
    double members = layout->ranks - layout->nodes;
    if (scope != SPARSE_EVERY_RANK)
        members = fmin(members, whole_nodes * (layout->largest_node - 1));
    return (struct weight){.steps = survey->root_steps + leaders * survey->leader.steps +
                                    members * survey->member.steps,
                           .held = leaders * survey->leader.held + members * survey->member.held};
}

static enum sparse_scope choose_scope(const struct sparse_query *query, const struct survey *survey)
{
    const struct sparse_layout *layout = &query->layout;
    struct sparse_decision decision = sparse_query_decide(query, sparse_node_size(layout, 0));
    if (sparse_decision_is_flat(&decision) || layout->nodes <= 2 ||
        total(layout, survey, SPARSE_EVERY_RANK).steps <= WANTED_STEPS)
        return SPARSE_EVERY_RANK;
    if (survey->uniform && total(layout, survey, SPARSE_LEADERS).steps > WANTED_STEPS)
        return SPARSE_ONE_NODE;
    return layout->largest_node > 1 ? SPARSE_LEADERS : SPARSE_EVERY_RANK;
}

static size_t half(const struct sparse_query *query, size_t bytes)
{
    size_t grain = query->unit;
    if (query->situation.collective == SPARSE_REDUCE_SCATTER_BLOCK)
        grain *= query->layout.ranks;
    return bytes / 2 / grain * grain;
}

static void refuse_large_relays(const struct sparse_query *query)
{
    enum sparse_collective collective = query->situation.collective;
    double ranks = query->layout.ranks;
    double blocks = sparse_has_trait(collective, SPARSE_ROOTED) ? ranks : ranks * ranks;
    if (ranks > MOST_RELAYING_RANKS ||
        blocks * (query->bytes + LABEL_BYTES) > (MOST_RELAYED_MIB << 20))
        errx(EXIT_FAILURE,
             "%s is planned from the data that arrives, so all of it must really move: the limits "
             "are %d ranks, and %d MiB in all blocks, with %d bytes added to each",
             sparse_collectives[collective].name, MOST_RELAYING_RANKS, MOST_RELAYED_MIB,
             LABEL_BYTES);
}

/* The size at which the plans are short enough to play, or as short as they may get. */
static size_t playable_size(struct sparse_query *query, struct survey seen, enum sparse_scope scope)
{
    struct weight weight = total(&query->layout, &seen, scope);
    while (weight.steps > WANTED_STEPS && seen.leader.rounds >= 4 * FEWEST_ROUNDS &&
           half(query, half(query, query->bytes))) {
        sparse_query_resize(query, half(query, query->bytes));
        seen = survey(query);
        weight = total(&query->layout, &seen, scope);
    }
    if (weight.steps > MOST_STEPS || weight.held > MOST_STEPS_HELD)
        errx(EXIT_FAILURE, "the plans have too many steps to play: about %.0f million",
             weight.steps / 1e6);
    return query->bytes;
}

static double beyond(double small, double large, double distance)
{
    return large + fmax(large - small, 0) * distance;
}

struct sparse_estimate sparse_estimate(struct sparse_query *query, const struct sparse_model *model)
{
    struct sparse_estimate estimate = {.scope = SPARSE_EVERY_RANK};
    size_t wanted = query->bytes, played = wanted;
    if (sparse_query_reads_headers(query)) {
        refuse_large_relays(query);
    } else {
        struct survey seen = survey(query);
        estimate.scope = choose_scope(query, &seen);
        played = playable_size(query, seen, estimate.scope);
    }
    struct sparse_cost large = estimate.cost =
        sparse_play(query, model, estimate.scope, 2.0 * MOST_STEPS);
    if (played == wanted)
        return estimate;

    estimate.played_bytes[0] = half(query, played);
    estimate.played_bytes[1] = played;
    sparse_query_resize(query, estimate.played_bytes[0]);
    struct sparse_cost small = sparse_play(query, model, estimate.scope, 2.0 * MOST_STEPS);
    double distance = (double)(wanted - played) / (double)(played - query->bytes);
    sparse_query_resize(query, wanted);
    estimate.cost.rounds = beyond(small.rounds, large.rounds, distance);
    estimate.cost.messages = beyond(small.messages, large.messages, distance);
    estimate.cost.busiest_link = beyond(small.busiest_link, large.busiest_link, distance);
    estimate.cost.seconds = beyond(small.seconds, large.seconds, distance);
    return estimate;
}
