/* What the component does in MPI_Finalize, at the last moment at which ranks may communicate. */
#ifndef SPARSE_FINALIZE_H
#define SPARSE_FINALIZE_H

#include "topology/layout.h"

/* Starts the report if there is to be one, and has MPI_Finalize compare the ranks' calls and write
 * it. Collective over MPI_COMM_WORLD. */
int sparse_finalize_schedule(const struct sparse_layout *world);

#endif
