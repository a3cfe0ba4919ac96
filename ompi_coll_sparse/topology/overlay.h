/* The overlay: which nodes are linked, and which of their ranks carry each link. */
#ifndef SPARSE_OVERLAY_H
#define SPARSE_OVERLAY_H

#include "topology/arithmetic.h"
#include "topology/layout.h"

enum sparse_overlay {
    SPARSE_SPREAD,
    SPARSE_CIRCULANT,
    SPARSE_RING_TREE,
    SPARSE_MESH,
    SPARSE_OVERLAYS
};
extern const char *const sparse_overlay_names[SPARSE_OVERLAYS];

/* Tuning constant: with few nodes, `spread` gives a node about this many links. */
enum { SPARSE_MOST_RAILS = 8 };

/* An overlay on one layout. All but `ring_tree` are circulants: node n is linked to
 * n +- d * radix^j for d <= radix / 2. Radix 4 gives the powers of two, which every wider one has
 * too, and a radix of at least the number of nodes links every pair. */
struct sparse_links {
    enum sparse_overlay overlay;
    const struct sparse_layout *layout;
    int radix;
    int max_peers; /* under `spread` */
    int degree;    /* no node is linked to more */
    bool fits;     /* false if even radix 4 takes some rank past `max_peers` */
};

/* SPARSE_OVERLAYS for a name that is none of them. */
enum sparse_overlay sparse_overlay_named(const char *name);

/* `max_peers` is 0 for the default. */
struct sparse_links sparse_links_of(enum sparse_overlay overlay, const struct sparse_layout *layout,
                                    int max_peers);

static inline bool sparse_links_complete(const struct sparse_links *links)
{
    return links->radix >= links->layout->nodes;
}

bool sparse_linked(const struct sparse_links *links, int a, int b);

/* How many links join two linked nodes; the smallest and the largest node; and any two at least. */
int sparse_rails(const struct sparse_links *links, int a, int b);
int sparse_usual_rails(const struct sparse_links *links);
int sparse_fewest_rails(const struct sparse_links *links);

/* The same with the spare rails, which are numbered after those. They fill what `max_peers` leaves,
 * and are for calls in which a node's traffic may all go to a few of its peers. */
int sparse_rails_with_spares(const struct sparse_links *links, int a, int b);

/* How many ranks of a node of this size carry links. They are its first ones. */
int sparse_carriers(const struct sparse_links *links, int node_size);

/* The index, on `node`, of the rank that carries this rail to `peer`. */
int sparse_carrier(const struct sparse_links *links, int node, int peer, int rail);

/* Where each rank of `node` uses several rails to `peer`: that rank's rail of this number, which it
 * carries if there are enough. Take it modulo the rails in use. */
int sparse_rail_from(const struct sparse_links *links, int node, int peer, int rank, int number);

#endif
