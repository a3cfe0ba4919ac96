/* What a process holds must stay bounded. The scripts set the two limits to these values. */
#include "harness/scenario.h"

#include <limits.h>
#include <stdio.h>

enum { MAX_SCRATCH = 8 * MIB, MAX_SHM = 8 * MIB };
/* For Open MPI's own free lists, which grow to their high-water mark. */
enum { SLACK_BYTES = 4 * MIB, SLACK_MAPPINGS = 16, SLACK_DESCRIPTORS = 4 };
/* A channel maps its rings, and the slots of each of a node's few ranks. */
enum { CHANNEL_MAPPINGS = 4 * MAX_SHM / (512 * KIB) };
enum { ROUNDS = 10000, STRETCH = 1000, LIVE = 2000, STATE_BYTES_PER_COMMUNICATOR = 64 * KIB };

static void require_growth(const char *what, long before, long after, long most)
{
    REQUIRE(after - before <= most, "%s grew from %ld to %ld, by more than %ld", what, before,
            after, most);
}

static void require_level(const struct usage *before, long heap_growth)
{
    struct usage after = usage_now();
    require_growth("the heap", before->heap, after.heap, heap_growth);
    require_growth("the mappings", before->mappings, after.mappings,
                   SLACK_MAPPINGS + CHANNEL_MAPPINGS);
    require_growth("the descriptors", before->descriptors, after.descriptors, SLACK_DESCRIPTORS);
    REQUIRE(after.shared <= MAX_SHM, "%ld bytes of shared memory", after.shared);
}

static void run_rounds(int first, int end)
{
    static struct spec spec = {.layout = LAYOUT_VECTOR, .op = OP_USER_SUM};
    static int state;
    for (int round = first; round < end; round++) {
        MPI_Comm comm;
        if (round % 8)
            MPI_Comm_dup(WORLD, &comm);
        else
            MPI_Comm_split(WORLD, 0, -rank_in(WORLD), &comm);
        if (!next_variant(&spec, &state, 0))
            state = 0;
        spec.count = round % 97 ? 2 : 20000;
        call_check(&spec, comm, round % 50 ? 1 : CALLS_TO_ATTACH);
        MPI_Comm_free(&comm);
    }
}

/* Free lists grow in steps, now and then. A leak grows in every stretch of rounds. */
static void create_use_free(void)
{
    long least_growth = LONG_MAX;
    run_rounds(0, STRETCH);
    struct usage before = usage_now();
    for (int round = STRETCH; round < ROUNDS; round += STRETCH) {
        long growth = -usage_now().heap;
        run_rounds(round, round + STRETCH);
        growth += usage_now().heap;
        least_growth = growth < least_growth ? growth : least_growth;
    }
    REQUIRE(least_growth < STRETCH, "every %d rounds take %ld bytes more", STRETCH, least_growth);
    require_level(&before, SLACK_BYTES);
}

static void live_duplicates(void)
{
    static MPI_Comm comms[LIVE];
    struct usage before = usage_now();
    struct spec spec = {SPARSE_ALLREDUCE, .count = 1};
    for (int i = 0; i < LIVE; i++)
        comms[i] = duplicate(WORLD);
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < LIVE; i++)
            call_check(&spec, comms[i], pass ? 1 : CALLS_TO_ATTACH);
    REQUIRE(usage_now().shared > 0, "no communicator uses shared memory");
    require_level(&before, (long)LIVE * STATE_BYTES_PER_COMMUNICATOR);
    for (int i = 0; i < LIVE; i++)
        MPI_Comm_free(&comms[i]);
}

