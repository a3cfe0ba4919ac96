/* Shares the tuning's seconds among the measurements. Call these in order; they are collective. */
#ifndef SPARSE_SCHEDULE_H
#define SPARSE_SCHEDULE_H

#include "tools/tuner/tuning.h"

/* The network, and the choices that keep to the overlay's connections. */
void sparse_tune_bounded(struct sparse_tuning *tuning);
/* The previous module, and the other choices that the user has asked for. */
void sparse_tune_unbounded(struct sparse_tuning *tuning);

#endif
