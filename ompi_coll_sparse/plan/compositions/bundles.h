/* Which of the router's bundles are on this node, phase by phase. A bundle is the unit that
 * travels: one source's pieces for a group of ranks on one node. */
#ifndef SPARSE_BUNDLES_H
#define SPARSE_BUNDLES_H

#include "plan/compositions/router.h"

struct sparse_bundle {
    int source, source_node, target_node;
    int first, count;        /* the positions of its targets */
    int share;               /* of the target node's ranks, where a source has several rails */
    int holder;              /* on this node */
    int peer, rail, carrier; /* of the link that it takes in this phase */
    long long order;
    bool packed; /* else its pieces are in the source's own buffer */
    struct sparse_block data;
};

struct sparse_bundles {
    struct sparse_bundle *bundles;
    size_t count;
};

/* Of one segment. */
struct sparse_traffic {
    const struct sparse_router *router;
    struct sparse_builder *builder;
    size_t window;
    int nearest, farthest;      /* of the distances */
    int low_group, high_group;  /* on the lower and on the higher node of a pair */
    struct sparse_bundles here; /* every bundle on this node, whoever holds it */
    size_t room;
};

/* Before the first phase. */
struct sparse_traffic sparse_traffic_of(const struct sparse_router *router, size_t pass,
                                        size_t window);

/* The bundle's pieces, where this rank has them or is going to. */
struct sparse_row sparse_pieces_of(const struct sparse_traffic *segment,
                                   const struct sparse_bundle *bundle);
/* By `order`, and then alike on every rank. */
void sparse_sort_bundles(struct sparse_bundles list);
struct sparse_bundles sparse_room_for_bundles(const struct sparse_traffic *segment, size_t room);
/* Adds what is here after so many phases, and was not before. */
void sparse_add_arrivals(struct sparse_traffic *segment, int phases);
/* Takes out the bundles that leave the node in this phase, and returns those that concern us. */
struct sparse_bundles sparse_take_departures(struct sparse_traffic *segment, int phase);

#endif
