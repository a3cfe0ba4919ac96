/* Seeded random collectives on random communicators, each checked byte for byte. */
#include "harness/draw.h"
#include "harness/usage.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: mpirun ... random [options]\n"
    "  --seed N           (1)\n"
    "  --iterations N     batches of calls (300)\n"
    "  --seconds N        run for this long instead\n"
    "  --from N           skip the iterations before this one\n"
    "  --max-bytes N      in one buffer (1048576)\n"
    "  --in-flight N      up to so many calls in every batch, at most 256\n"
    "  --collective NAME  only this one; may be repeated\n"
    "  --form NAME        blocking, nonblocking or persistent; may be repeated\n"
    "  --plain            only predefined types and ops, never in place\n"
    "  --world            only MPI_COMM_WORLD\n"
    "  --patience N       seconds after which an iteration counts as hung (60)\n"
    "  --memory           print the most that any rank holds, now and then\n"
    "  --verbose          print every call\n";

enum { LONGEST_LIFE = 128, MEMORY_SAMPLES = 20 };

static long seed = 1, iterations = 300, seconds, from, patience = 60;
static int world_only, show_memory, verbose;
static struct limits limits = {.max_bytes = MIB};
static char command[1024];

static void read_options(int argc, char **argv)
{
    const struct option options[] = {{"seed", 1, NULL, 0},      {"iterations", 1, NULL, 1},
                                     {"seconds", 1, NULL, 2},   {"from", 1, NULL, 3},
                                     {"max-bytes", 1, NULL, 4}, {"patience", 1, NULL, 5},
                                     {"in-flight", 1, NULL, 6}, {"collective", 1, NULL, 'c'},
                                     {"form", 1, NULL, 'f'},    {"plain", 0, NULL, 'p'},
                                     {"world", 0, NULL, 'w'},   {"memory", 0, NULL, 'm'},
                                     {"verbose", 0, NULL, 'v'}, {NULL, 0, NULL, 0}};
    long *numbers[] = {&seed,     &iterations,      &seconds, &from, &limits.max_bytes,
                       &patience, &limits.in_flight};
    for (int i = 0; i < argc; i++)
        snprintf(command + strlen(command), sizeof command - strlen(command), "%s ", argv[i]);
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        REQUIRE(option != '?', "%s", help);
        if (option < LENGTH(numbers))
            *numbers[option] = strtol(optarg, NULL, 0);
        if (option == 'c')
            limits.collectives |= SPARSE_BIT(collective_named(optarg));
        if (option == 'f')
            limits.forms |= SPARSE_BIT(find_name(optarg, form_names, FORMS));
        limits.plain |= option == 'p';
        world_only |= option == 'w';
        show_memory |= option == 'm';
        verbose |= option == 'v';
    }
    REQUIRE(optind == argc && limits.in_flight <= MAX_BATCH, "%s", help);
}

/* The world, a duplicate, a permutation, or a permuted part. */
static MPI_Comm draw_communicator(uint64_t *dice)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    uint64_t own = mix(*dice, rank_in(comm));
    int kind = roll(dice, 5);
    if (world_only || kind == 0)
        return comm;
    if (kind == 1)
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    else
        MPI_Comm_split(MPI_COMM_WORLD, roll(&own, kind == 2 ? 1 : 2),
                       kind == 3 ? 0 : (int)(own >> 40), &comm);
    return comm;
}

static void print_memory(long iteration)
{
    struct usage usage = usage_now();
    long most[] = {usage.heap, usage.resident, usage.mappings, usage.descriptors};
    MPI_Allreduce(MPI_IN_PLACE, most, LENGTH(most), MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("memory iteration %ld heap %ld resident %ld mappings %ld descriptors %ld\n",
               iteration, most[0], most[1], most[2], most[3]);
    fflush(stdout);
}

/* By rank 0's clock, so that all ranks stop together. */
static bool time_is_up(double start, long iteration)
{
    static int samples;
    double share = (MPI_Wtime() - start) / (double)seconds;
    MPI_Bcast(&share, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (show_memory && share * MEMORY_SAMPLES >= samples + 1) {
        samples = (int)(share * MEMORY_SAMPLES);
        print_memory(iteration);
    }
    return share >= 1;
}

/* Runs the iterations of one communicator's life. */
static void live(uint64_t *dice, long first, long end)
{
    set_context("making the communicator of iteration %ld of: %s", first, command);
    alarm(patience);
    MPI_Comm comm = draw_communicator(dice);
    struct batch batch = {0};
    for (long iteration = first; iteration < end; iteration++) {
        batch_draw(&batch, mix(seed, iteration), &limits, size_of(comm));
        if (iteration < from)
            continue;
        set_context("iteration %ld, as rank %d of %d%s\nto repeat: %s--seconds 0 --iterations %ld"
                    " (quicker, if it still fails: add --from %ld or --from %ld)",
                    iteration, rank_in(comm), size_of(comm), batch_text(&batch), command,
                    iteration + 1, first, iteration);
        if (verbose && rank_in(comm) == 0)
            fprintf(stderr, "%ld on %d ranks%s\n", iteration, size_of(comm), batch_text(&batch));
        alarm(patience);
        batch_check(&batch, comm);
    }
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    MPI_Init(&argc, &argv);
    report_context_on_signals();
    uint64_t dice = seed;
    double start = MPI_Wtime();
    long done = 0;
    while (seconds ? !time_is_up(start, done) : done < iterations) {
        long end = done + 1 + roll(&dice, one_in(&dice, 2) ? 8 : LONGEST_LIFE);
        end = !seconds && end > iterations ? iterations : end;
        live(&dice, done, end);
        done = end;
    }
    set_context("MPI_Finalize, after: %s", command);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("passed %ld iterations\n", done);
    return MPI_Finalize();
}
