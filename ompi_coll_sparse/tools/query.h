/* One call on one layout, as the command line describes it: its decision and its plans. */
#ifndef SPARSE_QUERY_H
#define SPARSE_QUERY_H

#include "plan/plan.h"
#include "tools/commands.h"

/* The input of sparse_query_parsers, which also load the rules and build the layout. */
struct sparse_query {
    struct sparse_situation situation;
    size_t bytes; /* as rules see them; one block where they see 0 */
    int root;
    size_t max_scratch;
    struct sparse_layout layout, flat;
    struct sparse_rules *forced, *rules, *built_in;

    /* As given. */
    struct sparse_rules_arguments file;
    const char *layout_text, *forced_text[SPARSE_LEVELS];
    struct sparse_vocabulary absent;
    bool round_robin;

    size_t unit, *starts;
};
extern const struct argp_child sparse_query_parsers[];

void sparse_query_free(struct sparse_query *query);

/* A rank of the layout; any other text ends the program as a usage error. */
int sparse_query_rank(const struct sparse_query *query, const char *option, const char *text,
                      const struct argp_state *state);

/* Sets the size of the plans to come, and leaves their decision as it is. */
void sparse_query_resize(struct sparse_query *query, size_t bytes);

/* Why the component would not look at its rules for this call, or NULL. */
const char *sparse_query_trivial(const struct sparse_query *query);

/* The decision on a node of that many ranks. */
struct sparse_decision sparse_query_decide(const struct sparse_query *query, int node_size);

/* Starts one rank's plan, for a call that is SPARSE_PLANNED. Ends the program if it cannot. */
void sparse_query_plan(const struct sparse_query *query, int rank, struct sparse_plan *plan);

/* Whether the planners read what they receive, so that no plan can go on by itself. */
bool sparse_query_reads_headers(const struct sparse_query *query);

static inline int sparse_node_of_rank(const struct sparse_layout *layout, int rank)
{
    return sparse_layout_node_at(layout, sparse_layout_position(layout, rank));
}

static inline int sparse_rank_in_node(const struct sparse_plan *plan, int member)
{
    const struct sparse_layout *layout = plan->problem.layout;
    int node = sparse_layout_node_at(layout, plan->problem.position);
    return sparse_layout_rank(layout, sparse_node_start(layout, node) + member);
}

/* The rank of a publication's reader. */
static inline int sparse_reader_rank(const struct sparse_plan *plan, const struct sparse_step *step,
                                     uint32_t index)
{
    return sparse_rank_in_node(plan,
                               step->count > 1 ? plan->peers[step->first + index] : step->peer);
}

#endif
