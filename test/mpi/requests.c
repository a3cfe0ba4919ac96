/* Requests beside the rest of Open MPI, which has tags of its own and reads a call's arrays. */
#include "harness/scenario.h"

enum { IN_FLIGHT = 120 };

static MPI_Comm ring(MPI_Comm comm, bool reorder)
{
    int rank = rank_in(comm), next = (rank + 1) % size_of(comm);
    MPI_Comm graph;
    MPI_Dist_graph_create(comm, 1, &rank, &(int){1}, &next, &(int){1}, MPI_INFO_NULL, reorder,
                          &graph);
    return graph;
}

/* Some ranks have a request with each of a new communicator's first tags under way, while Open MPI
 * sends its own messages. Only persistent requests may start later on one rank. */
static void check_beside_graph(struct spec spec, int late_rank)
{
    MPI_Comm comm = duplicate(WORLD);
    bool late = spec.form == PERSISTENT && rank_in(comm) == late_rank;
    struct call *calls[IN_FLIGHT];
    set_context("%s", spec_text(&spec));
    for (int i = 0; i < IN_FLIGHT; i++, spec.seed++)
        calls[i] = call_new(&spec, comm);
    for (int i = 0; !late && i < IN_FLIGHT; i++)
        call_start(calls[i]);
    MPI_Comm graph = ring(comm, true);
    for (int i = 0; late && i < IN_FLIGHT; i++)
        call_start(calls[i]);
    for (int i = 0; i < IN_FLIGHT; i++) {
        call_finish(calls[i]);
        call_free(calls[i]);
    }
    call_check(&(struct spec){SPARSE_ALLGATHER, .count = 1}, graph, 1);
    MPI_Comm_free(&graph);
    MPI_Comm_free(&comm);
}

static void foreign_tags(void)
{
    struct spec spec = {.count = 1};
    FOR_VARIANTS (spec, 0)
        for (int late_rank = 0; spec.form != BLOCKING && late_rank < 2; late_rank++)
            check_beside_graph(spec, late_rank);
}

/* With more neighbours than ranks, with fewer, and with none. */
static void topologies(void)
{
    enum { DIMENSIONS = 12 };
    int sizes[DIMENSIONS] = {0}, periodic[DIMENSIONS] = {0};
    MPI_Comm comms[3] = {ring(WORLD, false)};
    MPI_Dims_create(size_of(WORLD), DIMENSIONS, sizes);
    MPI_Cart_create(WORLD, DIMENSIONS, sizes, periodic, false, &comms[1]);
    MPI_Dist_graph_create(WORLD, 0, sizes, sizes, sizes, sizes, MPI_INFO_NULL, false, &comms[2]);
    for (int i = 0; i < LENGTH(comms); i++) {
        for (int variant = 0; variant < 4; variant++)
            check_variants((struct spec){.count = variant % 2 ? 9000 : 2,
                                         .layout = LAYOUT_VECTOR,
                                         .op = OP_USER_SUM,
                                         .in_place = variant / 2,
                                         .free_early = true},
                           0, comms[i]);
        MPI_Comm_free(&comms[i]);
    }
}

/* Those with nothing to do start and end in one array with the others. */
static void empty_among_others(void)
{
    struct spec spec = {.op = OP_USER_SUM, .empty_types = true};
    FOR_VARIANTS (spec, 0) {
        if (spec.form != PERSISTENT)
            continue;
        set_context("%s", spec_text(&spec));
        struct spec full = {spec.collective, PERSISTENT, .count = 3};
        struct call *calls[] = {call_new(&spec, WORLD), call_new(&full, WORLD)};
        MPI_Request requests[] = {calls[0]->request, calls[1]->request};
        for (int round = 0; round < 2; round++) {
            call_fill(calls[0]);
            call_fill(calls[1]);
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(*.MPI-Checker)
            call_verify(calls[0]);
            call_verify(calls[1]);
        }
        call_free(calls[0]);
        call_free(calls[1]);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(foreign_tags), SCENARIO(topologies),
                                                SCENARIO(empty_among_others)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
