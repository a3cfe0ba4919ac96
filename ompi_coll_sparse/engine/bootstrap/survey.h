/* How the ranks of a job come to hold the same layout, inside MPI_Init. */
#ifndef SPARSE_SURVEY_H
#define SPARSE_SURVEY_H

#include "compat/compat.h"
#include "topology/layout.h"

/* Collective over MPI_COMM_WORLD, whose layout it builds. */
int sparse_survey(ompi_communicator_t *world, struct sparse_layout *layout);

#endif