/* The rank that everybody sends to, or the last that a tree reaches, starts late and stays slow. */
static void run_ahead(int calls)
{
    const enum sparse_collective one_way[] = {SPARSE_REDUCE, SPARSE_GATHER,  SPARSE_GATHERV,
                                              SPARSE_BCAST,  SPARSE_SCATTER, SPARSE_SCATTERV,
                                              SPARSE_SCAN,   SPARSE_EXSCAN};
    for (int i = 0; i < LENGTH(one_way); i++) {
        struct spec spec = {one_way[i], .count = 1, .root = i < 3 ? size_of(WORLD) - 1 : 0};
        call_check(&spec, WORLD, CALLS_TO_ATTACH);
        MPI_Barrier(WORLD);
        struct usage before = usage_now();
        struct call *call = call_new(&spec, WORLD);
        call_start(call);
        for (int n = 1; n < calls; n++) {
            if (call->rank == call->ranks - 1 && n % (calls / 20) == 1)
                pause_for(5);
            call_invoke(call);
        }
        call_finish(call);
        call_free(call);
        require_level(&before, SLACK_BYTES);
    }
}

static void run_ahead_briefly(void)
{
    run_ahead(20000);
}

static void run_ahead_a_million(void)
{
    run_ahead(1000000);
}

/* While the root waits for a late rank, the others must not send it all that they have. */
static void gather_behind_late_rank(void)
{
    const struct spec specs[] = {{SPARSE_GATHER, .count = 100000},
                                 {SPARSE_GATHERV, .count = 10000000}};
    check_variants((struct spec){.count = 30000}, SPARSE_ROOTED, WORLD);
    for (int i = 0; i < LENGTH(specs); i++) {
        struct call *call = call_new(&specs[i], WORLD);
        call_fill(call);
        MPI_Barrier(WORLD);
        usage_reset_peak();
        long before = usage_now().resident;
        if (call->rank == call->ranks - 1)
            pause_for(300);
        for (int calls = specs[1].count / specs[i].count; calls > 0; calls--)
            call_invoke(call);
        require_growth("the resident set", before, usage_now().peak_resident,
                       MAX_SCRATCH + MAX_SHM);
        call_finish(call);
        call_free(call);
    }
}

/* The resident set also counts the pages that this rank reads of its neighbour's shared memory,
 * but one communicator takes only a part of max_shm. */
static void check_extra_memory(int mebibytes)
{
    const enum sparse_collective collectives[] = {SPARSE_ALLTOALL, SPARSE_ALLREDUCE};
    check_variants((struct spec){.count = 30000}, 0, WORLD);
    for (int i = 0; i < LENGTH(collectives); i++) {
        struct spec spec = {collectives[i], .unit = UNIT_LONG};
        spec.count = mebibytes * (MIB / 8) / (spec_is_one_block(&spec) ? 1 : size_of(WORLD));
        set_context("%s", spec_text(&spec));
        struct call *call = call_new(&spec, WORLD);
        call_fill(call);
        MPI_Barrier(WORLD);
        usage_reset_peak();
        long extra = -usage_now().resident;
        double start = MPI_Wtime();
        call_invoke(call);
        MPI_Barrier(WORLD);
        double seconds = MPI_Wtime() - start;
        extra += usage_now().peak_resident;
        MPI_Allreduce(MPI_IN_PLACE, &extra, 1, MPI_LONG, MPI_MAX, WORLD);
        if (call->rank == 0)
            printf("# %s of %d MiB a rank: %.2f s, and at most %.1f MiB more\n",
                   sparse_collectives[spec.collective].name, mebibytes, seconds,
                   (double)extra / MIB);
        require_growth("the resident set", 0, extra, MAX_SCRATCH + MAX_SHM);
        call_finish(call);
        call_free(call);
    }
}

static void extra_at_32_mib(void)
{
    check_extra_memory(32);
}

static void extra_at_320_mib(void)
{
    check_extra_memory(320);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(create_use_free),        SCENARIO(live_duplicates), SCENARIO(run_ahead_briefly),
        SCENARIO(run_ahead_a_million),    SCENARIO(extra_at_32_mib), SCENARIO(extra_at_320_mib),
        SCENARIO(gather_behind_late_rank)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
