/* The lengths that arrive with a call's data. A plan's second part depends on nothing else that
 * changes from call to call, so it is planned again only when they differ. */
#ifndef SPARSE_LENGTHS_H
#define SPARSE_LENGTHS_H

#include "plan/builder/builder.h"

/* `count` words, `stride` bytes apart, which the first part fills in. */
void sparse_watch_lengths(struct sparse_builder *builder, const void *first, size_t count,
                          size_t stride);

/* Whether any differs from when this was last asked. */
bool sparse_lengths_changed(struct sparse_builder *builder);

#endif
