#include "scenario.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

int draw(int limit)
{
    static uint64_t calls;
    return (int)((mix(++calls) >> 24) % limit);
}

static uint64_t add(uint64_t left, uint64_t right)
{
    return left + right;
}

/* The halves are a and b of x -> ax + b, with a made odd so that nothing is forgotten. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    uint32_t a = left >> 32 | 1, b = left, c = right >> 32 | 1, d = right;
    return (uint64_t)(a * c) << 32 | (a * d + b);
}

static uint64_t fingerprint(uint64_t left, uint64_t right)
{
    return mix(mix(left) + right);
}

static uint64_t (*const operations[])(uint64_t, uint64_t) = {add, compose, fingerprint};

void reject(const struct scenario *s, const char *why)
{
    printf(
        "%s: %s root=%d unit=%zu elements=%zu scratch=%zu op=%d in_place=%d reproducible=%d shm=%d "
        "overlay=%s max_peers=%d uncut=%d seed=%" PRIu64 "\nrules: %s\nnodes:",
        why, sparse_collectives[s->collective].name, s->root, s->unit, s->elements, s->max_scratch,
        s->operation, s->in_place, s->reproducible, s->shared_memory,
        sparse_overlay_names[s->overlay], s->max_peers, s->uncut, s->seed, s->rules);
    for (int rank = 0; rank < s->layout->ranks; rank++)
        printf(" %d", sparse_layout_node_at(s->layout, sparse_layout_position(s->layout, rank)));
    puts("");
    exit(EXIT_FAILURE);
}

static bool is(const struct scenario *s, enum sparse_collective one, enum sparse_collective other)
{
    return s->collective == one || s->collective == other;
}

/* What decides a block's size and contents: its source, its target, or both. -1 stands for any. */
struct pair {
    int source, target;
};

static size_t bytes_of(const struct scenario *s, struct pair pair)
{
    if (!sparse_has_trait(s->collective, SPARSE_VARIES))
        return s->collective == SPARSE_BARRIER ? 0 : s->elements * s->unit;
    if (s->collective == SPARSE_REDUCE_SCATTER)
        pair.source = -1;
    if (s->in_place && pair.source > pair.target && pair.target >= 0 &&
        !sparse_has_trait(s->collective, SPARSE_ROOTED))
        pair = (struct pair){pair.target, pair.source};
    int changed = (int)(s->seed % s->layout->ranks);
    bool anew = s->repetition > 2 && (pair.source == changed || pair.target == changed) &&
                (pair.source + pair.target) % 2;
    uint64_t random = mix(s->seed + anew + pair.source * UINT64_C(100003) + pair.target) >> 16;
    /* The engine returns early if all blocks of a known size are empty. */
    if (pair.source + pair.target == -1)
        return s->elements * s->unit;
    return (int)(random % 100) < s->percent_empty ? 0 : (random / 100 % s->elements + 1) * s->unit;
}

static uint64_t word_of(const struct scenario *s, struct pair pair, size_t index)
{
    return mix(mix(s->seed + pair.source * UINT64_C(100003) + pair.target) + index) + s->repetition;
}

/* The fixed tree over the ranks from `first` up to `end`. */
static uint64_t tree_of(const struct scenario *s, int first, int end, int target, size_t index)
{
    uint64_t stack[32] = {0};
    int depth = 0;
    for (int rank = first; rank < end; rank++) {
        stack[depth++] = word_of(s, (struct pair){rank, target}, index);
        for (int count = rank - first + 1; depth > 1 && (count % 2 == 0 || rank == end - 1);
             count /= 2, depth--)
            stack[depth - 2] = operations[s->operation](stack[depth - 2], stack[depth - 1]);
    }
    return stack[0];
}

static void fill(const struct scenario *s, struct pair pair, char *block, size_t bytes,
                 bool reduced)
{
    int end = s->collective == SPARSE_SCAN     ? pair.source + 1
              : s->collective == SPARSE_EXSCAN ? pair.source
                                               : s->layout->ranks;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = reduced ? tree_of(s, 0, end, pair.target, at) : word_of(s, pair, at);
        memcpy(block + at, &word, sparse_min(sizeof word, bytes - at));
    }
}

