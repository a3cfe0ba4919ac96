/* Runs the segments of a call as a pipeline.
 *
 * Round r has the steps of segment r at lag 0, then those of segment r - 1 at lag 1, and so on. So
 * a segment's messages are on the wire while the next one is prepared. All ranks order their steps
 * by round and lag, and that common order is why plans cannot deadlock.
 */
#ifndef SPARSE_PIPELINE_H
#define SPARSE_PIPELINE_H

#include "plan/builder/builder.h"

/* All ranks must have the same. */
struct sparse_schedule {
    size_t segment; /* bytes */
    int lags;       /* at most SPARSE_MOST_LAG */
    int banks;      /* more than `lags` */
};

/* Calls `plan_segment` for each. It starts once everything before it is complete. */
void sparse_pipeline(struct sparse_builder *builder, struct sparse_schedule schedule,
                     size_t segments, void (*plan_segment)(void *context, size_t index),
                     void *context);

/* The same for a single segment. */
static inline void sparse_plan_once(struct sparse_builder *builder,
                                    void (*plan_segment)(void *context, size_t index),
                                    void *context)
{
    sparse_pipeline(builder, (struct sparse_schedule){.banks = 1}, 1, plan_segment, context);
}

#endif
