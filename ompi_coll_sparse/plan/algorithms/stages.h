/* A stage: one collective on one team, by that team's algorithm. Compositions are made of these.
 * They take what the functions in algorithm.h take, and teams of any size. */
#ifndef SPARSE_STAGES_H
#define SPARSE_STAGES_H

#include "plan/algorithms/algorithm.h"

/* For a row of algorithms.def, or SPARSE_DELEGATE. */
const struct sparse_algorithm_code *sparse_code_of(enum sparse_algorithm algorithm);

void sparse_bcast(const struct sparse_team *team, int root, struct sparse_ref data, size_t bytes);
/* A bcast for each run of the row. */
void sparse_bcast_row(const struct sparse_team *team, int root, struct sparse_row row);
/* A lone member's total is its operand, wherever `result` is. */
sparse_reduce_fn sparse_reduce;
void sparse_allreduce(const struct sparse_team *team, struct sparse_ref operand,
                      struct sparse_ref result, size_t bytes);
sparse_rooted_parts_fn sparse_gather, sparse_scatter;
void sparse_allgather(const struct sparse_team *team, struct sparse_ref own,
                      struct sparse_block *parts);
void sparse_reduce_scatter(const struct sparse_team *team, struct sparse_block *operands,
                           struct sparse_ref result);
void sparse_scan(const struct sparse_team *team, struct sparse_ref operand,
                 struct sparse_ref result, size_t bytes, bool exclusive);

/* For SPARSE_ALLTOALL, `bytes` go from a node to a node. */
struct sparse_cost sparse_stage_cost(const struct sparse_algorithm_code *code,
                                     const struct sparse_model *model, enum sparse_collective stage,
                                     double bytes);

#endif
