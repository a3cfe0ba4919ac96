/* Makes and checks the calls that the command line lists, for tests of the user's settings. */
#include "../bench/connections.h"
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: mpirun ... calls WORD...\n"
    "  COLLECTIVE, every             call it\n"
    "  blocking, nonblocking, persistent, matrices, bytes=N, times=N\n"
    "                                for the calls that follow (8 bytes, once)\n"
    "  dup=RULES, set=RULES          coll_sparse_rules, on a new communicator or on this one\n"
    "  alternate                     go on with every second rank of MPI_COMM_WORLD\n"
    "  world                         go back to MPI_COMM_WORLD\n"
    "  connections                   print the job's, between nodes, as the kernel counts them\n"
    "  usage                         print rank 0's shared memory\n";

static MPI_Comm comm = MPI_COMM_WORLD;
static struct spec spec = {.unit = UNIT_CHAR};
static long bytes = 8, times = 1;

static void call(enum sparse_collective collective)
{
    spec.collective = collective;
    spec.count = (int)(bytes / unit_bytes(spec.unit));
    setenv("CALLING", sparse_collectives[collective].name, true); /* for coll/witness */
    call_check(&spec, comm, (int)times);
}

static void give_rules(const char *rules, bool new_communicator)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "coll_sparse_rules", rules);
    if (new_communicator)
        MPI_Comm_dup_with_info(WORLD, info, &comm);
    else
        MPI_Comm_set_info(comm, info);
    MPI_Info_free(&info);
}

static bool change_setting(const char *word, const char *value)
{
    for (enum form form = 0; form < FORMS; form++)
        if (strcmp(word, form_names[form]) == 0) {
            spec.form = form;
            return true;
        }
    if (strcmp(word, "matrices") == 0)
        spec = (struct spec){.form = spec.form, .unit = UNIT_MATRIX, .op = OP_USER_PRODUCT};
    else if (strcmp(word, "bytes") == 0)
        bytes = strtol(value, NULL, 0);
    else if (strcmp(word, "times") == 0)
        times = strtol(value, NULL, 0);
    else if (strcmp(word, "dup") == 0 || strcmp(word, "set") == 0)
        give_rules(value, word[0] == 'd');
    else if (strcmp(word, "alternate") == 0)
        MPI_Comm_split(WORLD, rank_in(WORLD) % 2, 0, &comm);
    else if (strcmp(word, "world") == 0)
        comm = WORLD;
    else
        return false;
    return true;
}

static void print_connections(void)
{
    MPI_Barrier(WORLD);
    int ends = count_connections();
    MPI_Allreduce(MPI_IN_PLACE, &ends, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank_in(WORLD) == 0)
        printf("connections %d\n", ends / 2);
}

static void obey(char *word)
{
    char *value = word + strcspn(word, "=");
    if (*value)
        *value++ = '\0';
    if (strcmp(word, "every") == 0) {
        for (enum sparse_collective collective = 0; collective < SPARSE_DENSE_COLLECTIVES;
             collective++)
            call(collective);
    } else if (strcmp(word, "connections") == 0) {
        print_connections();
    } else if (strcmp(word, "usage") == 0) {
        if (rank_in(WORLD) == 0)
            printf("shared %ld\n", usage_now().shared);
    } else if (!change_setting(word, value)) {
        call(collective_named(word));
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1, "%s", help);
    MPI_Init(NULL, NULL);
    report_context_on_signals();
    if (rank_in(WORLD) == 0)
        puts("started");
    fflush(stdout);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    /* No barrier here: the tests count the calls. */
    if (rank_in(WORLD) == 0)
        puts("passed");
    return MPI_Finalize();
}
