#include "engine/request/tags.h"

/* The counter runs down from about -30, through tags that other frameworks have fixed: -50 and -51
 * (topo), -100 to -103 (ompio), -111 to -114 (treematch), -31078 to -31080 (communicators). No
 * header lists them, so the whole stretch is left out. It is short enough for every PML's tags. */
enum { HIGHEST_TAG = -(1 << 15) };
/* The neighbour collectives' tags begin where the counter ends. */
enum { LOWEST_TAG = MCA_COLL_BASE_TAG_NONBLOCKING_END + (1 << 10) };

int sparse_reserve_tag(ompi_communicator_t *comm)
{
    for (;;) {
        int tag = ompi_coll_base_nbc_reserve_tags(comm, 1);
        if (tag > HIGHEST_TAG)
            ompi_coll_base_nbc_reserve_tags(comm, tag - HIGHEST_TAG);
        else if (tag >= LOWEST_TAG)
            return tag;
    }
}
