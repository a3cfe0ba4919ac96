#include "topology/overlay.h"

#include <strings.h>

enum { DEFAULT_MAX_PEERS = 16 };
/* The powers of two link every pair of up to five nodes. */
enum { BINARY_RADIX = 4, BINARY_COMPLETE = 5 };

const char *const sparse_overlay_names[SPARSE_OVERLAYS] = {"spread", "circulant", "ring_tree",
                                                           "mesh"};

enum sparse_overlay sparse_overlay_named(const char *name)
{
    int overlay = 0;
    while (overlay < SPARSE_OVERLAYS && strcasecmp(name, sparse_overlay_names[overlay]) != 0)
        overlay++;
    return overlay;
}

/* Numbers the skips d * radix^j from 0, the shortest first; -1 for any other distance. */
static int skip_number(int radix, int distance)
{
    int number = 0;
    for (; distance % radix == 0; distance /= radix)
        number += radix / 2;
    return distance <= radix / 2 ? number + distance - 1 : -1;
}

/* Numbers a node's links from 0 to degree - 1; -1 for none. */
static int link_number(const struct sparse_links *links, int node, int peer)
{
    int nodes = links->layout->nodes, distance = sparse_around(peer, -node, nodes);
    if (sparse_links_complete(links))
        return distance - 1;
    int forward = skip_number(links->radix, distance);
    int backward = skip_number(links->radix, nodes - distance);
    return forward >= 0 ? 2 * forward : backward >= 0 ? 2 * backward + 1 : -1;
}

/* With `distinct`, a node that two skips lead to counts once. */
static int circulant_degree(int nodes, int radix, bool distinct)
{
    int degree = 0;
    for (long long stride = 1; stride < nodes; stride *= radix)
        for (int d = 1; d <= radix / 2 && d * stride < nodes; d++)
            degree += distinct && skip_number(radix, nodes - (int)(d * stride)) >= 0 ? 1 : 2;
    return degree;
}

static int smallest_node(const struct sparse_layout *layout)
{
    return layout->runs ? layout->sizes[0] : layout->largest_node;
}

static void choose_widest(struct sparse_links *links)
{
    int nodes = links->layout->nodes, ranks = smallest_node(links->layout);
    long long budget = (long long)ranks * links->max_peers;
    if (nodes - 1 <= budget)
        links->radix = nodes;
    for (int radix = 2 * BINARY_RADIX; nodes - 1 > budget && radix < nodes; radix *= 2)
        if (circulant_degree(nodes, radix, ranks == 1) <= budget)
            links->radix = radix;
    int degree = sparse_links_complete(links) ? nodes - 1
                                              : circulant_degree(nodes, links->radix, ranks == 1);
    links->fits = degree <= budget && sparse_log2(nodes) <= links->max_peers;
}

struct sparse_links sparse_links_of(enum sparse_overlay overlay, const struct sparse_layout *layout,
                                    int max_peers)
{
    int nodes = layout->nodes;
    if (!max_peers)
        max_peers = sparse_larger(DEFAULT_MAX_PEERS, 2 * sparse_log2(nodes));
    struct sparse_links links = {overlay, layout, BINARY_RADIX, max_peers, .fits = true};
    if (overlay == SPARSE_RING_TREE) {
        links.radix = 2;
        links.degree = sparse_log2(nodes) + 2;
        return links;
    }
    if (overlay == SPARSE_MESH || nodes <= BINARY_COMPLETE)
        links.radix = nodes;
    if (overlay == SPARSE_SPREAD)
        choose_widest(&links);
    links.radix = sparse_larger(links.radix, 2);
    links.degree =
        sparse_links_complete(&links) ? nodes - 1 : circulant_degree(nodes, links.radix, false);
    return links;
}

/* The binomial tree of node 0, over which the leaders talk in MPI_Init. */
static bool in_tree(int a, int b)
{
    int low = sparse_smaller(a, b), high = sparse_larger(a, b);
    return low == (high & (high - 1));
}

bool sparse_linked(const struct sparse_links *links, int a, int b)
{
    int nodes = links->layout->nodes, distance = sparse_around(b, -a, nodes);
    if (a == b)
        return false;
    if (links->overlay == SPARSE_RING_TREE)
        return distance == 1 || distance == nodes - 1 || in_tree(a, b);
    return link_number(links, a, b) >= 0;
}

/* The rails to each peer that a node of this size has room for. */
static int rails_of(const struct sparse_links *links, int node_size)
{
    if (links->overlay != SPARSE_SPREAD || links->degree == 0)
        return 1;
    int wanted = (SPARSE_MOST_RAILS + links->degree / 2) / links->degree;
    long long room = (long long)node_size * links->max_peers / links->degree;
    return sparse_larger(room < wanted ? (int)room : wanted, 1);
}

/* Whether every pair of nodes has room for a rail from each rank. */
static bool has_rails_for_all(const struct sparse_links *links)
{
    return links->degree <= links->max_peers &&
           rails_of(links, smallest_node(links->layout)) >= links->layout->largest_node;
}

