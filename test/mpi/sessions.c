/* As many MPI sessions as the argument says, one after the other, and no MPI_Init. */
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    REQUIRE(argc == 2, "usage: %s SESSIONS", argv[0]);
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    for (int round = 1; round <= strtol(argv[1], NULL, 10); round++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        /* With any component, a session of Open MPI 5.0.7 that starts right after another sometimes
         * finds its transport's shared memory gone. */
        if (round > 1)
            pause_for(500);
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "sparse", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm copy = duplicate(comm);
        check_variants((struct spec){.count = 3}, 0, comm);
        check_variants((struct spec){.count = 30000}, 0, copy);
        if (rank_in(comm) == 0)
            printf("passed session %d\n", round);
        MPI_Comm_free(&copy);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    return 0;
#else
    fail("this Open MPI has no sessions");
#endif
}
