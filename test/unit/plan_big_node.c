/* Plans for nodes that hwloc makes up, under the built-in rules. The largest jobs are too large to
 * play, so the steps of some of their nodes are read instead. */
#include "plan/compositions/header.h"
#include "scenario.h"

#include <stdlib.h>

enum { MOST_RANKS = 256, SCRATCH = 64 << 20, GOOD_PIECE = 4 << 10, SAMPLED_SEGMENTS = 13 };

static void require(bool condition, const char *what)
{
    printf("%s %s\n", condition ? "ok" : "not ok", what);
    if (!condition)
        exit(EXIT_FAILURE);
}

static hwloc_topology_t synthetic(const char *description)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) || hwloc_topology_set_synthetic(topology, description) ||
        hwloc_topology_load(topology))
        require(false, description);
    return topology;
}

struct node {
    int ranks;
    struct sparse_place places[MOST_RANKS]; /* sorted */
    int package[MOST_RANKS];                /* by rank */
};

/* A rank for each core: in order, or from the two packages in turn. */
static struct node bound_to(const char *description, bool alternating)
{
    hwloc_topology_t topology = synthetic(description);
    struct node node = {.ranks = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE)};
    for (int rank = 0; rank < node.ranks; rank++) {
        int core = alternating ? rank % 2 * (node.ranks / 2) + rank / 2 : rank;
        node.places[rank] = sparse_place_of(
            topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, core)->cpuset);
        node.package[rank] = core >= node.ranks / 2;
    }
    sparse_places_sort(node.places, node.ranks);
    hwloc_topology_destroy(topology);
    return node;
}

/* Of the ranks of one node. */
struct tally {
    double bytes, pieces; /* that they get */
    double crossing[2];   /* bytes into each package */
    size_t most_scratch;
    int most_writers;
};

static bool is_alltoall(enum sparse_collective collective)
{
    return collective >= SPARSE_ALLTOALL && collective <= SPARSE_ALLTOALLW;
}

/* Stands in for the other ranks, all of whose blocks are equally long. */
static void deliver_headers(const struct sparse_plan *plan, size_t block)
{
    enum { HEADER = 16 };
    struct sparse_header header = {block, sparse_code_of_size(block), sparse_code_of_size(block)};
    for (const struct sparse_step *step = plan->steps; step->kind != SPARSE_MORE; step++) {
        if (step->target.space != SPARSE_ADDRESS || !step->target.offset || step->bytes % HEADER)
            continue;
        for (size_t i = 0; i < (step->kind == SPARSE_COPY ? step->count : 1); i++)
            for (size_t at = 0; at < step->bytes; at += HEADER)
                *(struct sparse_header *)(uintptr_t)(step->target.offset + i * step->first + at) =
                    header;
    }
}

static void count_steps(const struct sparse_plan *plan, const struct node *node, int me,
                        bool *writers, struct tally *tally)
{
    size_t banks[SPARSE_SPACES] = {0}, scratch = 0;
    double times = 1;
    for (size_t i = plan->step_count, loop_start = i; i-- > 0;) {
        const struct sparse_step *step = &plan->steps[i];
        bool reads = sparse_step_reads(step);
        times = i < loop_start ? 1 : times;
        if (step->kind == SPARSE_REPEAT) {
            times = step->count + 1;
            loop_start = i - step->first;
        } else if (step->kind == SPARSE_RESERVE) {
            banks[step->target.space] = sparse_max(banks[step->target.space], step->bytes);
        } else if (reads) {
            writers[step->peer] = true;
            if (node->package[step->peer] != node->package[me])
                tally->crossing[node->package[me]] += times * (double)step->bytes;
        }
        if ((reads || step->kind == SPARSE_RECEIVE) &&
            plan->steps[plan->step_count - 1].kind == SPARSE_END) {
            tally->bytes += times * (double)step->bytes;
            tally->pieces += times;
        }
    }
    for (int space = 0; space < SPARSE_SPACES; space++)
        scratch += banks[space];
    tally->most_scratch = sparse_max(tally->most_scratch, scratch);
}