/* The block that `rank` has in a space for the rank `other`; or its only one, if `other` is -1. */
static struct pair pair_in(const struct scenario *s, enum sparse_space space, int rank, int other)
{
    if (s->collective == SPARSE_BCAST)
        return (struct pair){s->root, -1};
    if (is(s, SPARSE_ALLGATHER, SPARSE_ALLGATHERV))
        return (struct pair){other < 0 ? rank : other, -1};
    if (other >= 0)
        return space == SPARSE_INPUT ? (struct pair){rank, other} : (struct pair){other, rank};
    if (is(s, SPARSE_GATHER, SPARSE_GATHERV))
        return (struct pair){rank, s->root};
    if (is(s, SPARSE_SCATTER, SPARSE_SCATTERV))
        return (struct pair){s->root, rank};
    return (struct pair){rank,
                         is(s, SPARSE_REDUCE_SCATTER, SPARSE_REDUCE_SCATTER_BLOCK) ? rank : -1};
}

/* What a space holds before the call (the input) or should hold after it (the output). */
static char *image(const struct scenario *s, const struct sparse_layout *layout,
                   enum sparse_space space, int rank, size_t *starts, size_t *bytes)
{
    bool divided = sparse_has_blocks(s->collective, space, rank == s->root, false);
    int count = divided ? layout->ranks : 1;
    starts[0] = 0;
    for (int i = 0; i < count; i++)
        starts[i + 1] =
            starts[i] +
            bytes_of(s, pair_in(s, space, rank, divided ? sparse_layout_rank(layout, i) : -1));
    char *memory = malloc((*bytes = starts[count]) + 1);
    for (int i = 0; i < count; i++)
        fill(s, pair_in(s, space, rank, divided ? sparse_layout_rank(layout, i) : -1),
             memory + starts[i], starts[i + 1] - starts[i],
             space == SPARSE_OUTPUT && sparse_has_trait(s->collective, SPARSE_REDUCES));
    return memory;
}

static bool has_output(const struct scenario *s, int rank)
{
    if (is(s, SPARSE_SCATTER, SPARSE_SCATTERV))
        return !(s->in_place && rank == s->root);
    return rank == s->root || s->collective == SPARSE_BCAST ||
           !sparse_has_trait(s->collective, SPARSE_ROOTED);
}

/* Fills the actor's buffers, and returns the output that it should end with. */
static char *dress(const struct scenario *s, struct actor *actor, struct sparse_problem *problem,
                   size_t *starts[2])
{
    int rank = sparse_layout_rank(problem->layout, problem->position);
    bool is_root = rank == s->root, scatters = is(s, SPARSE_SCATTER, SPARSE_SCATTERV);
    size_t input_bytes, output_bytes;
    char *input = image(s, problem->layout, SPARSE_INPUT, rank, starts[0], &input_bytes);
    char *expected = image(s, problem->layout, SPARSE_OUTPUT, rank, starts[1], &output_bytes);
    char *output = memset(malloc(output_bytes + 1), 0x5a, output_bytes);
    problem->in_place = s->in_place && !is(s, SPARSE_BCAST, SPARSE_BARRIER) &&
                        (is_root || !sparse_has_trait(s->collective, SPARSE_ROOTED));
    bool divided[2] = {sparse_has_blocks(s->collective, SPARSE_INPUT, is_root, problem->in_place),
                       sparse_has_blocks(s->collective, SPARSE_OUTPUT, is_root, problem->in_place)};
    bool varies = sparse_has_trait(s->collective, SPARSE_VARIES);
    problem->input_starts = varies && divided[0] ? starts[0] : NULL;
    problem->output_starts = varies && divided[1] ? starts[1] : NULL;
    problem->bytes = bytes_of(s, pair_in(s, scatters, rank, -1));
    bool moved = problem->in_place ? !divided[0] : s->collective == SPARSE_BCAST && is_root;
    if (moved)
        memcpy(output + (input_bytes < output_bytes ? starts[1][problem->position] : 0), input,
               input_bytes);
    bool has_input = !moved && s->collective != SPARSE_BCAST && (is_root || !scatters);
    *actor = (struct actor){
        .plan = actor->plan,
        .memory = {input, output},
        .bytes = {has_input ? input_bytes : 0, has_output(s, rank) ? output_bytes : 0}};
    return expected;
}

