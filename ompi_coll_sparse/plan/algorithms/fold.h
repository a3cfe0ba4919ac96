/* Reduction in rank order, whatever way the operands travel.
 *
 * Each member combines the runs of consecutive operands that it holds, and sends the rest on as
 * they are. With a fixed order, only whole subtrees of one binary tree over the ranks count as
 * runs: five ranks always give ((0 1) (2 3)) 4, and a node that has ranks 0, 1 and 3 sends (0 1)
 * and 3.
 */
#ifndef SPARSE_FOLD_H
#define SPARSE_FOLD_H

#include "plan/teams/team.h"
#include "topology/tree.h"

/* `held` is this member's own runs side by side: one operand, or for a node what the fold inside
 * it returned. Returns the same for the member's subtree, in `result` if that is given and nothing
 * is left to combine. */
struct sparse_ref sparse_fold(const struct sparse_team *team, const struct sparse_tree *tree,
                              struct sparse_ref held, const struct sparse_ref *result,
                              size_t bytes);

/* Queues the receives that make `result` the total of these members' operands, which are in
 * ascending order. `own` stands for this member's, if it is among them, and is not `result`. */
void sparse_receive_in_order(const struct sparse_team *team, const int *members, int count,
                             struct sparse_ref own, struct sparse_ref result, size_t bytes);

#endif
