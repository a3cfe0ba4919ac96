#include "engine/dispatch/topology.h"

#include "ompi/mca/topo/topo.h"

/* Leaves a Cartesian topology's ranks unset. */
static struct sparse_neighbors neighbors_in(const ompi_communicator_t *comm)
{
    const mca_topo_base_comm_cgd_union_t *topology = &comm->c_topo->mtc;
    if (OMPI_COMM_IS_CART(comm)) {
        int count = 2 * topology->cart->ndims;
        return (struct sparse_neighbors){{count, count}, .cartesian = true};
    }
    if (OMPI_COMM_IS_GRAPH(comm)) {
        int first = comm->c_my_rank ? topology->graph->index[comm->c_my_rank - 1] : 0;
        int count = topology->graph->index[comm->c_my_rank] - first;
        const int *ranks = count ? topology->graph->edges + first : NULL;
        return (struct sparse_neighbors){{count, count}, .ranks = {ranks, ranks}};
    }
    const mca_topo_base_comm_dist_graph_t *graph = topology->dist_graph;
    return (struct sparse_neighbors){{graph->outdegree, graph->indegree},
                                     .ranks = {graph->out, graph->in}};
}

int sparse_degree(const ompi_communicator_t *comm, enum sparse_direction direction)
{
    return neighbors_in(comm).count[direction];
}

struct sparse_neighborhood *sparse_own_edges(const ompi_communicator_t *comm,
                                             const struct sparse_links *links, int most_rails)
{
    struct sparse_neighbors neighbors = neighbors_in(comm);
    int *ranks = NULL;
    if (neighbors.cartesian) {
        const mca_topo_base_comm_cart_t *grid = comm->c_topo->mtc.cart;
        if (!(ranks = calloc(neighbors.count[0] + 1, sizeof *ranks)))
            return NULL;
        sparse_cartesian_neighbors(grid->ndims, grid->dims, grid->periods, comm->c_my_rank, ranks);
        neighbors.ranks[SPARSE_OUTWARD] = neighbors.ranks[SPARSE_INWARD] = ranks;
    }
    struct sparse_neighborhood *neighborhood = sparse_neighborhood_new(
        links, sparse_layout_position(links->layout, comm->c_my_rank), most_rails, &neighbors);
    free(ranks);
    return neighborhood;
}
