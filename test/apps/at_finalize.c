/* Preloaded in each rank. On entering MPI_Finalize, appends "seconds connections" to the file that
 * AT_FINALIZE_LOG names: the time since the program was loaded, and its links to other nodes.
 *
 * No link is missed, since Open MPI closes none until every rank has entered MPI_Finalize.
 */
#include "../bench/connections.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double started;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

__attribute__((constructor)) static void start(void)
{
    started = now();
}

/* Open MPI's Fortran bindings call this name, not MPI_Finalize. */
int PMPI_Finalize(void)
{
    double seconds = now() - started;
    const char *path = getenv("AT_FINALIZE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log || fprintf(log, "%.3f %d\n", seconds, count_connections()) < 0 || fclose(log) != 0)
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    int (*finalize)(void) = (int (*)(void))dlsym(RTLD_NEXT, "PMPI_Finalize");
    return finalize();
}

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}
