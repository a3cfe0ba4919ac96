#include "tools/grid.h"

#include "tools/commands.h"

#include <stdlib.h>

static void find_neighbors(const struct sparse_grid *grid, int rank, int *ranks)
{
    static const int periodic[SPARSE_MOST_DIMENSIONS] = {1, 1, 1, 1, 1, 1, 1, 1};
    sparse_cartesian_neighbors(grid->dimensions, grid->sizes, periodic, rank, ranks);
}

static bool passes(const struct sparse_neighborhood *neighborhood, struct sparse_edge edge)
{
    struct sparse_path path;
    for (enum sparse_path_kind kind = 0; kind < SPARSE_PATH_KINDS; kind++)
        for (int stage =
                 sparse_path_of(&neighborhood->links, neighborhood->most_rails, edge, kind, &path);
             stage > 0; stage--)
            if (path.positions[stage] == neighborhood->position)
                return true;
    return false;
}

struct sparse_neighborhood *sparse_grid_neighborhood(const struct sparse_grid *grid,
                                                     const struct sparse_links *links,
                                                     int most_rails, int rank)
{
    const struct sparse_layout *layout = links->layout;
    int ranks[2 * SPARSE_MOST_DIMENSIONS], degree = 2 * grid->dimensions;
    find_neighbors(grid, rank, ranks);
    struct sparse_neighborhood *neighborhood = sparse_tool_allocated(sparse_neighborhood_new(
        links, sparse_layout_position(layout, rank), most_rails,
        &(struct sparse_neighbors){{degree, degree}, {ranks, ranks}, true}));
    struct sparse_edge *notices = NULL;
    size_t count = 0;
    for (int source = 0; source < layout->ranks; source++) {
        find_neighbors(grid, source, ranks);
        for (int block = 0; block < degree; block++) {
            struct sparse_edge edge = {sparse_layout_position(layout, source),
                                       sparse_layout_position(layout, ranks[block]), block};
            if (!passes(neighborhood, edge))
                continue;
            notices = sparse_tool_resize(notices, count + 1, sizeof edge);
            notices[count++] = edge;
        }
    }
    if (!sparse_read_notices(neighborhood, notices, count))
        sparse_tool_allocated(NULL);
    free(notices);
    return neighborhood;
}
