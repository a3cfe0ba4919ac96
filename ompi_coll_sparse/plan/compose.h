/* The planners of whole collectives, and what they share.
 *
 * A planner sets the plan's rounds and its `plan_round`, which emits the steps of round
 * `plan->round`. That returns false to have its steps run and be called again for the same round.
 */
#ifndef SPARSE_COMPOSE_H
#define SPARSE_COMPOSE_H

#include "plan/build.h"
#include "topology/route.h"

void sparse_plan_bcast(struct sparse_plan *plan);
void sparse_plan_reduce(struct sparse_plan *plan);
void sparse_plan_allreduce(struct sparse_plan *plan);
void sparse_plan_allgather(struct sparse_plan *plan);
void sparse_plan_reduce_scatter(struct sparse_plan *plan);
void sparse_plan_gather_or_scatter(struct sparse_plan *plan);
void sparse_plan_scan(struct sparse_plan *plan);
bool sparse_plan_scan_at_hub(struct sparse_plan *plan); /* false if it does not suit the call */
void sparse_plan_chain(struct sparse_plan *plan);
void sparse_plan_pairs(struct sparse_plan *plan);
void sparse_plan_stream(struct sparse_plan *plan);
void sparse_plan_router(struct sparse_plan *plan);

struct sparse_span {
    size_t from, to;
};

static inline size_t sparse_length(struct sparse_span span)
{
    return span.to - span.from;
}

/* Empty spans have from == to. */
static inline struct sparse_span sparse_overlap(struct sparse_span a, struct sparse_span b)
{
    size_t from = sparse_max(a.from, b.from);
    return (struct sparse_span){from, sparse_max(from, sparse_min(a.to, b.to))};
}

/* The index-th window of `step` bytes in `span`. */
static inline struct sparse_span sparse_window(struct sparse_span span, size_t index, size_t step)
{
    size_t from = sparse_min(span.from + index * step, span.to);
    return (struct sparse_span){from, from + sparse_min(step, span.to - from)};
}

/* Segment `index` of the vector. */
static inline struct sparse_span sparse_segment(const struct sparse_plan *plan, size_t index)
{
    return sparse_window((struct sparse_span){0, plan->problem.bytes}, index, plan->segment);
}

/* Where the operand of a reduction is. */
static inline struct sparse_ref sparse_operand(const struct sparse_plan *plan, size_t offset)
{
    return sparse_ref(plan->problem.in_place ? SPARSE_OUTPUT : SPARSE_INPUT, offset);
}

static inline bool sparse_is_exclusive(const struct sparse_plan *plan)
{
    return plan->problem.collective == SPARSE_EXSCAN;
}

/* Picks the segment so that `copies` of it a round fit the scratch, and sets the rounds for
 * `bytes`. All ranks must give the same `copies`. */
void sparse_set_rounds(struct sparse_plan *plan, size_t bytes, size_t copies);
size_t sparse_segment_for(const struct sparse_plan *plan, enum sparse_level level, size_t copies);

/* Lets what comes down the trees trail what goes up, so that both directions stay busy. */
void sparse_set_lag(struct sparse_plan *plan);

/* Builds the trees: to the root if the collective has one, else to the hub's leader. */
void sparse_plant_trees(struct sparse_plan *plan);
void sparse_plant(struct sparse_plan *plan, struct sparse_tree *tree,
                  const struct sparse_team *team, enum sparse_shape shape, int root);
int sparse_fanin(const struct sparse_plan *plan);
/* No leader has more children than this. */
size_t sparse_network_fanin(const struct sparse_plan *plan);
/* Whether the choice between nodes moves everything along the tree. */
bool sparse_network_is_tree(const struct sparse_plan *plan);
struct sparse_route sparse_network_route(const struct sparse_plan *plan);

#endif
