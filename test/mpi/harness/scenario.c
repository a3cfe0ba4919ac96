#include "scenario.h"

#include <stdio.h>
#include <string.h>

void report_passed(const char *name)
{
    MPI_Barrier(WORLD);
    if (rank_in(WORLD) == 0)
        printf("passed %s\n", name);
    fflush(stdout);
}

int run_scenarios(int argc, char **argv, const struct scenario *scenarios, int count)
{
    REQUIRE(argc > 1, "name a scenario, such as %s", scenarios->name);
    MPI_Init(NULL, NULL);
    report_context_on_signals();
    for (char **name = argv + 1; *name; name++) {
        const struct scenario *scenario = scenarios;
        while (strcmp(scenario->name, *name) != 0)
            REQUIRE(++scenario < scenarios + count, "unknown scenario \"%s\"", *name);
        set_context("%s", *name);
        scenario->run();
        report_passed(*name);
    }
    set_context("MPI_Finalize");
    return MPI_Finalize();
}

bool next_variant(struct spec *spec, int *state, unsigned traits)
{
    while (*state < SPARSE_DENSE_COLLECTIVES * FORMS) {
        spec->collective = (enum sparse_collective)(*state / FORMS);
        spec->form = (enum form)(*state % FORMS);
        spec->root++;
        spec->seed++;
        ++*state;
        if ((sparse_collectives[spec->collective].traits & traits) == traits)
            return true;
    }
    return false;
}

void check_variants(struct spec spec, unsigned traits, MPI_Comm comm)
{
    FOR_VARIANTS (spec, traits)
        call_check(&spec, comm, 1);
}

void warm_up(MPI_Comm comm)
{
    for (enum form form = BLOCKING; form <= NONBLOCKING; form++)
        call_check(&(struct spec){.collective = SPARSE_ALLREDUCE, .form = form, .count = 1}, comm,
                   CALLS_TO_ATTACH);
    /* Calls of unknown size have lanes of their own. */
    call_check(&(struct spec){SPARSE_GATHERV, NONBLOCKING, .count = 1}, comm, CALLS_TO_ATTACH);
}

MPI_Comm duplicate(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    return copy;
}
