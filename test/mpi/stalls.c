/* Ranks that are late, never come, or come to another call.
 *
 * Its environment gives LATE, the list of those ranks (default: the last); MILLISECONDS, how late
 * they are (default: 1000); and WARM, the number of calls that all make first (default: 0). With
 * OUTPUT, the file of the job's messages, that time runs from when the job has told of the stall.
 */
#include "harness/scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_BLOCK = 2 << 20, LATE_CALLS = 5, MOST_LOOKS = 1000 };

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static bool is_late(void)
{
    char *text = getenv("LATE");
    while (text && *text)
        if (strtol(text, &text, 10) == rank_in(WORLD))
            return true;
    return !text && rank_in(WORLD) == size_of(WORLD) - 1;
}

static int stalls_told(const char *path)
{
    char line[1000];
    int count = 0;
    FILE *file = fopen(path, "r");
    REQUIRE(file, "cannot read %s", path);
    while (fgets(line, sizeof line, file))
        count += strstr(line, "stalled for") != NULL;
    fclose(file);
    return count;
}

/* On a busy machine, no fixed time would be enough. */
static void stay_away(void)
{
    const char *path = getenv("OUTPUT");
    int before = path ? stalls_told(path) : 0;
    for (int looks = 0; path && looks < MOST_LOOKS && stalls_told(path) == before; looks++)
        pause_for(20);
    pause_for(setting("MILLISECONDS", 1000));
}

static void linger(void)
{
    if (is_late())
        stay_away();
}

static void make(enum sparse_collective collective, enum form form, MPI_Comm comm, int times)
{
    call_check(&(struct spec){.collective = collective, .form = form, .count = 2}, comm, times);
}

static void begin(void)
{
    make(SPARSE_ALLREDUCE, BLOCKING, WORLD, setting("WARM", 0));
}

static void late_in(enum form form)
{
    begin();
    struct call *call =
        call_new(&(struct spec){.collective = SPARSE_ALLREDUCE, .form = form, .count = 2}, WORLD);
    linger();
    call_start(call);
    call_finish(call);
    call_free(call);
}

static void blocking(void)
{
    late_in(BLOCKING);
}

static void nonblocking(void)
{
    late_in(NONBLOCKING);
}

static void persistent(void)
{
    late_in(PERSISTENT);
}

/* The others have long left, and are outside MPI too, when the root is still waiting. */
static void in_a_gather(void)
{
    linger();
    make(SPARSE_GATHER, BLOCKING, WORLD, 1);
    if (rank_in(WORLD) != 0 && !is_late())
        stay_away();
}

/* The root runs ahead until it has no room. */
static void in_many_bcasts(void)
{
    begin();
    linger();
    make(SPARSE_BCAST, BLOCKING, WORLD, 1000);
}

/* Ranks that wait for rank 0 in a second communicator are no cause. */
static void behind_another_wait(void)
{
    MPI_Comm pair, rest;
    MPI_Comm_split(WORLD, rank_in(WORLD) == 0 || is_late(), 0, &pair);
    MPI_Comm_split(WORLD, is_late(), 0, &rest);
    MPI_Comm_set_name(pair, "the pair");
    linger();
    MPI_Barrier(pair);
    MPI_Barrier(rest);
}