static void note_skip(void *applied, const struct sparse_rule *rule, const char *why, bool quiet)
{
    (void)why, (void)quiet;
    *(bool *)applied = *(bool *)applied && rule->built_in;
}

static void check(const struct scenario *s, const struct cast *cast, char *const *expected,
                  struct outcome *outcome)
{
    bool exact = s->operation != FINGERPRINT || !sparse_has_trait(s->collective, SPARSE_REDUCES) ||
                 (s->reproducible && !is(s, SPARSE_SCAN, SPARSE_EXSCAN));
    for (int rank = 0; rank < s->layout->ranks; rank++) {
        int position = sparse_layout_position(cast->layout, rank), heard = 0, peers = 0;
        const struct actor *actor = &cast->actors[position];
        const char *output = actor->memory[SPARSE_OUTPUT];
        size_t bytes =
            s->collective == SPARSE_EXSCAN && rank == 0 ? 0 : actor->bytes[SPARSE_OUTPUT];
        for (size_t i = 0; exact && i < bytes; i++) {
            if (output[i] != expected[position][i]) {
                printf("rank %d, byte %zu of %zu: ", rank, i, bytes);
                reject(s, "wrong result");
            }
        }
        if (s->collective == SPARSE_ALLREDUCE &&
            memcmp(output, cast->actors[0].memory[SPARSE_OUTPUT], bytes) != 0)
            reject(s, "ranks got different bits");
        for (size_t i = 0; !exact && i < bytes; i++)
            outcome->fingerprint = outcome->fingerprint * 1000003 + (unsigned char)output[i];
        for (int peer = 0; peer < s->layout->ranks; peer++) {
            bool local = peer >= actor->node_start && peer < actor->node_start + actor->node_size;
            heard += actor->heard[peer] && local;
            peers += actor->heard[peer] && !local;
        }
        if (s->overlay == SPARSE_SPREAD && cast->links.fits && peers > cast->links.max_peers)
            reject(s, "a rank has too many peers");
        outcome->repeated += actor->repeated;
        outcome->most_heard = (int)sparse_max(outcome->most_heard, heard);
        outcome->most_readers = (int)sparse_max(outcome->most_readers, actor->most_readers);
        outcome->most_scratch = sparse_max(outcome->most_scratch, actor->most_scratch);
    }
    outcome->network_messages = cast->network_messages;
    outcome->shared_messages = cast->shared_messages;
    outcome->delegations = cast->delegations;
    outcome->shortest_reduction = cast->shortest_reduction;
    outcome->between = cast->actors[0].plan.between;
}

static struct sparse_decision decide(const struct scenario *s, const struct sparse_rules *rules,
                                     int node_size, bool *applied)
{
    static struct sparse_rules *built_in;
    struct sparse_error error;
    if (!built_in && !sparse_rules_add_default(built_in = sparse_rules_new(NULL), &error))
        reject(s, error.message);
    struct sparse_situation situation = {
        s->collective,
        s->layout,
        node_size,
        sparse_has_trait(s->collective, SPARSE_UNSIZED) ? 0 : s->elements * s->unit,
        s->overlay,
        true,
        s->operation != COMPOSITION,
        s->reproducible,
        NULL,
        note_skip,
        applied,
        s->max_peers};
    return sparse_decide((const struct sparse_rules *[]){rules, built_in, NULL}, built_in,
                         &situation);
}

/* Leaves a mark in a step that has no use for it. Planning the second part again wipes it. */
static bool mark_second_part(struct sparse_plan *plan)
{
    struct sparse_step *end = &plan->idle_part.steps[plan->idle_part.count - 1];
    bool marked = end->peer;
    end->peer = 1;
    return marked;
}

