/* The MPI job that the tuner runs in. */
#ifndef SPARSE_JOB_H
#define SPARSE_JOB_H

#include "tools/tuner/tuning.h"

/* Starts MPI with coll/sparse in charge. */
void sparse_job_start(void);
/* Fills in the layout, the settings and, if wanted, the rivals. Collective. Returns why the job
 * cannot be tuned, or NULL. */
const char *sparse_job_describe(struct sparse_tuning *tuning, bool with_rivals);

#endif
