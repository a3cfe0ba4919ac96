/* ompi-sparse-tune: times the choices on this job's nodes, and writes rules for them. */
#include "tools/commands.h"
#include "tools/tuner/draft.h"
#include "tools/tuner/job.h"
#include "tools/tuner/output.h"
#include "tools/tuner/schedule.h"

#include <err.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEFAULT_SECONDS = 120,
    LONGEST_SECONDS = 24 * 60 * 60,
    COMPONENTS = 256,
    FLAT,
    NETWORK_ONLY
};

/* The C library reads this, so it must stay visible. */
__attribute__((visibility("default"))) const char *argp_program_version =
    "ompi-sparse-tune " PACKAGE_VERSION;

struct arguments {
    const char *output, *report, *profile;
    struct {
        double seconds;
        uint32_t collectives;
        bool components, flat, network_only;
        struct sparse_profile profile;
    } shared;
};

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "the rules file to write, on the node of rank 0", 0},
    {"report", 'r', "FILE", 0, "also write a web page of latency plots", 0},
    {"time", 't', "SECONDS", 0, "how long to measure (default: 120)", 0},
    {"collectives", 'c', "NAME,...", 0, "tune only these (default: all)", 0},
    {"profile", 'p', "REPORT", 0,
     "tune the calls in which a program's coll_sparse_report says that its time goes", 0},
    {"network-only", NETWORK_ONLY, NULL, 0, "measure the network, and time no collective", 0},
    {"components", COMPONENTS, NULL, 0, "also try the stock components, at every level", 0},
    {"flat", FLAT, NULL, 0, "also try flat between nodes, where every rank opens connections", 0},
    {0},
};

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b &&
           (strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                  first.st_dev == second.st_dev && first.st_ino == second.st_ino));
}

static void check_arguments(const struct arguments *arguments, const struct argp_state *state)
{
    if (!arguments->output)
        argp_error(state, "needs -o FILE");
    if (is_same_file(arguments->output, arguments->report))
        argp_error(state, "--output and --report name the same file");
    if (is_same_file(arguments->profile, arguments->output) ||
        is_same_file(arguments->profile, arguments->report))
        argp_error(state, "--output or --report would overwrite the file of --profile");
    if (arguments->shared.network_only && (arguments->profile || arguments->shared.collectives ||
                                           arguments->shared.components || arguments->shared.flat))
        argp_error(state,
                   "--network-only excludes --profile, --collectives, --components and --flat");
}

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (!arguments)
        return 0;
    switch (key) {
    case 'o':
        arguments->output = value;
        return 0;
    case 'r':
        arguments->report = value;
        return 0;
    case 't':
        arguments->shared.seconds = sparse_tool_real(value, "--time", 1, state);
        if (arguments->shared.seconds > LONGEST_SECONDS)
            argp_error(state, "--time takes at most %d seconds", LONGEST_SECONDS);
        return 0;
    case 'c':
        while (value)
            arguments->shared.collectives |=
                SPARSE_BIT(sparse_tool_collective(strsep(&value, ","), state));
        if (arguments->shared.collectives & ~SPARSE_EVERY_DENSE_COLLECTIVE)
            argp_error(state,
                       "neighbour collectives are not tuned: their speed depends on the graph");
        return 0;
    case 'p':
        if (arguments->profile)
            argp_error(state, "takes one --profile, not several");
        arguments->profile = value;
        return 0;
    case NETWORK_ONLY:
        arguments->shared.network_only = true;
        return 0;
    case COMPONENTS:
        arguments->shared.components = true;
        return 0;
    case FLAT:
        arguments->shared.flat = true;
        return 0;
    case ARGP_KEY_END:
        check_arguments(arguments, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options = options,
    .parser = parse_argument,
    .doc = "Time coll/sparse's choices on the nodes of this job, and write rules for them.\v"
           "Start it as you start your program: mpirun ompi-sparse-tune -o site.rules",
};

/* Rank 0 reads the command line and speaks for all. The others only leave if it will. */
static bool read_arguments(int argc, char **argv, struct arguments *arguments)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "0") != 0)
        return argp_parse(&parser, argc, argv, ARGP_SILENT, NULL, NULL) == 0;
    argp_err_exit_status = SPARSE_EXIT_USAGE;
    argp_parse(&parser, argc, argv, 0, NULL, arguments);
    if (!arguments->shared.collectives && !arguments->shared.network_only)
        arguments->shared.collectives = SPARSE_EVERY_DENSE_COLLECTIVE;
    if (arguments->profile)
        sparse_profile_read(&arguments->shared.profile, arguments->profile,
                            arguments->shared.collectives);
    /* Better now than after all the measuring. */
    sparse_draft_discard(sparse_draft_open(arguments->output));
    if (arguments->report)
        sparse_draft_discard(sparse_draft_open(arguments->report));
    return true;
}

static void write_files(const struct sparse_tuning *tuning, const struct arguments *arguments)
{
    struct sparse_draft rules = sparse_draft_open(arguments->output);
    sparse_print_tuned_rules(tuning, rules.out);
    sparse_draft_publish(rules);
    if (arguments->report) {
        struct sparse_draft report = sparse_draft_open(arguments->report);
        sparse_print_report(tuning, arguments->output, report.out);
        sparse_draft_publish(report);
    }
}

static void tune(struct sparse_tuning *tuning, const struct arguments *arguments, bool writes)
{
    tuning->tries_flat = arguments->shared.flat;
    tuning->seconds = arguments->shared.seconds;
    if (arguments->shared.profile.count)
        sparse_tuning_add_profile(tuning, &arguments->shared.profile);
    for (int i = 0; i < SPARSE_DENSE_COLLECTIVES && !tuning->profile; i++)
        if (arguments->shared.collectives & SPARSE_BIT(i))
            sparse_tuning_add(tuning, i);
    sparse_tune_bounded(tuning);
    /* On a large job the previous module may run out of connections, and take the job with it. */
    if (writes && tuning->case_count)
        write_files(tuning, arguments);
    sparse_tune_unbounded(tuning);
}

int main(int argc, char **argv)
{
    static struct sparse_tuning tuning;
    static struct arguments arguments = {.shared.seconds = DEFAULT_SECONDS};
    int rank;
    if (!read_arguments(argc, argv, &arguments))
        return EXIT_SUCCESS;
    sparse_job_start();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&arguments.shared, sizeof arguments.shared, MPI_BYTE, 0, MPI_COMM_WORLD);
    const char *obstacle = sparse_job_describe(&tuning, arguments.shared.components);
    if (!obstacle && arguments.shared.network_only && tuning.shapes[0].nodes == 1)
        obstacle = "--network-only needs at least two nodes";
    if (!obstacle)
        tune(&tuning, &arguments, rank == 0);
    MPI_Finalize();
    if (rank == 0 && obstacle)
        errx(EXIT_FAILURE, "%s", obstacle);
    if (rank == 0) {
        write_files(&tuning, &arguments);
        sparse_print_summary(&tuning, stdout);
        printf("To use the rules: mpirun --mca coll sparse "
               "--mca coll_sparse_dynamic_rules_filename %s\n",
               arguments.output);
    }
    for (int shape = 0; shape < tuning.shape_count; shape++)
        sparse_layout_free(&tuning.shapes[shape]);
    return EXIT_SUCCESS;
}
