/* Progress, and the order of calls among themselves and beside Open MPI's own. */
#include "harness/scenario.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { SLOW_MILLISECONDS = 2, IDUPS = 10, IN_FLIGHT = 400 };

/* call_finish overwrites the send buffer, which must not reach the slow rank. */
static void slow_rank(void)
{
    for (int round = 0; round < 4; round++) {
        struct spec spec = {.count = round % 2 ? 40000 : 2};
        FOR_VARIANTS (spec, 0) {
            set_context("%s", spec_text(&spec));
            struct call *call = call_new(&spec, WORLD);
            bool slow = call->rank == (spec.root + round / 2) % call->ranks;
            for (int repeat = 0; repeat < 2; repeat++) {
                pause_for(slow && repeat == 0 ? SLOW_MILLISECONDS : 0);
                call_start(call);
                pause_for(slow && repeat == 1 ? SLOW_MILLISECONDS : 0);
                call_finish(call);
            }
            call_free(call);
        }
    }
}

/* The emulated nodes all share this clock. */
static long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void barrier_waits(void)
{
    for (enum form form = 0; form < FORMS; form++) {
        struct call *call = call_new(&(struct spec){SPARSE_BARRIER, .form = form}, WORLD);
        for (int round = 0; round < CALLS_TO_ATTACH + call->ranks; round++) {
            pause_for(call->rank == round % call->ranks ? SLOW_MILLISECONDS : 0);
            long last_entry = nanoseconds();
            call_start(call);
            call_finish(call);
            long own_exit = nanoseconds();
            MPI_Allreduce(MPI_IN_PLACE, &last_entry, 1, MPI_LONG, MPI_MAX, WORLD);
            REQUIRE(own_exit >= last_entry, "left a %s barrier early", form_names[form]);
        }
        call_free(call);
    }
}

/* The sender cannot enter the collective until the receiver, inside it, has made progress. */
static void progress_while_waiting(void)
{
    char *message = allocate(4, MIB);
    struct spec spec = {.count = 5};
    FOR_VARIANTS (spec, 0) {
        set_context("%s", spec_text(&spec));
        struct call *call = call_new(&spec, WORLD);
        MPI_Request request = MPI_REQUEST_NULL;
        int sender = call->spec.root;
        int receiver = (sender + 1) % call->ranks;
        if (call->rank == receiver)
            MPI_Irecv(message, 4 * MIB, MPI_BYTE, sender, 0, WORLD, &request);
        if (call->rank == sender)
            MPI_Ssend(message, 4 * MIB, MPI_BYTE, receiver, 0, WORLD);
        call_start(call);
        call_finish(call);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        call_free(call);
    }
    free(message);
}

