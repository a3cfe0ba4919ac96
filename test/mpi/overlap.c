/* Non-blocking calls beside each other, and beside a program that computes. */
#include "harness/scenario.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 1, MEDIUM = 50000, LARGE = 1000000, PATIENCE_MILLISECONDS = 10000 };

/* Rank 1 enters a reduce only once the bcast behind it has ended on rank 0. */
static void passes_a_reduce(int count, MPI_Comm comm)
{
    struct spec first = {SPARSE_REDUCE, NONBLOCKING, .root = 0, .count = count};
    struct spec second = {SPARSE_BCAST, NONBLOCKING, .root = size_of(comm) - 1, .count = SMALL};
    struct call *reduce = call_new(&first, comm), *bcast = call_new(&second, comm);
    set_context("behind %s", spec_text(&first));
    if (reduce->rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    call_start(reduce);
    call_start(bcast);
    call_finish(bcast);
    if (reduce->rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
    call_finish(reduce);
    call_free(reduce);
    call_free(bcast);
}

/* Rank 1 must carry no link that the bcast takes to rank 0. */
static void small_passes_large(void)
{
    warm_up(WORLD);
    passes_a_reduce(MEDIUM, WORLD);
    passes_a_reduce(LARGE, WORLD);
}

static void small_passes_small(void)
{
    warm_up(WORLD);
    passes_a_reduce(SMALL, WORLD);
}

/* One rank is far ahead of another, so its later calls could fill the slots that earlier need. */
static void one_rank_lags(void)
{
    enum { CALLS = 300, EARLY = 3, COUNT = 1000 };
    struct call *calls[CALLS];
    warm_up(WORLD);
    for (int lagging = 0; lagging < size_of(WORLD); lagging++) {
        for (int i = 0; i < CALLS; i++) {
            struct spec spec = {i < EARLY ? SPARSE_ALLREDUCE : SPARSE_BCAST, NONBLOCKING,
                                .root = lagging + 1, .count = COUNT, .seed = i};
            calls[i] = call_new(&spec, WORLD);
        }
        for (int i = 0; i < (calls[0]->rank == lagging ? EARLY : CALLS); i++)
            call_start(calls[i]);
        for (int i = 0; i < EARLY; i++)
            call_finish(calls[i]);
        MPI_Barrier(WORLD);
        for (int i = EARLY; calls[0]->rank == lagging && i < CALLS; i++)
            call_start(calls[i]);
        for (int i = CALLS; i-- > EARLY;)
            call_finish(calls[i]);
        for (int i = 0; i < CALLS; i++)
            call_free(calls[i]);
    }
}

/* The script counts the messages. */
static void a_thousand_sums(void)
{
    enum { CALLS = 1000 };
    static int sums[CALLS];
    static MPI_Request requests[CALLS];
    for (int i = 0; i < CALLS; i++) {
        sums[i] = i;
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    }
    MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < CALLS; i++)
        REQUIRE(sums[i] == i * size_of(WORLD), "sum %d is %d", i, sums[i]);
}

/* The script checks that writers have lent their memory. */
static void seldom_tested(void)
{
    struct spec spec = {.count = LARGE / 2};
    FOR_VARIANTS (spec, 0) {
        set_context("%s", spec_text(&spec));
        struct call *call = spec.form == NONBLOCKING ? call_new(&spec, WORLD) : NULL;
        for (int repeat = 0; call && repeat < 2; repeat++) {
            call_start(call);
            for (int done = 0; !done; MPI_Test(&call->request, &done, MPI_STATUS_IGNORE))
                pause_for(1);
            call_finish(call);
        }
        if (call)
            call_free(call);
    }
}

/* Each rank stays out of MPI until its result is there. */
static void ends_unattended(void)
{
    const int counts[] = {SMALL, MEDIUM, LARGE};
    for (int i = 0; i < 2 * LENGTH(counts); i++) {
        struct spec spec = {SPARSE_ALLREDUCE, i % 2 ? PERSISTENT : NONBLOCKING,
                            .count = counts[i / 2]};
        set_context("%s", spec_text(&spec));
        struct call *call = call_new(&spec, WORLD);
        call_start(call);
        call_finish(call);
        call_fill(call);
        char *before =
            memcpy(allocate(call->output.bytes, 1), call->output.memory, call->output.bytes);
        size_t last = call->output.base - call->output.memory + (spec.count - 1) * sizeof(int);
        if (spec.form == PERSISTENT)
            MPI_Start(&call->request);
        else
            call_invoke(call);
        for (int waited = 0; !memcmp(before + last, call->output.memory + last, sizeof(int));
             pause_for(1))
            REQUIRE(waited++ < PATIENCE_MILLISECONDS, "the call does not advance");
        call_finish(call);
        call_free(call);
        free(before);
    }
}

/* The thread is busy with a barrier, and only the program's tests can end the idups. */
static void idups_tested_seldom(void)
{
    MPI_Comm other = duplicate(WORLD), made[2];
    MPI_Request barrier, idups[2];
    if (rank_in(WORLD) > 0)
        MPI_Ibarrier(other, &barrier);
    for (int i = 0; i < 2; i++)
        MPI_Comm_idup(WORLD, &made[i], &idups[i]);
    for (int done = 0, waited = 0; !done; MPI_Testall(2, idups, &done, MPI_STATUSES_IGNORE)) {
        REQUIRE((waited += 10) < PATIENCE_MILLISECONDS, "the idups do not end");
        pause_for(10);
    }
    MPI_Barrier(WORLD);
    if (rank_in(WORLD) == 0)
        MPI_Ibarrier(other, &barrier);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&made[i]);
    MPI_Comm_free(&other);
}

/* The second duplicate has the context id of the first, whose call is all that a late rank knows.
 */
static void context_id_reused(void)
{
    for (int count = 1; count <= 2; count++) {
        MPI_Comm comm = duplicate(WORLD);
        for (int waited = 0, flag; count == 2 && rank_in(comm) == 1 && waited < 1000; waited++) {
            MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &flag, MPI_STATUS_IGNORE);
            pause_for(1);
        }
        call_check(&(struct spec){SPARSE_ALLREDUCE, NONBLOCKING, .count = count}, comm, 1);
        MPI_Comm_free(&comm);
    }
}

/* How often the progress thread has gone to sleep; it never runs for long without. */
static long naps_of_thread(void)
{
    glob_t tasks;
    long naps = -1;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &tasks) == 0, "no threads");
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char text[8192] = "";
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (file && fread(text, 1, sizeof text - 1, file) && strstr(text, "sparse-progress") &&
            strstr(text, "(sleeping)"))
            naps = strtol(strchr(strstr(text, "\nvoluntary_ctxt_switches"), ':') + 1, NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&tasks);
    return naps;
}

static void thread_sleeps(void)
{
    enum { QUIET_MILLISECONDS = 50 };
    warm_up(WORLD);
    long before = -1, after = -1;
    for (int waited = 0; after < 0 || after != before; waited += QUIET_MILLISECONDS) {
        REQUIRE(waited < PATIENCE_MILLISECONDS, "the thread is missing, or does not rest");
        before = naps_of_thread();
        pause_for(QUIET_MILLISECONDS);
        after = naps_of_thread();
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(small_passes_large), SCENARIO(small_passes_small),  SCENARIO(one_rank_lags),
        SCENARIO(a_thousand_sums),    SCENARIO(seldom_tested),       SCENARIO(ends_unattended),
        SCENARIO(thread_sleeps),      SCENARIO(idups_tested_seldom), SCENARIO(context_id_reused)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
