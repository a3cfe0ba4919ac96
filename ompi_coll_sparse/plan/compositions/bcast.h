/* The broadcast, for compositions that end in one. */
#ifndef SPARSE_BCAST_H
#define SPARSE_BCAST_H

#include "plan/builder/builder.h"

/* Of the whole receive buffer, from the rank at this position. */
void sparse_bcast_output(struct sparse_builder *builder, int root);

#endif
