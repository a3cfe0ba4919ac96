#include "tools/query.h"

#include <err.h>
#include <stdlib.h>

void sparse_query_free(struct sparse_query *query)
{
    for (int i = 0; query->places && i < query->layout.size_count; i++)
        free(query->places[query->layout.sizes[i]]);
    free(query->places);
    sparse_layout_free(&query->layout);
    if (query->rules != query->built_in)
        sparse_rules_free(query->rules);
    sparse_rules_free(query->built_in);
    sparse_rules_free(query->forced);
    free(query->starts);
}

/* A job learns its eager limit from the transport. Here the latency has to tell which that is. */
void sparse_query_set_network(struct sparse_query *query, const struct sparse_network *figures)
{
    const double least_tcp_latency = 5e-6;
    sparse_network_override(&query->network, figures);
    bool over_tcp = query->network.latency >= least_tcp_latency;
    query->network.eager = (over_tcp ? sparse_tcp_network : sparse_fabric_network).eager;
}

const char *sparse_query_trivial(const struct sparse_query *query)
{
    if (query->layout.ranks == 1)
        return "a communicator of one rank is left to coll/self";
    if (!query->bytes && !sparse_has_trait(query->situation.collective, SPARSE_UNSIZED))
        return "a call of 0 bytes returns at once";
    return NULL;
}

struct sparse_decision sparse_query_decide(const struct sparse_query *query, int node_size)
{
    const struct sparse_rules *lists[] = {query->forced, query->rules, NULL};
    struct sparse_situation situation = query->situation;
    situation.node_size = node_size;
    return sparse_decide(lists, query->built_in, &situation);
}

static struct sparse_problem problem_of(const struct sparse_query *query,
                                        const struct sparse_decision *decision, int rank)
{
    enum sparse_collective collective = query->situation.collective;
    const struct sparse_layout *layout =
        sparse_decision_is_flat(decision) ? &query->flat : &query->layout;
    struct sparse_problem problem = {.collective = collective,
                                     .layout = layout,
                                     .overlay = query->situation.overlay,
                                     .max_peers = query->situation.max_peers,
                                     .network = query->network,
                                     .position = sparse_layout_position(layout, rank),
                                     .root = sparse_layout_position(layout, query->root),
                                     .bytes = query->bytes,
                                     .unit = query->unit,
                                     .commutative = query->situation.commutative,
                                     .uncut = !query->situation.commutative, /* a user's op */
                                     .background = !query->situation.blocking,
                                     .max_scratch = query->max_scratch};
    if (collective == SPARSE_REDUCE_SCATTER_BLOCK)
        problem.bytes /= layout->ranks;
    if (sparse_has_blocks(collective, SPARSE_INPUT, rank == query->root, false))
        problem.input_starts = query->starts;
    if (sparse_has_blocks(collective, SPARSE_OUTPUT, rank == query->root, false))
        problem.output_starts = query->starts;
    sparse_problem_adopt(&problem, decision);
    enum sparse_algorithm in_node = problem.choice[SPARSE_INTRA_NODE].algorithm;
    problem.shared_memory = in_node != SPARSE_P2P && in_node != SPARSE_DELEGATE;
    return problem;
}

void sparse_query_plan(const struct sparse_query *query, int rank, size_t most_segments,
                       struct sparse_plan *plan)
{
    int node_size = sparse_node_size(&query->layout, sparse_node_of_rank(&query->layout, rank));
    struct sparse_decision decision = sparse_query_decide(query, node_size);
    struct sparse_problem problem = problem_of(query, &decision, rank);
    problem.most_segments = most_segments;
    if (query->places && !sparse_decision_is_flat(&decision))
        problem.places = query->places[node_size];
    sparse_neighborhood_free(plan->problem.neighborhood);
    if (sparse_has_trait(problem.collective, SPARSE_NEIGHBORS)) {
        struct sparse_links links =
            sparse_links_of(problem.overlay, problem.layout, problem.max_peers);
        problem.neighborhood = sparse_grid_neighborhood(
            &query->grid, &links, sparse_most_rails(&problem.choice[SPARSE_INTER_NODE]), rank);
        problem.input_starts = problem.output_starts = NULL;
        problem.received_bytes = problem.bytes;
    }
    if (!sparse_plan_start(plan, &problem))
        errx(EXIT_FAILURE, "cannot plan rank %d: %s", rank, plan->failure);
}

void sparse_query_free_plan(struct sparse_plan *plan)
{
    sparse_neighborhood_free(plan->problem.neighborhood);
    sparse_plan_free(plan);
}

void sparse_query_print_settled(const struct sparse_query *query)
{
    struct sparse_plan plan = {0};
    sparse_query_plan(query, query->layout.ranks - 1, 1, &plan);
    struct sparse_choice choice = plan.between;
    enum sparse_collective collective = query->situation.collective;
    /* The alltoalls shape their own segments. */
    if (collective == SPARSE_BARRIER || collective == SPARSE_ALLTOALL ||
        collective == SPARSE_ALLTOALLV || collective == SPARSE_ALLTOALLW)
        choice.segment = 0;
    if (choice.message == SIZE_MAX)
        choice.message = 0;
    fputs(sparse_algorithms[choice.algorithm].name, stdout);
    sparse_options_print(&choice, stdout);
    sparse_query_free_plan(&plan);
}

bool sparse_query_reads_headers(const struct sparse_query *query)
{
    enum sparse_collective collective = query->situation.collective;
    return collective != SPARSE_BARRIER && sparse_has_trait(collective, SPARSE_UNSIZED);
}
