/* The two ways to read the counters: a summary at the end of the run, and MPI_T. */
#ifndef SPARSE_REPORT_H
#define SPARSE_REPORT_H

#include "compat/compat.h"
#include "topology/layout.h"

/* These two are collective over MPI_COMM_WORLD. The second writes the report. */
int sparse_report_start(const struct sparse_layout *world);
int sparse_report_finish(const struct sparse_layout *world);

void sparse_variables_register(const mca_base_component_t *component);

#endif
