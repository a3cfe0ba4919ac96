/* FFTW's distributed transforms, forward and back, of a square and of cubes. The spectrum stays
 * transposed, which saves every second exchange.
 *
 * Prints "answer NAME VALUE" for a checksum of each spectrum, and "seconds: S" for the transforms
 * without their planning. Fails unless the way back gives the input again.
 */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
/* Planning by measurement would give the runs that are compared different plans. */
#define FLAGS (FFTW_ESTIMATE | FFTW_DESTROY_INPUT)
enum { ROUND_TRIPS = 4 };

/* Sides that the ranks do not divide make FFTW call MPI_Alltoallv in place of MPI_Alltoall. */
static const struct shape {
    const char *name;
    int dimensions;
    ptrdiff_t sides[3];
} shapes[] = {
    {"500x500", 2, {500, 500}}, {"64x64x64", 3, {64, 64, 64}}, {"90x90x90", 3, {90, 90, 90}}};

/* This rank's elements, in the input and in the spectrum alike, since the sides are equal. */
struct part {
    ptrdiff_t first, count, room, total;
};

static struct part part_of(const struct shape *shape)
{
    struct part part = {.total = shape->sides[0]};
    ptrdiff_t count, first;
    part.room =
        shape->dimensions == 1
            ? fftw_mpi_local_size_1d(part.total, WORLD, FFTW_FORWARD,
                                     FLAGS | FFTW_MPI_TRANSPOSED_OUT, &part.count, &part.first,
                                     &count, &first)
            : fftw_mpi_local_size(shape->dimensions, shape->sides, WORLD, &part.count, &part.first);
    for (int i = 1; i < shape->dimensions; i++) {
        part.first *= shape->sides[i];
        part.count *= shape->sides[i];
        part.total *= shape->sides[i];
    }
    return part;
}

static double complex value_at(ptrdiff_t index)
{
    return sin((double)index) + I * cos(pow((double)(index % 1009), 2));
}

/* Returns the seconds of the round trips. */
static double transform(const struct shape *shape, int rank)
{
    struct part part = part_of(shape);
    double complex *data = fftw_alloc_complex(part.room), *spectrum = fftw_alloc_complex(part.room);
    fftw_plan forward = fftw_mpi_plan_dft(shape->dimensions, shape->sides, data, spectrum, WORLD,
                                          FFTW_FORWARD, FLAGS | FFTW_MPI_TRANSPOSED_OUT);
    fftw_plan back = fftw_mpi_plan_dft(shape->dimensions, shape->sides, spectrum, data, WORLD,
                                       FFTW_BACKWARD, FLAGS | FFTW_MPI_TRANSPOSED_IN);
    if (!data || !spectrum || !forward || !back)
        abort();
    for (ptrdiff_t i = 0; i < part.count; i++)
        data[i] = value_at(part.first + i);

    double checksum = 0, error = 0;
    MPI_Barrier(WORLD);
    double seconds = -MPI_Wtime();
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        fftw_execute(forward);
        for (ptrdiff_t i = 0; trip == 0 && i < part.count; i++)
            checksum += creal(spectrum[i] * value_at(part.first + i));
        fftw_execute(back);
        for (ptrdiff_t i = 0; i < part.count; i++)
            data[i] /= (double)part.total;
    }
    seconds += MPI_Wtime();

    for (ptrdiff_t i = 0; i < part.count; i++)
        error += cabs(data[i] - value_at(part.first + i));
    if (!(error < 1e-6)) {
        fprintf(stderr, "%s: rank %d is off by %g\n", shape->name, rank, error);
        MPI_Abort(WORLD, EXIT_FAILURE);
    }
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    if (rank == 0)
        printf("%s took %.3f s\nanswer %s %.15g\n", shape->name, seconds, shape->name, checksum);
    fftw_destroy_plan(forward);
    fftw_destroy_plan(back);
    fftw_free(data);
    fftw_free(spectrum);
    return seconds;
}

int main(int argc, char **argv)
{
    int rank;
    double seconds = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    fftw_mpi_init();
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        seconds += transform(&shapes[i], rank);
    if (rank == 0)
        printf("seconds: %.3f\n", seconds);
    fftw_mpi_cleanup();
    return MPI_Finalize();
}
