#include "tools/node_topology.h"

#include "tools/commands.h"

#include <ctype.h>
#include <stdlib.h>

/* hwloc's time grows with the square of this. */
enum { MOST_PROCESSORS = 4096 };

/* Multiplies the arities, and passes over attributes and names such as `l3`. */
static double count_processors(const char *description)
{
    double count = 1;
    int depth = 0;
    for (const char *at = description; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth == 0 && (at == description || !isalnum((unsigned char)at[-1])) &&
            isdigit((unsigned char)*at))
            count *= (double)strtoul(at, NULL, 0);
    }
    return count;
}

struct sparse_place *sparse_places_on(const char *description, int ranks,
                                      const struct argp_state *state)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        sparse_tool_allocated(NULL);
    if (count_processors(description) > MOST_PROCESSORS ||
        hwloc_topology_set_synthetic(topology, description) != 0 ||
        hwloc_topology_load(topology) != 0)
        argp_error(state,
                   "--topology takes an hwloc synthetic description of up to %d processors, such "
                   "as \"pack:2 numa:4 core:16 pu:1\", not %s",
                   MOST_PROCESSORS, sparse_tool_quote(description).text);
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    int cores = (int)hwloc_get_nbobjs_by_depth(topology, depth);
    if (cores < ranks)
        argp_error(state, "--topology has %d cores, and --layout has a node of %d ranks", cores,
                   ranks);
    struct sparse_place *places = sparse_tool_zeroed(ranks, sizeof *places);
    for (int i = 0; i < ranks; i++)
        places[i] = sparse_place_of(topology, hwloc_get_obj_by_depth(topology, depth, i)->cpuset);
    sparse_places_sort(places, ranks);
    hwloc_topology_destroy(topology);
    return places;
}
