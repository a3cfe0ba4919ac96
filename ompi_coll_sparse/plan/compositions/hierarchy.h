/* The two teams that compositions work with, and the pipeline that they run in. */
#ifndef SPARSE_HIERARCHY_H
#define SPARSE_HIERARCHY_H

#include "plan/algorithms/stages.h"
#include "plan/model/tune.h"

struct sparse_hierarchy {
    struct sparse_builder *builder;
    const struct sparse_problem *problem;
    struct sparse_team node;  /* this node's ranks, domain by domain unless rank order matters */
    struct sparse_team nodes; /* held by the leader */
    int leader;               /* as a member of `node` */
    struct sparse_schedule schedule;
    bool fits; /* the scratch allows this schedule */

    /* Of a rooted call. */
    int root_node;
    int root; /* its index on this node, or -1 */

    struct sparse_queue queues[2];
    struct sparse_fold *folds[2];
    struct sparse_walk *walk; /* for rank_by_rank.c */
};

/* Lasts as long as the builder. */
struct sparse_hierarchy *sparse_hierarchy(struct sparse_builder *builder,
                                          struct sparse_demand demand);
/* Before a second part, which must not use the memory of an earlier one. */
void sparse_hierarchy_resume(struct sparse_hierarchy *h);
void sparse_set_root(struct sparse_hierarchy *h, int position);

/* What a reduction of `bytes` demands, if a segment holds `parts` windows of that. */
struct sparse_demand sparse_reduction_demand(const struct sparse_problem *problem,
                                             enum sparse_collective stage, size_t bytes,
                                             size_t parts);

static inline bool sparse_is_delegated(const struct sparse_team *team)
{
    return team->size > 1 && team->algorithm == &sparse_delegate_algorithm;
}

/* Whether this node's tree is so flat that a carrier may as well publish what it receives to every
 * rank. That saves the way through the holder. */
bool sparse_node_is_flat(const struct sparse_hierarchy *h);

/* The rank that holds this node's data in a rooted call: the root, or else the carrier of the link
 * towards it, if that needs no way across domains. */
int sparse_rooted_holder(const struct sparse_hierarchy *h);

/* Runs `plan_segment` for as many segments as `bytes` take, and at least once. */
static inline void sparse_in_segments(struct sparse_hierarchy *h, size_t bytes,
                                      void (*plan_segment)(void *context, size_t index),
                                      void *context)
{
    sparse_pipeline(h->builder, h->schedule,
                    sparse_max(sparse_divide_up(bytes, h->schedule.segment), 1), plan_segment,
                    context);
}

/* A segment of the vector: in the receive buffer; and where this rank's operand is. */
static inline struct sparse_block sparse_result_segment(const struct sparse_hierarchy *h,
                                                        size_t index)
{
    return sparse_window((struct sparse_block){sparse_ref(SPARSE_OUTPUT, 0), h->problem->bytes},
                         index, h->schedule.segment);
}

static inline struct sparse_ref sparse_operand_segment(const struct sparse_hierarchy *h,
                                                       size_t index)
{
    return sparse_ref(h->problem->in_place ? SPARSE_OUTPUT : SPARSE_INPUT,
                      index * h->schedule.segment);
}

#endif