/* Two ranks have one connection, so each rail needs a pair of ranks of its own. */
static int rails_between(const struct sparse_links *links, int size, int other)
{
    int small = sparse_smaller(size, other), large = sparse_larger(size, other);
    int rails = rails_of(links, small);
    if (links->degree == 0 || !has_rails_for_all(links))
        return sparse_smaller(rails, large);
    return sparse_smaller(rails, small * sparse_smaller(large, links->max_peers / links->degree));
}

int sparse_rails(const struct sparse_links *links, int a, int b)
{
    return rails_between(links, sparse_node_size(links->layout, a),
                         sparse_node_size(links->layout, b));
}

int sparse_usual_rails(const struct sparse_links *links)
{
    return rails_between(links, smallest_node(links->layout), links->layout->largest_node);
}

/* Only a few nodes can have more than one. */
int sparse_fewest_rails(const struct sparse_links *links)
{
    int fewest = sparse_usual_rails(links);
    for (int a = 1; fewest > 1 && a < links->layout->nodes; a++)
        for (int b = 0; b < a; b++)
            fewest = sparse_smaller(fewest, sparse_rails(links, a, b));
    return fewest;
}

int sparse_carriers(const struct sparse_links *links, int node_size)
{
    if (links->overlay != SPARSE_SPREAD)
        return 1;
    int needed = (links->degree * rails_of(links, node_size) - 1) / links->max_peers + 1;
    return sparse_smaller(node_size, sparse_larger(needed, SPARSE_MOST_RAILS));
}

/* Rails go round the ranks of both nodes. Whenever both are back at their first rank, the higher
 * node starts one further on. */
static int carrier_in_turn(const struct sparse_links *links, int node, int peer, int rail)
{
    int size = sparse_node_size(links->layout, node), lap = size;
    while (lap % sparse_node_size(links->layout, peer))
        lap += size;
    return (rail + (node > peer ? rail / lap : 0)) % size;
}

int sparse_rail_from(const struct sparse_links *links, int node, int peer, int rank, int number)
{
    int size = sparse_node_size(links->layout, node), rail = number * size;
    return rail + sparse_around(rank, number ? -carrier_in_turn(links, node, peer, rail) : 0, size);
}

/* The leader keeps the links of the tree, which MPI_Init has opened. The others are dealt out so
 * that the loads end level: first to the other carriers, until they have as many as the leader. */
static int carrier_by_load(const struct sparse_links *links, int node, int peer, int rail)
{
    int carriers = sparse_carriers(links, sparse_node_size(links->layout, node));
    if (carriers == 1 || (rail == 0 && in_tree(node, peer)))
        return 0;
    if (has_rails_for_all(links))
        return carrier_in_turn(links, node, peer, rail);
    /* Two rails between the same ranks would be one connection. So a pair's take turns in a row. */
    int rails = rails_of(links, sparse_node_size(links->layout, node));
    int number = link_number(links, node, peer) * rails + rail;
    int tree_links = 0, turn = number;
    for (int bit = 1; bit < links->layout->nodes; bit *= 2) {
        int other = node ^ bit;
        if (other < links->layout->nodes && in_tree(node, other)) {
            tree_links++;
            turn -= link_number(links, node, other) * rails < number;
        }
    }
    if (turn < tree_links * (carriers - 1))
        return 1 + turn % (carriers - 1);
    turn -= tree_links * (carriers - 1);
    /* Each lap starts one further on, so that evenly spaced peers get different carriers. */
    return (1 + turn + turn / carriers) % carriers;
}

/* Spare rails are copies of the others. The node's ranks form groups as large as that of the
 * carriers, and the groups take the copies in turn. */
static int copies_of_rails(const struct sparse_links *links, int node_size)
{
    int carriers = sparse_carriers(links, node_size), rails = rails_of(links, node_size);
    int tree_links = sparse_larger(sparse_log2(links->layout->nodes), 1);
    int load = sparse_larger((links->degree * rails - 1) / carriers + 1, tree_links);
    return node_size / carriers * sparse_smaller(links->max_peers / load, carriers / rails);
}

int sparse_rails_with_spares(const struct sparse_links *links, int a, int b)
{
    int rails = sparse_rails(links, a, b);
    if (links->overlay != SPARSE_SPREAD || !sparse_links_complete(links) ||
        has_rails_for_all(links))
        return rails;
    int copies = sparse_smaller(copies_of_rails(links, sparse_node_size(links->layout, a)),
                                copies_of_rails(links, sparse_node_size(links->layout, b)));
    return sparse_larger(sparse_smaller(copies * rails, SPARSE_MOST_RAILS), rails);
}

int sparse_carrier(const struct sparse_links *links, int node, int peer, int rail)
{
    int rails = rail ? sparse_rails(links, node, peer) : 1, copy = rail / rails;
    int carrier = carrier_by_load(links, node, peer, rail % rails);
    if (copy == 0)
        return carrier;
    int size = sparse_node_size(links->layout, node), carriers = sparse_carriers(links, size);
    int groups = size / carriers;
    return copy % groups * carriers + (carrier + copy / groups * rails_of(links, size)) % carriers;
}