static void count_rank(struct sparse_problem problem, const struct node *node, const size_t *starts,
                       struct tally *tally)
{
    bool writers[MOST_RANKS] = {0}, is_root = problem.position == problem.root;
    int me = problem.position % node->ranks, count = 0;
    struct sparse_plan plan = {0};
    if (sparse_has_trait(problem.collective, SPARSE_VARIES)) {
        problem.input_starts =
            sparse_has_blocks(problem.collective, SPARSE_INPUT, is_root, false) ? starts : NULL;
        problem.output_starts =
            sparse_has_blocks(problem.collective, SPARSE_OUTPUT, is_root, false) ? starts : NULL;
    }
    bool planned = sparse_plan_start(&plan, &problem);
    if (planned && !plan.whole) {
        count_steps(&plan, node, me, writers, tally);
        deliver_headers(&plan, problem.bytes);
        planned = sparse_plan_more(&plan);
    }
    if (!planned || (!plan.whole && !sparse_has_trait(problem.collective, SPARSE_UNSIZED)))
        require(false, "the plan is whole");
    count_steps(&plan, node, me, writers, tally);
    for (int rank = 0; rank < node->ranks; rank++)
        count += writers[rank];
    tally->most_writers = sparse_larger(tally->most_writers, count);
    sparse_plan_free(&plan);
}

/* Returns what is wrong with one node's part, or NULL. */
static const char *check_node(struct sparse_problem problem, const struct node *node,
                              const size_t *starts, int index, struct tally *tally)
{
    enum sparse_collective collective = problem.collective;
    bool moves_vector =
        collective == SPARSE_BCAST || collective == SPARSE_REDUCE || collective == SPARSE_ALLREDUCE;
    /* In the others, every rank's plan is as long as the job is large. */
    int step = problem.layout->nodes > 1 && is_alltoall(collective) ? 45 : 1;
    problem.most_segments = moves_vector ? 0 : SAMPLED_SEGMENTS;
    for (int rank = 0; rank < node->ranks; rank += step) {
        problem.position = index * node->ranks + rank;
        count_rank(problem, node, starts, tally);
    }
    if (tally->bytes < tally->pieces * (double)sparse_min(problem.bytes, GOOD_PIECE))
        return "the pieces are small";
    if (tally->most_writers > SPARSE_MOST_READERS && !is_alltoall(collective))
        return "a rank reads from too many";
    if (moves_vector &&
        (tally->crossing[0] > (double)problem.bytes || tally->crossing[1] > (double)problem.bytes))
        return "bytes cross between the packages more than once";
    return tally->most_scratch > problem.max_scratch ? "too much scratch" : NULL;
}

static bool check_call(const struct sparse_layout *layout, const struct node *node,
                       const struct sparse_rules *rules, enum sparse_collective collective,
                       size_t bytes)
{
    bool reduces = sparse_has_trait(collective, SPARSE_REDUCES), right = true;
    bool whole_vector =
        collective == SPARSE_REDUCE_SCATTER || collective == SPARSE_REDUCE_SCATTER_BLOCK;
    struct sparse_situation situation = {collective,
                                         layout,
                                         node->ranks,
                                         sparse_has_trait(collective, SPARSE_UNSIZED)
                                             ? 0
                                             : bytes * (whole_vector ? layout->ranks : 1),
                                         .blocking = true,
                                         .commutative = true};
    struct sparse_decision decision =
        sparse_decide((const struct sparse_rules *[]){rules, NULL}, rules, &situation);
    struct sparse_problem problem = {collective,
                                     layout,
                                     node->places,
                                     .network = sparse_tcp_network,
                                     .root = layout->nodes / 3 * node->ranks + node->ranks * 3 / 4,
                                     .bytes = collective == SPARSE_BARRIER ? 0 : bytes,
                                     .unit = reduces ? 8 : 1,
                                     .commutative = true,
                                     .shared_memory = true,
                                     .max_scratch = SCRATCH};
    sparse_problem_adopt(&problem, &decision);
    size_t *starts = malloc((layout->ranks + 1) * sizeof *starts);
    for (int position = 0; position <= layout->ranks; position++)
        starts[position] = position * bytes;
    /* The root's node, and one of its children. */
    for (int index = layout->nodes / 3;
         index < sparse_smaller(layout->nodes / 3 + 2, layout->nodes); index++) {
        struct tally tally = {0};
        const char *wrong = check_node(problem, node, starts, index, &tally);
        if (wrong)
            printf("# %s of %zu bytes on node %d of %d: %s (%.0f bytes a piece, %d writers, %.0f "
                   "and %.0f "
                   "across, %zu of scratch)\n",
                   sparse_collectives[collective].name, bytes, index, layout->nodes, wrong,
                   tally.bytes / tally.pieces, tally.most_writers, tally.crossing[0],
                   tally.crossing[1], tally.most_scratch);
        right = right && !wrong;
    }
    free(starts);
    return right;
}

