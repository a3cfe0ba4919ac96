/* The plans of the ranks that a simulation plays.
 *
 * Planning every rank of a large job takes longer than playing it. But a rank that has no part in
 * the network often has the same plan on every node, and then one copy serves them all. */
#ifndef SPARSE_PLANS_H
#define SPARSE_PLANS_H

#include "tools/query.h"

struct sparse_plans {
    const struct sparse_query *query;
    size_t most_segments;
    struct sparse_plan **shared; /* by index on the node; NULL if none may be shared */
    struct sparse_plan **made;
    size_t count, room;
};

struct sparse_plans sparse_plans_new(const struct sparse_query *query, size_t most_segments,
                                     bool shares);
/* Fills in a plan for each rank of the node. A shared one has another node's `problem`. That it
 * suits the other nodes' plans is for the simulation to show. */
void sparse_plans_of_node(struct sparse_plans *plans, int node, struct sparse_plan **of_ranks);
void sparse_plans_free(struct sparse_plans *plans);

#endif