/* No rank waits long, though requests are pending for long. */
static void overlap(void)
{
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    pause_for(2 * setting("MILLISECONDS", 1000) + (is_late() ? 50 : 0));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void stopped(void)
{
    begin();
    if (is_late())
        raise(SIGSTOP);
    MPI_Barrier(WORLD);
}

static void in_a_receive(void)
{
    begin();
    make(SPARSE_BCAST, BLOCKING, WORLD, 1);
    if (is_late())
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void finalized(void)
{
    if (!is_late())
        return;
    MPI_Finalize();
    exit(0);
}

static void in_another_form(void)
{
    make(SPARSE_BARRIER, is_late() ? NONBLOCKING : BLOCKING, WORLD, 1);
}

static void sends_nothing(void)
{
    int ranks = size_of(WORLD), *counts = allocate(ranks, sizeof *counts);
    int *starts = allocate(ranks, sizeof *starts);
    char *mine = allocate(1, LONG_BLOCK), *all = allocate(ranks, LONG_BLOCK);
    for (int rank = 0; rank < ranks; rank++) {
        counts[rank] = LONG_BLOCK;
        starts[rank] = rank * LONG_BLOCK;
    }
    MPI_Gatherv(mine, is_late() ? 0 : LONG_BLOCK, MPI_CHAR, all, counts, starts, MPI_CHAR, 0,
                WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    free(counts), free(starts), free(mine), free(all);
}

/* With WARM, the root has filled a cell by the time that it sleeps, and the other rank finds it. */
static void skipped_bcast(void)
{
    begin();
    if (is_late())
        make(SPARSE_ALLREDUCE, BLOCKING, WORLD, 1);
    make(SPARSE_BCAST, BLOCKING, WORLD, 1);
    pause_for(setting("MILLISECONDS", 0));
}

/* The large calls and the small ones take different lanes. */
static void skipped_large_ibcast(void)
{
    struct spec large = {.collective = SPARSE_BCAST, .form = NONBLOCKING, .count = LONG_BLOCK / 8};
    for (int round = 0; round < 4; round++, large.seed++) {
        if (round != 1 || !is_late())
            call_check(&large, WORLD, 1);
        make(SPARSE_ALLREDUCE, NONBLOCKING, WORLD, 1);
    }
}

static void longer_on_a_duplicate(void)
{
    MPI_Comm comm = duplicate(WORLD);
    call_check(&(struct spec){.collective = SPARSE_BCAST, .count = 1 + is_late()}, comm, 1);
    MPI_Comm_free(&comm);
    duplicate(WORLD);
}

/* No data passes between the ranks of `comm` from here on. */
static void two_roots(enum form form, MPI_Comm comm)
{
    struct spec spec = {.collective = SPARSE_BCAST, .form = form, .root = is_late(), .count = 2};
    call_check(&spec, comm, 1);
}

static void two_roots_of_a_request(void)
{
    two_roots(PERSISTENT, WORLD);
}

static void two_roots_of_a_duplicate(void)
{
    two_roots(BLOCKING, duplicate(WORLD));
}

static void two_roots_of_a_freed_duplicate(void)
{
    MPI_Comm comm = duplicate(WORLD);
    two_roots(BLOCKING, comm);
    MPI_Comm_free(&comm);
}

static void skipped_last_call(void)
{
    MPI_Comm comm = duplicate(WORLD);
    make(SPARSE_BCAST, BLOCKING, comm, is_late() ? 1 : 2);
}

/* For the report: the root of the bcasts is rank 0, and so is that of the reduces. */
static void late_in_calls(enum sparse_collective collective)
{
    MPI_Comm comm = duplicate(WORLD);
    make(SPARSE_BARRIER, BLOCKING, comm, 1 + setting("WARM", 0));
    for (int i = 0; i < LATE_CALLS; i++) {
        linger();
        make(collective, BLOCKING, comm, 1);
        MPI_Barrier(WORLD);
    }
    MPI_Comm_free(&comm);
}

enum halo_fault { HALO_SKIPPED, HALO_GATHERED, HALO_LONGER, HALO_LATE };

/* On a ring. The first call is right, and a barrier follows the second. */
static void faulty_halo(enum halo_fault fault)
{
    MPI_Comm ring;
    int sent[4] = {0}, received[4], count = is_late() && fault == HALO_LONGER ? 2 : 1;
    MPI_Cart_create(WORLD, 1, (int[]){size_of(WORLD)}, (int[]){true}, false, &ring);
    MPI_Comm_set_name(ring, "the ring");
    MPI_Neighbor_alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, ring);
    if (fault == HALO_LATE)
        linger();
    if (is_late() && fault == HALO_GATHERED)
        MPI_Neighbor_allgather(sent, 1, MPI_INT, received, 1, MPI_INT, ring);
    else if (!is_late() || fault != HALO_SKIPPED)
        MPI_Neighbor_alltoall(sent, count, MPI_INT, received, count, MPI_INT, ring);
    MPI_Barrier(ring);
    MPI_Comm_free(&ring);
}

static void skipped_halo(void)
{
    faulty_halo(HALO_SKIPPED);
}

static void gathered_halo(void)
{
    faulty_halo(HALO_GATHERED);
}

static void longer_halo(void)
{
    faulty_halo(HALO_LONGER);
}

static void late_halo(void)
{
    faulty_halo(HALO_LATE);
}

static void late_allreduces(void)
{
    late_in_calls(SPARSE_ALLREDUCE);
}

static void late_bcasts(void)
{
    late_in_calls(SPARSE_BCAST);
}

static void late_reduces(void)
{
    late_in_calls(SPARSE_REDUCE);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(blocking),
                                                SCENARIO(nonblocking),
                                                SCENARIO(persistent),
                                                SCENARIO(in_a_gather),
                                                SCENARIO(in_many_bcasts),
                                                SCENARIO(behind_another_wait),
                                                SCENARIO(overlap),
                                                SCENARIO(stopped),
                                                SCENARIO(in_a_receive),
                                                SCENARIO(finalized),
                                                SCENARIO(in_another_form),
                                                SCENARIO(sends_nothing),
                                                SCENARIO(late_allreduces),
                                                SCENARIO(late_bcasts),
                                                SCENARIO(late_reduces),
                                                SCENARIO(skipped_bcast),
                                                SCENARIO(skipped_large_ibcast),
                                                SCENARIO(longer_on_a_duplicate),
                                                SCENARIO(two_roots_of_a_request),
                                                SCENARIO(two_roots_of_a_duplicate),
                                                SCENARIO(two_roots_of_a_freed_duplicate),
                                                SCENARIO(skipped_last_call),
                                                SCENARIO(skipped_halo),
                                                SCENARIO(gathered_halo),
                                                SCENARIO(longer_halo),
                                                SCENARIO(late_halo)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
