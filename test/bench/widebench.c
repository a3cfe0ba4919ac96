/* Times what collbench leaves out, in its format, so that `compare --bench` can use it.
 *
 *   widebench [-t SECONDS_PER_CASE] [-s BYTES,BYTES,...] [CASE ...]
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

enum { BATCHES = 5, LINE = 64, WORK_PIECES = 8 };

static int rank, ranks, count; /* of doubles */
static double *in, *out;
static MPI_Datatype strided, column;
static MPI_Op commuting, ordered;
static MPI_Comm half;
static MPI_Request persistent;

static void add(void *from, void *to, int *length, MPI_Datatype *type)
{
    int stride = *type == strided ? 2 : 1;
    for (long i = 0; i < *length; i++)
        ((double *)to)[i * stride] += ((const double *)from)[i * stride];
}

static void sum(MPI_Datatype type, int elements, MPI_Op op)
{
    MPI_Allreduce(in, out, elements, type, op, MPI_COMM_WORLD);
}

/* Computes between the start of an allreduce and its end, testing now and then. */
static void overlap(void)
{
    MPI_Request request;
    int done;
    MPI_Iallreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int piece = 0; piece < WORK_PIECES; piece++) {
        for (volatile int i = 0; i < count / WORK_PIECES; i++)
            continue;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void restart(void)
{
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

#define BLOCK (count > ranks ? count / ranks : 1)
#define CASES(X)                                                                                   \
    X(allreduce_in_place,                                                                          \
      MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD))                 \
    X(allreduce_float, sum(MPI_FLOAT, 2 * count, MPI_SUM))                                         \
    X(allreduce_int, sum(MPI_INT, 2 * count, MPI_MAX))                                             \
    X(allreduce_complex, sum(MPI_C_FLOAT_COMPLEX, count, MPI_SUM))                                 \
    X(allreduce_maxloc, sum(MPI_DOUBLE_INT, count, MPI_MAXLOC))                                    \
    X(allreduce_user_op, sum(MPI_DOUBLE, count, commuting))                                        \
    X(allreduce_ordered, sum(MPI_DOUBLE, count, ordered))                                          \
    X(allreduce_strided, sum(strided, count, commuting))                                           \
    X(allreduce_persistent, restart())                                                             \
    X(allreduce_overlap, overlap())                                                                \
    X(allreduce_half, MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, half))                    \
    X(reduce_ordered, MPI_Reduce(in, out, count, MPI_DOUBLE, ordered, root, MPI_COMM_WORLD))       \
    X(bcast_vector, MPI_Bcast(in, 1, column, root, MPI_COMM_WORLD))                                \
    X(allgather_strided, MPI_Allgather(in, BLOCK, strided, out, BLOCK, strided, MPI_COMM_WORLD))   \
    X(alltoall_in_place,                                                                           \
      MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DOUBLE, in, BLOCK, MPI_DOUBLE, MPI_COMM_WORLD))

#define DEFINE(name, call)                                                                         \
    static void name(int root)                                                                     \
    {                                                                                              \
        (void)root;                                                                                \
        call;                                                                                      \
    }
CASES(DEFINE)

#define LIST(name, call) {#name, name},
static const struct test {
    const char *name;
    void (*call)(int root);
} tests[] = {CASES(LIST)};

static double batch(const struct test *test, int calls)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (int i = 0; i < calls; i++) {
        for (size_t at = 0; at < count * sizeof(double); at += LINE)
            ((volatile char *)in)[at] = 0;
        test->call(i % ranks);
    }
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / calls;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const struct test *test, long bytes, double budget)
{
    count = (int)(bytes / sizeof(double));
    in = calloc((size_t)count + ranks, 2 * sizeof(double));
    out = calloc((size_t)count + ranks, 2 * sizeof(double));
    MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Allreduce_init(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &persistent);
    batch(test, bytes < 1 << 20 ? 20 + ranks : 2);
    double times[BATCHES], calls = budget / BATCHES / batch(test, 2);
    for (int i = 0; i < BATCHES; i++)
        times[i] = batch(test, calls < 2 ? 2 : (int)calls);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (rank == 0)
        printf("%s %ld %.3f\n", test->name, bytes, 1e6 * times[BATCHES / 2]);
    MPI_Request_free(&persistent);
    MPI_Type_free(&column);
    free(in);
    free(out);
}

int main(int argc, char **argv)
{
    const char *sizes = "8,3000,100000,3000000";
    double budget = 0.05;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split(MPI_COMM_WORLD, ranks > 2 ? rank % 2 : 0, -rank, &half);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 2 * sizeof(double), &strided);
    MPI_Type_commit(&strided);
    MPI_Op_create(add, true, &commuting);
    MPI_Op_create(add, false, &ordered);
    for (int option; (option = getopt(argc, argv, "t:s:")) != -1;) {
        if (option == 't')
            budget = strtod(optarg, NULL);
        else if (option == 's')
            sizes = optarg;
        else
            MPI_Abort(MPI_COMM_WORLD, 2);
    }
    for (const struct test *test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
        bool wanted = optind == argc;
        for (int i = optind; i < argc; i++)
            wanted = wanted || strcmp(argv[i], test->name) == 0;
        for (const char *size = sizes; wanted && size; size = strchr(size + 1, ','))
            measure(test, strtol(size + (*size == ','), NULL, 10), budget);
    }
    return MPI_Finalize();
}
