/* One call on one layout, as the command line describes it: its decision and its plans. */
#ifndef SPARSE_QUERY_H
#define SPARSE_QUERY_H

#include "plan/plan.h"
#include "tools/commands.h"
#include "tools/grid.h"
#include "tools/plan_walk.h"

/* The input of sparse_query_parsers, which also load the rules and build the layout. */
struct sparse_query {
    struct sparse_situation situation;
    size_t bytes; /* as rules see them; one block where they see 0 */
    int root;
    size_t max_scratch;
    struct sparse_network network; /* as the planner takes it to be */
    bool network_given;            /* by --network or by the rules */
    struct sparse_layout layout, flat;
    struct sparse_place **places; /* by the size of a node; NULL without --topology */
    struct sparse_grid grid;      /* of a neighbour collective */
    struct sparse_rules *forced, *rules, *built_in;

    /* As given. */
    struct sparse_rules_arguments file;
    const char *layout_text, *topology_text, *grid_text, *forced_text[SPARSE_LEVELS];
    struct sparse_network figures; /* 0 where one is left out */
    struct sparse_vocabulary absent;
    bool round_robin;

    size_t unit, *starts;
};
extern const struct argp_child sparse_query_parsers[];

void sparse_query_free(struct sparse_query *query);

/* A rank of the layout; any other text ends the program as a usage error. */
int sparse_query_rank(const struct sparse_query *query, const char *option, const char *text,
                      const struct argp_state *state);

/* Prints what the cost model settles between the nodes, as the choice of a rule. */
void sparse_query_print_settled(const struct sparse_query *query);

/* Adopts the figures that are not 0. */
void sparse_query_set_network(struct sparse_query *query, const struct sparse_network *figures);

/* Why the component would not look at its rules for this call, or NULL. */
const char *sparse_query_trivial(const struct sparse_query *query);

/* The decision on a node of that many ranks. */
struct sparse_decision sparse_query_decide(const struct sparse_query *query, int node_size);

/* Starts one rank's plan, for a call that is SPARSE_PLANNED. `most_segments` is as in a problem.
 * Ends the program if it cannot. */
void sparse_query_plan(const struct sparse_query *query, int rank, size_t most_segments,
                       struct sparse_plan *plan);

void sparse_query_free_plan(struct sparse_plan *plan);

/* Whether the planners read what they receive, so that no plan can go on by itself. */
bool sparse_query_reads_headers(const struct sparse_query *query);

static inline int sparse_node_of_rank(const struct sparse_layout *layout, int rank)
{
    return sparse_layout_node_at(layout, sparse_layout_position(layout, rank));
}

static inline int sparse_rank_on(const struct sparse_layout *layout, int node, int member)
{
    return sparse_layout_rank(layout, sparse_node_start(layout, node) + member);
}

#endif
