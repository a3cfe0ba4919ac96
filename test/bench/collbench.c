/* Times MPI collectives through the public API only, so one binary measures any component.
 *
 *   collbench [-l] [-t SECONDS_PER_CASE] [-s BYTES,BYTES,...] [CASE ...]
 *
 * Prints "case bytes microseconds" per line: the median over batches of the slowest rank's
 * time per call. BYTES is the whole vector for bcast, reduce, allreduce and the scans; for the
 * rest it is the largest buffer that a rank holds, so one block is BYTES / ranks (8 at least).
 * Roots rotate, and every cache line of the input is rewritten before each call, as in a real
 * program: otherwise the data never moves between cores.
 *
 * -l times lone calls instead, for a network in slow motion: all ranks start at one instant of this
 * machine's clock, and the call lasts until the last one returns. The figure is the median of
 * three.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define F64 MPI_DOUBLE
enum { BATCHES = 7, LONE_CALLS = 3, PIECES = 64, LINE = 64 / sizeof(double) };

static int lone, rank, ranks, count, block, *counts, *displs;
static double *in, *out;

static void touch(int n)
{
    for (int i = 0; i < n; i += LINE)
        in[i] += 1;
}

static void touch_root(int root, int n)
{
    if (rank == root)
        touch(n);
}

static void use_and_free(MPI_Comm comm)
{
    MPI_Allreduce(in, out, 1, F64, MPI_SUM, comm);
    MPI_Comm_free(&comm);
}

static void barrier(int root)
{
    (void)root;
    MPI_Barrier(WORLD);
}

static void bcast(int root)
{
    touch_root(root, count);
    MPI_Bcast(in, count, F64, root, WORLD);
}

static void reduce(int root)
{
    touch(count);
    MPI_Reduce(in, out, count, F64, MPI_SUM, root, WORLD);
}

static void allreduce(int root)
{
    (void)root;
    touch(count);
    MPI_Allreduce(in, out, count, F64, MPI_SUM, WORLD);
}

static void scan(int root)
{
    (void)root;
    touch(count);
    MPI_Scan(in, out, count, F64, MPI_SUM, WORLD);
}

static void exscan(int root)
{
    (void)root;
    touch(count);
    MPI_Exscan(in, out, count, F64, MPI_SUM, WORLD);
}

static void gather(int root)
{
    touch(block);
    MPI_Gather(in, block, F64, out, block, F64, root, WORLD);
}

static void gatherv(int root)
{
    touch(block);
    MPI_Gatherv(in, counts[rank], F64, out, counts, displs, F64, root, WORLD);
}

static void scatter(int root)
{
    touch_root(root, block * ranks);
    MPI_Scatter(in, block, F64, out, block, F64, root, WORLD);
}

static void scatterv(int root)
{
    touch_root(root, block * ranks);
    MPI_Scatterv(in, counts, displs, F64, out, counts[rank], F64, root, WORLD);
}

static void allgather(int root)
{
    (void)root;
    touch(block);
    MPI_Allgather(in, block, F64, out, block, F64, WORLD);
}

static void allgatherv(int root)
{
    (void)root;
    touch(block);
    MPI_Allgatherv(in, counts[rank], F64, out, counts, displs, F64, WORLD);
}

static void alltoall(int root)
{
    (void)root;
    touch(block * ranks);
    MPI_Alltoall(in, block, F64, out, block, F64, WORLD);
}

static void reduce_scatter_block(int root)
{
    (void)root;
    touch(block * ranks);
    MPI_Reduce_scatter_block(in, out, block, F64, MPI_SUM, WORLD);
}

static void reduce_scatter(int root)
{
    (void)root;
    touch(block * ranks);
    MPI_Reduce_scatter(in, out, counts, F64, MPI_SUM, WORLD);
}

static void alltoallv(int root)
{
    int mine[ranks];
    (void)root;
    for (int r = 0; r < ranks; r++)
        mine[r] = counts[(r + rank) % ranks];
    touch(block * ranks);
    MPI_Alltoallv(in, mine, displs, F64, out, mine, displs, F64, WORLD);
}

static void iallreduce(int root)
{
    MPI_Request request;
    (void)root;
    touch(count);
    MPI_Iallreduce(in, out, count, F64, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ibcast(int root)
{
    MPI_Request request;
    touch_root(root, count);
    MPI_Ibcast(in, count, F64, root, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The vector in pieces, of one element at least, that are all under way at once. */
