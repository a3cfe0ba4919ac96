/* A line on standard error that shows how far the tuner has come. */
#ifndef SPARSE_PROGRESS_H
#define SPARSE_PROGRESS_H

#include "tools/tuner/tuning.h"

/* Only rank 0 prints. `activity` is NULL at the end. */
void sparse_show_progress(const struct sparse_tuning *tuning, const char *activity);

#endif
