/* One segment's broadcast or reduction at one level, by whatever was chosen for that level.
 *
 * Stages between nodes do nothing on ranks that are no leaders. A reduction returns where its
 * result is: `operand` itself if there was nothing to add, else `result`. Only the top of the tree
 * has the whole; the others may use `result` as working space, or give NULL for scratch.
 */
#ifndef SPARSE_STAGES_H
#define SPARSE_STAGES_H

#include "plan/parts.h"

void sparse_node_bcast(struct sparse_plan *plan, struct sparse_ref data, size_t bytes);
void sparse_network_bcast(struct sparse_plan *plan, struct sparse_ref data, size_t bytes);

struct sparse_ref sparse_node_reduce(struct sparse_plan *plan, struct sparse_ref operand,
                                     const struct sparse_ref *result, size_t bytes);
struct sparse_ref sparse_network_reduce(struct sparse_plan *plan, struct sparse_ref operand,
                                        const struct sparse_ref *result, size_t bytes);
/* Both levels, to the top of the hub's tree. */
struct sparse_ref sparse_reduce_to_hub(struct sparse_plan *plan, struct sparse_ref operand,
                                       const struct sparse_ref *result, size_t bytes);

/* Prepares the reductions above, and returns how many segments of scratch a round of them takes. */
size_t sparse_prepare_reduction(struct sparse_plan *plan);
/* Whether the op or the settings bind both levels together to the fixed tree over the ranks. */
bool sparse_is_ordered(const struct sparse_plan *plan);

/* Reduces a message from each other member with `own`: in rank order, or as is cheapest. */
void sparse_reduce_all(struct sparse_plan *plan, const struct sparse_team *team,
                       struct sparse_ref own, struct sparse_ref result, size_t bytes,
                       bool in_order);

/* The leaders, numbered from the hub, and the binomial tree over them. */
struct sparse_team sparse_team_from_hub(const struct sparse_plan *plan);
struct sparse_tree sparse_tree_from_hub(struct sparse_plan *plan);

#endif