static void in_flight(int root)
{
    MPI_Request requests[PIECES];
    size_t piece = count < PIECES ? 1 : count / PIECES;
    (void)root;
    touch(count);
    for (size_t i = 0; i < PIECES; i++)
        MPI_Iallreduce(in + i * piece, out + i * piece, (int)piece, F64, MPI_SUM, WORLD,
                       &requests[i]);
    MPI_Waitall(PIECES, requests, MPI_STATUSES_IGNORE);
}

static int neighbour(const int dims[3], const int step[3], int sign)
{
    int at[3] = {rank / dims[2] / dims[1], rank / dims[2] % dims[1], rank % dims[2]}, found = 0;
    for (int k = 0; k < 3; k++)
        found = found * dims[k] + (at[k] + sign * step[k] + dims[k]) % dims[k];
    return found;
}

/* The 26 neighbours on a periodic grid. A face has an eighth of the vector, and an edge a sixteenth
 * of a face. */
static void halo(int root)
{
    static MPI_Comm graph = MPI_COMM_NULL;
    int dims[3] = {0}, to[26], from[26], sizes[26], starts[26], n = 0, total = 0;
    (void)root;
    MPI_Dims_create(ranks, 3, dims);
    for (int d = 0; d < 27; d++) {
        int step[3] = {d / 9 - 1, d / 3 % 3 - 1, d % 3 - 1};
        int moves = abs(step[0]) + abs(step[1]) + abs(step[2]);
        if (moves == 0)
            continue;
        to[n] = neighbour(dims, step, 1);
        from[n] = neighbour(dims, step, -1);
        starts[n] = total;
        total += sizes[n++] = 1 + (moves == 1 ? count / 8 : moves == 2 ? count / 128 : 0);
    }
    if (graph == MPI_COMM_NULL)
        MPI_Dist_graph_create_adjacent(WORLD, n, from, sizes, n, to, sizes, MPI_INFO_NULL, 0,
                                       &graph);
    touch(total);
    MPI_Neighbor_alltoallv(in, sizes, starts, F64, out, sizes, starts, F64, graph);
}

static void comm_dup(int root)
{
    MPI_Comm c;
    (void)root;
    MPI_Comm_dup(WORLD, &c);
    use_and_free(c);
}

static void comm_split(int root)
{
    MPI_Comm c;
    MPI_Comm_split(WORLD, (rank + root) % ranks < ranks / 2, rank, &c);
    use_and_free(c);
}

/* A collective that runs by default, at every size. */
#define SIZED(function) #function, function, 1, 1

static const struct test {
    const char *name;
    void (*call)(int root);
    int sized, by_default;
} tests[] = {
    {"barrier", barrier, 0, 1},
    {SIZED(bcast)},
    {SIZED(reduce)},
    {SIZED(allreduce)},
    {SIZED(scan)},
    {SIZED(exscan)},
    {SIZED(gather)},
    {SIZED(gatherv)},
    {SIZED(scatter)},
    {SIZED(scatterv)},
    {SIZED(allgather)},
    {SIZED(allgatherv)},
    {SIZED(alltoall)},
    {SIZED(alltoallv)},
    {SIZED(reduce_scatter_block)},
    {SIZED(reduce_scatter)},
    {"iallreduce", iallreduce, 1, 0},
    {"ibcast", ibcast, 1, 0},
    {"in_flight", in_flight, 1, 0},
    {"halo", halo, 1, 0},
    {"comm_dup", comm_dup, 0, 0},
    {"comm_split", comm_split, 0, 0},
};

