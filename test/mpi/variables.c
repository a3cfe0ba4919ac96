/* The component as a tool sees it through MPI_T, which starts before MPI_Init.
 * Prints the parameters that the arguments name, and checks the counters. */
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 30, INTS = 5 };
enum { COUNT, BYTES, SECONDS, FALLBACKS, PEERS, SHM_MESSAGES, COUNTERS };

static MPI_T_pvar_session session;

static void print_parameter(const char *name)
{
    int index;
    int count;
    MPI_T_cvar_handle handle;
    REQUIRE(MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS, "no parameter %s", name);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    char *text = allocate(count + 1, sizeof(long));
    MPI_T_cvar_read(handle, text);
    if (rank_in(WORLD) == 0)
        printf("%s=%s\n", name, text);
    REQUIRE(MPI_T_cvar_write(handle, text) != MPI_SUCCESS, "%s can be written", name);
    MPI_T_cvar_handle_free(&handle);
    free(text);
}

static MPI_T_pvar_handle start_counter(const char *prefix, const char *suffix, int class)
{
    char name[96];
    int index;
    int count;
    MPI_T_pvar_handle handle;
    snprintf(name, sizeof name, "coll_sparse_%s%s", prefix, suffix);
    REQUIRE(MPI_T_pvar_get_index(name, class, &index) == MPI_SUCCESS, "no variable %s", name);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    MPI_T_pvar_start(session, handle);
    return handle;
}

/* Sums over the ranks what the counters say about some calls of one collective. */
static void count_calls(const struct spec *spec, double sums[COUNTERS])
{
    const char *name = sparse_collectives[spec->collective].name;
    MPI_T_pvar_handle handles[COUNTERS] = {
        start_counter(name, "_calls", MPI_T_PVAR_CLASS_COUNTER),
        start_counter(name, "_bytes", MPI_T_PVAR_CLASS_AGGREGATE),
        start_counter(name, "_seconds", MPI_T_PVAR_CLASS_TIMER),
        start_counter("fallbacks", "", MPI_T_PVAR_CLASS_COUNTER),
        start_counter("peers", "", MPI_T_PVAR_CLASS_COUNTER),
        start_counter("shm_messages", "", MPI_T_PVAR_CLASS_COUNTER)};
    call_check(spec, WORLD, CALLS);
    for (int i = 0; i < COUNTERS; i++) {
        unsigned long long whole = 0;
        MPI_T_pvar_read(session, handles[i], i == SECONDS ? (void *)&sums[i] : &whole);
        sums[i] = i == SECONDS ? sums[i] : (double)whole;
        MPI_T_pvar_stop(session, handles[i]);
        MPI_T_pvar_handle_free(session, &handles[i]);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, COUNTERS, MPI_DOUBLE, MPI_SUM, WORLD);
}

/* On several nodes, with scan left to the previous module. */
static void check_counters(void)
{
    struct spec spec = {.count = INTS};
    double calls = CALLS * size_of(WORLD);
    double peers = 0;
    FOR_VARIANTS (spec, 0) {
        double sums[COUNTERS];
        bool falls_back = spec.collective == SPARSE_SCAN;
        bool all_pairs = spec.collective == SPARSE_ALLTOALLV || spec.collective == SPARSE_ALLTOALLW;
        double bytes = spec.collective == SPARSE_BARRIER ? 0 : calls * INTS * sizeof(int);
        bytes *= all_pairs || spec_reduces_and_scatters(&spec) ? size_of(WORLD) : 1;
        count_calls(&spec, sums);
        peers += sums[PEERS];
        if (falls_back && spec.form == PERSISTENT)
            continue; /* sparse never sees the starts of another component's request */
        REQUIRE(sums[COUNT] == calls, "%.0f calls, not %.0f", sums[COUNT], calls);
        REQUIRE(sums[BYTES] == bytes, "%.0f bytes, not %.0f", sums[BYTES], bytes);
        REQUIRE(sums[SECONDS] > 0, "no time was counted");
        REQUIRE(sums[FALLBACKS] == (falls_back ? calls : 0), "%.0f fallbacks", sums[FALLBACKS]);
        REQUIRE((sums[SHM_MESSAGES] == 0) == falls_back, "%.0f messages", sums[SHM_MESSAGES]);
    }
    REQUIRE(peers > 0, "no peers were counted");
}

int main(int argc, char **argv)
{
    int level;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    MPI_Init(NULL, NULL);
    report_context_on_signals();
    for (int i = 1; i < argc; i++)
        print_parameter(argv[i]);
    MPI_T_pvar_session_create(&session);
    check_counters();
    MPI_T_pvar_session_free(&session);
    check_variants((struct spec){.count = 1}, 0, MPI_COMM_SELF); /* needs the stock components */
    report_passed("variables");
    MPI_T_finalize();
    return MPI_Finalize();
}
