/* How the ranks of a node agree to share memory: they swap cards, and then whether each of them
 * could use them. Either all get the channel, or none. */
#ifndef SPARSE_ATTACH_H
#define SPARSE_ATTACH_H

#include "engine/bootstrap/map.h"
#include "engine/run/run.h"

/* Starts when `*attachment` is NULL, and for a run in the background returns SPARSE_BLOCKED until
 * it has ended. Then the run has a channel, or the node goes on without one. Uses the run's tag,
 * between two of its plans. */
struct sparse_attachment;
int sparse_attach(struct sparse_attachment **attachment, struct sparse_run *run,
                  const struct sparse_map *map, bool modest);

#endif