static long times_asleep(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Rank 1 has gone to sleep by the time that its leader needs its progress. */
static void progress_while_asleep(void)
{
    int rank = rank_in(WORLD), message = 0;
    warm_up(WORLD);
    long before = times_asleep();
    for (int round = 0; round < 10; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (rank == 1)
            MPI_Irecv(&message, 1, MPI_INT, 0, 0, WORLD, &request);
        if (rank == 0) {
            pause_for(round * round);
            MPI_Ssend(&round, 1, MPI_INT, 1, 0, WORLD);
        }
        call_check(&(struct spec){SPARSE_ALLREDUCE, .count = 3}, WORLD, 1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    REQUIRE(rank != 1 || times_asleep() > before, "rank 1 never slept");
}

static void use_and_free(MPI_Comm *comm)
{
    call_check(&(struct spec){SPARSE_ALLREDUCE, .count = 3}, *comm, 1);
    MPI_Comm_free(comm);
}

static void many_idups(void)
{
    MPI_Comm parent = duplicate(WORLD);
    for (int round = 0; round < 3; round++) {
        MPI_Comm copies[IDUPS];
        MPI_Request requests[IDUPS];
        for (int i = 0; i < IDUPS; i++)
            MPI_Comm_idup(parent, &copies[i], &requests[i]);
        MPI_Waitall(IDUPS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < IDUPS; i++)
            use_and_free(&copies[i]);
    }
    MPI_Comm_free(&parent);
}

/* One rank's idup is a step further than the others' when the parent's calls come. */
static void check_beside_idup(const struct spec *spec, int repeats)
{
    MPI_Comm parent = duplicate(WORLD);
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_idup(parent, &copy, &request);
    for (int polls = 0, done; polls < 20 && rank_in(parent) == spec->root % size_of(parent);
         polls++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    call_check(spec, parent, repeats);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(&copy);
    MPI_Comm_free(&parent);
}

static void first_call_beside_idup(void)
{
    for (int count = 1; count <= 30000; count *= 30000) {
        struct spec spec = {.count = count};
        FOR_VARIANTS (spec, 0)
            check_beside_idup(&spec, 1);
    }
}

/* These look just like the ones that the idup issues. */
static void iallreduces_beside_idup(void)
{
    for (int round = 0; round < 12; round++)
        check_beside_idup(&(struct spec){SPARSE_ALLREDUCE, NONBLOCKING, .root = round, .count = 1,
                                         .op = round % 2 ? OP_MAX : OP_MIN},
                          CALLS_TO_ATTACH);
}

/* MPI_Dist_graph_create receives from any source, on tags among the non-blocking collectives'. */
static void check_dist_graph(MPI_Comm comm)
{
    int rank = rank_in(comm);
    int next = (rank + 1) % size_of(comm);
    int sources;
    int destinations;
    int weighted;
    MPI_Comm graph;
    MPI_Dist_graph_create(comm, 1, &rank, &(int){1}, &next, &(int){1}, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &sources, &destinations, &weighted);
    REQUIRE(sources == 1 && destinations == 1, "%d edges in and %d out", sources, destinations);
    use_and_free(&graph);
}

static void hundreds_in_flight(void)
{
    MPI_Comm comm = duplicate(WORLD);
    struct call *calls[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++) {
        struct spec spec = {i % 2 ? SPARSE_BARRIER : i / 2 % SPARSE_DENSE_COLLECTIVES, NONBLOCKING,
                            .root = i, .count = 2, .seed = i};
        calls[i] = call_new(&spec, comm);
        call_start(calls[i]);
        spec.form = BLOCKING;
        if (i % 25 == 24) {
            call_check(&spec, comm, 1);
            check_dist_graph(comm);
        }
    }
    for (int i = 0; i < IN_FLIGHT; i++) {
        struct call *call = calls[rank_in(comm) % 2 ? i : IN_FLIGHT - 1 - i];
        call_finish(call);
        call_free(call);
    }
    MPI_Comm_free(&comm);
}

static void communicator_freed_early(void)
{
    struct spec spec = {.count = 9000};
    FOR_VARIANTS (spec, 0) {
        MPI_Comm comm = duplicate(WORLD);
        set_context("%s", spec_text(&spec));
        struct call *call = call_new(&spec, comm);
        call_start(call);
        MPI_Comm_free(&comm);
        call_finish(call);
        call_free(call);
    }
}

/* A collective's messages must not match the user's wildcard. */
static void wildcard_receive(void)
{
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    check_variants((struct spec){.count = 1}, 0, WORLD);
    MPI_Send(&(int){42}, 1, MPI_INT, rank_in(WORLD), 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(received == 42, "the wildcard received %d", received);
}

/* Rank 0 is so slow that it never waits in a collective, yet it must acknowledge the send. */
static void progress_without_waiting(void)
{
    int rank = rank_in(WORLD), message = 0, done = 0, all = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    warm_up(WORLD);
    if (rank == 0)
        MPI_Irecv(&message, 1, MPI_INT, 1, 0, WORLD, &request);
    pause_for(rank == 1 ? SLOW_MILLISECONDS : 0);
    if (rank == 1)
        MPI_Issend(&message, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int round = 0; round < 200 && !all; round++) {
        pause_for(rank == 0 ? 2 * SLOW_MILLISECONDS : 0);
        if (rank == 1)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Allreduce(&done, &all, 1, MPI_INT, MPI_SUM, WORLD);
    }
    REQUIRE(all == 1, "%d sends ended", all);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

/* Rank 0 makes its first call on one communicator while the others still wait for two idups. */
static void first_call_holds_up_no_idup(void)
{
    MPI_Comm parent = duplicate(WORLD), unused = duplicate(WORLD), made[2];
    MPI_Request requests[2];
    pause_for(rank_in(WORLD) ? 50 : 0);
    MPI_Comm_idup(WORLD, &made[0], &requests[0]);
    MPI_Comm_idup(parent, &made[1], &requests[1]);
    if (rank_in(WORLD))
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    int most = rank_in(WORLD) == 1;
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_SUM, unused);
    REQUIRE(most == 1, "the sum is %d", most);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm *all[] = {&parent, &unused, &made[0], &made[1]};
    for (int i = 0; i < 4; i++)
        MPI_Comm_free(all[i]);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(slow_rank),
                                                SCENARIO(barrier_waits),
                                                SCENARIO(progress_while_waiting),
                                                SCENARIO(progress_while_asleep),
                                                SCENARIO(progress_without_waiting),
                                                SCENARIO(first_call_holds_up_no_idup),
                                                SCENARIO(many_idups),
                                                SCENARIO(first_call_beside_idup),
                                                SCENARIO(iallreduces_beside_idup),
                                                SCENARIO(hundreds_in_flight),
                                                SCENARIO(communicator_freed_early),
                                                SCENARIO(wildcard_receive)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
