/* A composition plans one collective, as a few stages over the node and the nodes. */
#ifndef SPARSE_COMPOSITIONS_H
#define SPARSE_COMPOSITIONS_H

#include "plan/builder/builder.h"

void sparse_plan_allgather(struct sparse_builder *builder);
void sparse_plan_allreduce(struct sparse_builder *builder);
void sparse_plan_alltoall(struct sparse_builder *builder);
void sparse_plan_alltoallv(struct sparse_builder *builder); /* and alltoallw */
void sparse_plan_bcast(struct sparse_builder *builder);
void sparse_plan_gather(struct sparse_builder *builder);  /* and scatter */
void sparse_plan_gatherv(struct sparse_builder *builder); /* and scatterv */
void sparse_plan_neighbor(struct sparse_builder *builder);
void sparse_plan_reduce(struct sparse_builder *builder);
void sparse_plan_reduce_scatter(struct sparse_builder *builder);
void sparse_plan_scan(struct sparse_builder *builder);

#endif
