/* Reduction by one fixed binary tree over the ranks, whatever way the operands travel.
 *
 * Each member merges the subtrees that it holds whole, and ships the others as they are. With five
 * ranks the result is always ((0 1) (2 3)) 4. A node that has ranks 0, 1 and 3 ships (0 1) and 3.
 * Where only the order of the operands matters, any run of consecutive ranks counts as a subtree.
 */
#ifndef SPARSE_FOLD_H
#define SPARSE_FOLD_H

#include "plan/compose.h"

/* Tuning constant: the fan-in inside a node, which bounds the subtrees that a rank holds. */
enum { SPARSE_FOLD_FANIN = 4 };

/* The leaves are the ranks of the communicator, or with `by_member` the members of the team. */
struct sparse_fold *sparse_fold_prepare(struct sparse_plan *plan, const struct sparse_team *team,
                                        const struct sparse_tree *tree, bool by_member);

/* `held` is this member's own subtrees side by side: one operand, or on a leader what the fold
 * inside its node returned. Returns the same for the whole branch, in `result` if that is given
 * and the reduction is complete. */
struct sparse_ref sparse_fold_run(struct sparse_plan *plan, const struct sparse_fold *fold,
                                  struct sparse_ref held, const struct sparse_ref *result,
                                  size_t bytes);

#endif
