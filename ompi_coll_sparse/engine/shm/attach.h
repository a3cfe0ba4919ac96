/* How the ranks of a node agree to share memory. Either all get the channel, or none.
 *
 * Each offers a spare channel if it has one, else a new one, and they exchange region descriptors.
 * If all offer the same spare, it goes on where it stopped. If all offer a new one, they connect,
 * and vote on whether each of them could. Otherwise they free the spares and exchange again.
 */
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
/* For a run that has a channel. Never communicates. */
void sparse_detach(struct sparse_run *run);

#endif
