/* How well a non-blocking call overlaps with a program that does something else.
 *
 *   overlap BYTES...
 *
 * For each call and size of its largest buffer, prints the microseconds that the call takes alone;
 * the share of that which is left for MPI_Wait after a sleep of twice as long; and how often it has
 * to be tested, with 2 ms between the tests. Each is the median of five, on the slowest rank.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum kind { IALLREDUCE, IBCAST, IALLTOALL, KINDS };
enum way { ALONE, AFTER_SLEEP, TESTED };
enum { SAMPLES = 5, WARM_UP = 20 };

static int ranks, count;
static double *input, *output;

static void sleep_for(double seconds)
{
    long nanoseconds = (long)(seconds * 1e9);
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

static double sample(enum kind kind, enum way way, double sleep)
{
    MPI_Request request;
    int block = count < ranks ? 1 : count / ranks, tests = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (kind == IALLREDUCE)
        MPI_Iallreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    else if (kind == IBCAST)
        MPI_Ibcast(output, count, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Ialltoall(input, block, MPI_DOUBLE, output, block, MPI_DOUBLE, MPI_COMM_WORLD,
                      &request);
    for (int done = way != TESTED; !done; tests++) {
        sleep_for(sleep);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    if (way == AFTER_SLEEP) {
        sleep_for(sleep);
        start = MPI_Wtime();
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double result = way == TESTED ? tests : MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return result;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(enum kind kind, enum way way, double sleep)
{
    double samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = sample(kind, way, sleep);
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    return samples[SAMPLES / 2];
}

int main(int argc, char **argv)
{
    static const char *const names[KINDS] = {"iallreduce", "ibcast", "ialltoall"};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i < argc; i++) {
        count = (int)((strtol(argv[i], NULL, 0) + 7) / 8);
        input = calloc((size_t)count + ranks, sizeof *input);
        output = calloc((size_t)count + ranks, sizeof *output);
        for (enum kind kind = 0; kind < KINDS; kind++) {
            for (int call = 0; call < (count < 1000 ? WARM_UP : 2); call++)
                sample(kind, ALONE, 0);
            double alone = median(kind, ALONE, 0), left = median(kind, AFTER_SLEEP, 2 * alone);
            double tests = median(kind, TESTED, 2e-3);
            if (rank == 0)
                printf("%-10s %9s B %12.1f us %6.1f%% in MPI_Wait %5.0f tests\n", names[kind],
                       argv[i], 1e6 * alone, 100 * left / alone, tests);
        }
        free(input);
        free(output);
    }
    return MPI_Finalize();
}
