/* The edges whose blocks pass through one rank: its own, and those that it carries or relays.
 *
 * A rank learns the latter from notices. Where every pair of nodes has a link, these stay inside
 * the node, since both ends of an edge know it. Else a source tells all ranks on the way.
 */
#ifndef SPARSE_NEIGHBORHOOD_H
#define SPARSE_NEIGHBORHOOD_H

#include "plan/history.h"
#include "topology/neighbors.h"

struct sparse_passage {
    struct sparse_edge edge;            /* the first member */
    int blocks[SPARSE_DIRECTIONS];      /* this rank's own, in its buffers; else -1 */
    struct sparse_history histories[2]; /* in the alltoalls; and in the allgathers */
};

struct sparse_neighborhood {
    struct sparse_links links;
    int position, most_rails;
    struct sparse_layout blocks[SPARSE_DIRECTIONS]; /* a position for each block of a buffer */
    size_t count;
    struct sparse_passage *passages; /* in the order of their edges */
    uint64_t edition;                /* counts the changes of what the histories expect */
};

/* With this rank's own edges. NULL when out of memory. */
struct sparse_neighborhood *sparse_neighborhood_new(const struct sparse_links *links, int position,
                                                    int most_rails,
                                                    const struct sparse_neighbors *neighbors);
/* Moves `fresh` into the place of `old`, to which plans point. None of those lasts. */
struct sparse_neighborhood *sparse_neighborhood_replace(struct sparse_neighborhood *old,
                                                        struct sparse_neighborhood *fresh);
void sparse_neighborhood_free(struct sparse_neighborhood *neighborhood);

/* The ranks that exchange notices, and the position of the first of them. */
struct sparse_layout sparse_notice_scope(const struct sparse_neighborhood *neighborhood,
                                         int *first);

/* This rank's notices, in the order of their readers. `starts` gets the offset of each reader's in
 * bytes, and then the total; it starts as all zeros. NULL when out of memory. */
struct sparse_edge *sparse_write_notices(const struct sparse_neighborhood *neighborhood,
                                         size_t *starts);
/* False when out of memory. */
bool sparse_read_notices(struct sparse_neighborhood *neighborhood,
                         const struct sparse_edge *notices, size_t count);

#endif