static struct sparse_layout equal_nodes(int nodes, int ranks)
{
    uint32_t *ids = malloc((size_t)nodes * ranks * sizeof *ids);
    struct sparse_layout layout;
    for (int rank = 0; rank < nodes * ranks; rank++)
        ids[rank] = rank / ranks;
    sparse_layout_build(&layout, ids, nodes * ranks, nodes);
    free(ids);
    return layout;
}

static bool quick(void)
{
    const char *level = getenv("SPARSE_TEST_LEVEL");
    return level && level[0] == 'q';
}

static bool check_job(const struct node *node, int nodes)
{
    int factor = quick() && nodes > 1 ? 128 : 8;
    struct sparse_layout layout = equal_nodes(nodes, node->ranks);
    struct sparse_rules *rules = sparse_rules_new(NULL);
    struct sparse_error error;
    bool right = sparse_rules_add_default(rules, &error);
    for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++)
        for (size_t bytes = 8; bytes <= 16 << 20; bytes *= factor)
            right = check_call(&layout, node, rules, collective, bytes) && right;
    sparse_rules_free(rules);
    sparse_layout_free(&layout);
    return right;
}

/* Large enough for the patterns that share a reduction out, and small enough to play. */
static void play_node(const struct node *node, const char *what)
{
    struct sparse_layout layout = equal_nodes(1, node->ranks);
    for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++) {
        bool vector = collective == SPARSE_ALLREDUCE || collective == SPARSE_REDUCE;
        struct scenario s = {collective,
                             &layout,
                             node->places,
                             "",
                             .root = draw(node->ranks),
                             .unit = 8,
                             .elements = vector ? 17 << 10 : 3,
                             .max_scratch = SCRATCH,
                             .shared_memory = true};
        struct outcome outcome = perform(&s);
        /* Without domains to follow, the root of a gatherv reads every block itself. */
        bool reads_all = is_alltoall(collective) ||
                         (collective == SPARSE_GATHERV &&
                          sparse_same_domains(node->places, node->places + node->ranks - 1));
        if (!outcome.shared_messages || outcome.most_readers > SPARSE_MOST_READERS ||
            (!reads_all && outcome.most_heard > SPARSE_MOST_READERS))
            reject(&s, "a rank polls too many flags");
    }
    sparse_layout_free(&layout);
    require(true, what);
}

static size_t slot_on(const char *description)
{
    hwloc_topology_t topology = synthetic(description);
    size_t bytes = sparse_slot_bytes(topology);
    hwloc_topology_destroy(topology);
    return bytes;
}

int main(void)
{
    const char *usual = "pack:2 numa:4 core:16 pu:1", *wide = "pack:2 numa:4 l3:3 core:8 pu:2";
    sparse_pool_limit(SCRATCH);
    struct node node = bound_to(usual, false);
    require(check_job(&node, 1), "one node of 128");
    require(check_job(&node, 16), "16 nodes of 128");
    if (!quick())
        require(check_job(&node, 1024), "1,024 nodes of 128");
    node = bound_to(wide, true);
    require(check_job(&node, 1), "one node of 192, whose ranks alternate between the packages");
    play_node(&node, "that node gets right results");
    node = (struct node){.ranks = 96};
    sparse_places_sort(node.places, node.ranks);
    play_node(&node, "so does one of unbound ranks");

    require(slot_on("l2:4(size=1048576) core:1 pu:1") == 32 << 10 &&
                slot_on("l2:4(size=524288) core:1 pu:1") == 16 << 10 &&
                slot_on("l2:2(size=1048576) core:4 pu:1") == 8 << 10,
            "slots follow each core's share of L2");
    sparse_pool_limit(0);
    return 0;
}