static double batch(const struct test *test, int calls)
{
    static int root;
    MPI_Barrier(WORLD);
    double seconds = -MPI_Wtime();
    for (int i = 0; i < calls; i++)
        test->call(root = (root + 1) % ranks);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, F64, MPI_MAX, WORLD);
    return seconds / calls;
}

/* Unlike MPI_Wtime, the same on all ranks of one machine. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The ranks agree on the start by an allreduce of the component under test, so the start is set
 * well after the last of them has heard it. */
static double lone_call(const struct test *test, int root)
{
    static double agreeing = 0.2; /* how long that took last time */
    double start = now();
    MPI_Allreduce(MPI_IN_PLACE, &start, 1, F64, MPI_MAX, WORLD);
    double seconds[2] = {now() - start};
    start += 1.5 * agreeing + 0.005;
    for (int flag; now() < start;)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    test->call(root);
    seconds[1] = now() - start;
    /* Ranks that finish early keep their next messages out of the others' way. */
    while (now() < start + 2 * agreeing)
        usleep(500);
    MPI_Allreduce(MPI_IN_PLACE, seconds, 2, F64, MPI_MAX, WORLD);
    agreeing = seconds[0];
    return seconds[1];
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int samples)
{
    qsort(times, samples, sizeof *times, ascending);
    return times[samples / 2];
}

static double time_lone_calls(const struct test *test, long bytes)
{
    int root = (int)((bytes / 8 + (test - tests)) * 7 % ranks);
    double times[LONE_CALLS];
    test->call(root); /* opens the connections */
    for (int i = 0; i < LONE_CALLS; i++)
        times[i] = lone_call(test, root);
    return median(times, LONE_CALLS);
}

static double time_batches(const struct test *test, double budget)
{
    batch(test, ranks); /* once per root: opens the connections */
    double times[BATCHES], calls = budget / BATCHES / batch(test, 4);
    for (int i = 0; i < BATCHES; i++)
        times[i] = batch(test, calls < 3 ? 3 : (int)calls);
    return median(times, BATCHES);
}

static void measure(const struct test *test, long bytes, double budget)
{
    count = bytes < 8 ? 1 : (int)(bytes / 8);
    block = count < ranks ? 1 : count / ranks;
    for (int r = 0; r < ranks; r++) {
        counts[r] = block - block * (r % 3) / 4;
        displs[r] = r * block;
    }
    in = calloc((size_t)count + ranks + PIECES, sizeof *in);
    out = calloc((size_t)count + ranks + PIECES, sizeof *out);

    double seconds = lone ? time_lone_calls(test, bytes) : time_batches(test, budget);
    if (rank == 0) {
        printf("%s %ld %.3f\n", test->name, bytes, 1e6 * seconds);
        fflush(stdout);
    }
    free(in);
    free(out);
}

int main(int argc, char **argv)
{
    const char *sizes = "8,1024,32768,524288,4194304";
    double budget = 0.1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    counts = calloc(ranks, sizeof *counts);
    displs = calloc(ranks, sizeof *displs);
    for (int option; (option = getopt(argc, argv, "lt:s:")) != -1;) {
        if (option == 'l')
            lone = 1;
        else if (option == 't')
            budget = strtod(optarg, NULL);
        else if (option == 's')
            sizes = optarg;
        else
            MPI_Abort(WORLD, 2);
    }
    for (const struct test *test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
        int wanted = optind == argc && test->by_default;
        for (int i = optind; i < argc; i++)
            wanted |= !strcmp(argv[i], test->name);
        if (!wanted)
            continue;
        if (!test->sized)
            measure(test, 0, budget);
        for (const char *s = sizes; test->sized && s; s = strchr(s + 1, ','))
            measure(test, strtol(s + (*s == ','), NULL, 10), budget);
    }
    return MPI_Finalize();
}
