/* Times the reading of a rules file, as a process meets it in MPI_Init, and a search that fails. */
#include "../unit/rules_support.h"

#include <time.h>

enum { SEARCHES = 1000 };

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2, "usage: rules_speed FILE");
    double start = microseconds();
    struct sparse_rules *rules = new_rules();
    struct sparse_error error;
    REQUIRE(sparse_rules_add_file(rules, argv[1], &error), "%s", error.message);
    uint64_t hash = sparse_rules_hash(rules);
    double read = microseconds();
    int found = 0;
    for (int i = 0; i < SEARCHES; i++)
        found += !!sparse_rules_next(rules, NULL, SPARSE_ALLREDUCE, SPARSE_INTER_NODE, 1, i);
    printf("%zu rules, hash %016llx: read in %.0f us; %d of %d searches matched, %.2f us each\n",
           sparse_rules_count(rules), (unsigned long long)hash, read - start, found, SEARCHES,
           (microseconds() - read) / SEARCHES);
    sparse_rules_free(rules);
    return 0;
}
