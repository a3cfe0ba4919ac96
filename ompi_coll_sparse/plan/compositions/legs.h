/* The blocks that pass through this rank in a neighbour collective, and the legs that they take to
 * and from it. In an allgather, one block serves all its targets on a node. */
#ifndef SPARSE_LEGS_H
#define SPARSE_LEGS_H

#include "plan/compositions/header.h"
#include "plan/compositions/hierarchy.h"

/* Tuning constant: a block of up to this size may cross inside its header, or else shares a
 * message. A longer one gains more from a rail of its own. */
enum { SPARSE_SMALL_BLOCK = 16 << 10 };

struct sparse_cargo {
    struct sparse_passage *passages;
    size_t passage_count;
    struct sparse_history *history;
    bool stays_on_node;
    bool goes_on; /* from this rank to another */
    struct sparse_headers header;
    struct sparse_block here; /* the part of it that is being planned */
};

struct sparse_leg {
    int stage, order; /* the same at both ends */
    bool leaves;
    bool length_only; /* of a header, for a rank that may have to carry the block */
    int peer, rail;   /* a member of the node, or a node */
    struct sparse_cargo *cargo;
};

struct sparse_legs {
    const struct sparse_hierarchy *h;
    struct sparse_cargo *cargoes;
    struct sparse_leg *legs; /* by stage, and in the order in which they are queued */
    size_t cargo_count, leg_count, leg_room;
    int stages;
};

/* Lasts as long as the builder. The headers have yet to be set. */
struct sparse_legs sparse_legs_of_headers(const struct sparse_hierarchy *h);
/* For the same cargoes, once their headers have arrived. */
struct sparse_legs sparse_legs_of_payloads(const struct sparse_legs *of_headers);

/* Moves what each cargo has `here` along all legs. */
void sparse_take_legs(const struct sparse_legs *legs);

#endif
