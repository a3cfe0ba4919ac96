/* Errors, and jobs that end badly. */
#include "harness/scenario.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int handled_class;

static void handle(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    MPI_Error_class(*error, &handled_class);
}

/* On two ranks. Rank 1 has less room than rank 0 sends it. */
static void truncation(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(handle, &handler);
    /* Open MPI 4.1 gives the error of any collective's request to this communicator's handler. */
    if (OMPI_MAJOR_VERSION < 5)
        MPI_Comm_set_errhandler(WORLD, handler);
    struct spec spec = {.count = rank_in(WORLD) == 0 ? 8 : 2};
    FOR_VARIANTS (spec, 0) {
        bool from_root = spec.collective == SPARSE_BCAST || spec.collective == SPARSE_SCATTER;
        bool to_root = spec.collective == SPARSE_GATHER || spec.collective == SPARSE_REDUCE;
        if (!from_root && !to_root && spec.collective != SPARSE_SCAN &&
            spec.collective != SPARSE_EXSCAN)
            continue; /* rank 0 could wait for ever for an answer */
        spec.root = to_root;
        set_context("%s", spec_text(&spec));
        MPI_Comm comm = duplicate(WORLD);
        MPI_Comm_set_errhandler(comm, handler);
        struct call *call = call_new(&spec, comm);
        handled_class = MPI_SUCCESS;
        int error = spec.form == PERSISTENT ? MPI_Start(&call->request) : call_invoke(call);
        if (error == MPI_SUCCESS)
            error = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
        REQUIRE(handled_class == (call->rank == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS) &&
                    (error != MPI_SUCCESS) == (call->rank == 1),
                "the handler saw class %d, and the call returned %d", handled_class, error);
        call_free(call);
        MPI_Barrier(WORLD);
    }
    MPI_Errhandler_free(&handler);
}

/* The standard forbids them, but programs that work with stock Open MPI have them. On two ranks. */
static void long_receive_counts(void)
{
    enum { SENT = 1000, ROOM = 100000 };
    char *blocks = allocate(2, ROOM), mine[SENT];
    for (char round = 1; round <= 2; round++) {
        memset(mine, round, SENT);
        MPI_Gatherv(mine, SENT, MPI_CHAR, blocks, (int[]){SENT, ROOM}, (int[]){0, ROOM}, MPI_CHAR,
                    0, WORLD);
        REQUIRE(rank_in(WORLD) != 0 || memcmp(blocks + ROOM, mine, SENT) == 0, "round %d is wrong",
                round);
    }
    free(blocks);
}

/* Returns on the last rank, while the others wait for it in a collective. */
static void get_busy(void)
{
    warm_up(WORLD);
    REQUIRE(usage_now().shared > 0, "no shared memory is in use");
    report_passed("attaching");
    if (rank_in(WORLD) < size_of(WORLD) - 1)
        MPI_Barrier(WORLD);
    pause_for(100);
}

static void aborted(void)
{
    get_busy();
    MPI_Abort(WORLD, 3);
}

static void killed(void)
{
    get_busy();
    raise(SIGKILL);
}

/* On one host, a rank's parent is mpirun. */
static void interrupted(void)
{
    get_busy();
    kill(getppid(), SIGINT);
    pause();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(truncation), SCENARIO(long_receive_counts),
                                                SCENARIO(aborted), SCENARIO(killed),
                                                SCENARIO(interrupted)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