/* As in the engine, a rank keeps its plan from the call before if its own counts are the same. */
static void perform_once(const struct scenario *s, const struct sparse_rules *rules,
                         struct cast cast, size_t *starts, struct sparse_history *histories,
                         struct outcome *outcome)
{
    const struct sparse_layout *layout = cast.layout;
    int ranks = layout->ranks;
    size_t row = 2 * ((size_t)ranks + 1), *before = calloc(row, sizeof *before);
    char **expected = calloc(ranks, sizeof *expected);
    for (int position = 0; position < ranks; position++) {
        int home = sparse_layout_position(s->layout, sparse_layout_rank(layout, position));
        struct sparse_decision decision =
            decide(s, rules, sparse_node_size(s->layout, sparse_layout_node_at(s->layout, home)),
                   &outcome->rules_applied);
        struct sparse_problem problem = {
            .collective = s->collective,
            .layout = layout,
            .places = layout != s->layout || !s->places
                          ? NULL
                          : s->places +
                                sparse_node_start(layout, sparse_layout_node_at(layout, position)),
            .overlay = s->overlay,
            .position = position,
            .root = sparse_layout_position(layout, s->root),
            .unit = sparse_has_trait(s->collective, SPARSE_REDUCES) ? s->unit : 1,
            .commutative = s->operation != COMPOSITION,
            .shared_memory = s->shared_memory,
            .max_peers = s->max_peers,
            .network = s->network ? *s->network : sparse_tcp_network,
            .uncut = s->uncut,
            .max_scratch = s->max_scratch,
            .history = &histories[position]};
        size_t *own = starts + position * row;
        struct sparse_plan *plan = &cast.actors[position].plan;
        memcpy(before, own, row * sizeof *own);
        sparse_problem_adopt(&problem, &decision);
        expected[position] =
            dress(s, &cast.actors[position], &problem, (size_t *[]){own, own + ranks + 1});
        bool kept = sparse_plan_lasts(plan) && memcmp(before, own, row * sizeof *own) == 0;
        if (!kept && !sparse_plan_start(plan, &problem))
            reject(s, plan->failure);
    }
    const char *failure = play(&cast);
    if (failure)
        reject(s, failure);
    check(s, &cast, expected, outcome);
    for (int position = 0; position < ranks; position++) {
        struct sparse_plan *plan = &cast.actors[position].plan;
        if (!plan->whole && !plan->problem.delegates && !mark_second_part(plan) &&
            s->repetition == 2)
            reject(s, "a repeated call was planned again");
        dismiss(&cast.actors[position]);
        free(expected[position]);
    }
    free(expected);
    free(before);
}

struct outcome perform(const struct scenario *s)
{
    int ranks = s->layout->ranks;
    struct outcome outcome = {.rules_applied = true};
    struct sparse_error error;
    struct sparse_rules *rules = sparse_rules_new(NULL);
    if (!sparse_rules_add_text(rules, "test", s->rules, strlen(s->rules), &error))
        reject(s, error.message);
    outcome.decision = decide(s, rules, sparse_node_size(s->layout, 0), &outcome.rules_applied);
    if (outcome.decision.outcome != SPARSE_PLANNED) {
        sparse_rules_free(rules);
        return outcome;
    }

    struct sparse_layout flat = sparse_layout_flat(ranks);
    const struct sparse_layout *layout =
        sparse_decision_is_flat(&outcome.decision) ? &flat : s->layout;
    struct cast cast = {calloc(ranks, sizeof *cast.actors),
                        layout,
                        operations[s->operation],
                        sparse_links_of(s->overlay, layout, s->max_peers),
                        s->eager,
                        .uncut = s->uncut};
    size_t *starts = calloc(2 * (size_t)ranks * (ranks + 1), sizeof *starts);
    struct sparse_history *histories = calloc(ranks, sizeof *histories);
    perform_once(s, rules, cast, starts, histories, &outcome);
    for (struct scenario again = *s; !cast.actors->plan.whole && ++again.repetition <= 3;)
        perform_once(&again, rules, cast, starts, histories, &(struct outcome){0});
    for (int position = 0; position < ranks; position++)
        sparse_plan_free(&cast.actors[position].plan);
    free(histories);
    free(starts);
    free(cast.actors);
    sparse_rules_free(rules);
    return outcome;
}
