/* The two ways to read the counters: a summary at the end of the run, and MPI_T. */
#ifndef SPARSE_REPORT_H
#define SPARSE_REPORT_H

#include "compat/compat.h"

/* Starts counting, and has MPI_Finalize write the report. */
int sparse_report_schedule(void);

void sparse_variables_register(const mca_base_component_t *component);

#endif
