/* Ranks that decide by different rules would hang, so they compare them first. */
#ifndef SPARSE_AGREEMENT_H
#define SPARSE_AGREEMENT_H

#include "engine/bootstrap/map.h"
#include "rules/rules.h"

/* Compares the settings and `rules`, and stops the job with one message if they differ or if any
 * rank has an `error` (else NULL). In MPI_Init it also settles what the ranks find for themselves:
 * the components and the transport. Collective. */
int sparse_agree(ompi_communicator_t *comm, const struct sparse_layout *layout,
                 const struct sparse_rules *rules, const char *error);

#endif
