/* Runs many small calls of one lane at once, so that their latencies overlap.
 *
 * Calls begin in order, and an earlier one never waits for a later one. So each rank may begin as
 * many as suits it, whatever the others do. The lane's journal and watch see only the oldest.
 */
#ifndef SPARSE_WINDOW_H
#define SPARSE_WINDOW_H

#include "engine/request/pending.h"

/* Sets the lane's `window`. False when out of memory. */
bool sparse_window_open(struct sparse_lane *lane);
void sparse_window_close(struct sparse_lane *lane);

/* Whether no call of the lane waits or runs. */
bool sparse_window_is_idle(const struct sparse_lane *lane);

/* Whether it has a single call, which has begun. */
bool sparse_window_runs_one(const struct sparse_lane *lane);

/* Begins what it can of the lane's queue. Their messages wait for sparse_window_advance, and for
 * the company of others. */
void sparse_window_fill(struct sparse_lane *lane);
/* `how` is for the oldest call. */
void sparse_window_advance(struct sparse_lane *lane, sparse_advance_fn *how);

#endif
