/* Programs made of named scenarios, and loops over every collective and form. */
#ifndef HARNESS_SCENARIO_H
#define HARNESS_SCENARIO_H

#include "call.h"
#include "usage.h"

#define WORLD MPI_COMM_WORLD
#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

/* Small calls after which a communicator, or a persistent request, uses shared memory. */
enum { CALLS_TO_ATTACH = 24 };

struct scenario {
    const char *name;
    void (*run)(void);
};

/* A whole main function. Runs the scenarios that the arguments name. */
int run_scenarios(int argc, char **argv, const struct scenario *scenarios, int count);
/* Prints the line that tells the scripts that all ranks got this far. */
void report_passed(const char *name);

/* Steps `spec` through each form of each collective with these traits, from the zeroed state on.
 * The root and the seed change as well. */
bool next_variant(struct spec *spec, int *state, unsigned traits);
#define FOR_VARIANTS(spec, traits) for (int state = 0; next_variant(&(spec), &state, traits);)

void check_variants(struct spec spec, unsigned traits, MPI_Comm comm);
/* Makes calls until the communicator has earned its shared memory. */
void warm_up(MPI_Comm comm);
MPI_Comm duplicate(MPI_Comm comm);

#endif
