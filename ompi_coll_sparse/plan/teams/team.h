/* A team: members, and a transport between them. Algorithms are written for a team, and do not know
 * whether it is a cache's ranks, a node's, or the nodes.
 *
 * An algorithm queues sends and receives, and then exchanges them all at once. Receives take effect
 * in the order in which they were queued.
 *
 * Where the members are nodes, every rank of a node plans the node's part. One rank, the holder,
 * has the data and works on it; the transport gives the others the steps of the links that they
 * carry. On those ranks, refs mean nothing, and only sizes may decide what is sent.
 */
#ifndef SPARSE_TEAM_H
#define SPARSE_TEAM_H

#include "plan/builder/messages.h"

/* As a holder: every rank of the node has a copy of the data, and does the same work on it. */
enum { SPARSE_EVERY_RANK = -1 };

struct sparse_transfer {
    enum { SPARSE_OUTGOING, SPARSE_INCOMING, SPARSE_AT_HAND } way;
    bool again; /* an outgoing one that has the same bytes as the one before it */
    int peer;   /* a node, or a rank's index on this node */
    int rail;   /* modulo the rails that the two nodes have */
    size_t bytes;
    struct sparse_ref source;
    struct sparse_delivery delivery;

    /* The transport's own. */
    int carrier;
    uint32_t started;
};

struct sparse_queue {
    struct sparse_transfer *transfers;
    size_t count, room;
};

struct sparse_team;
struct sparse_transport {
    void (*start)(const struct sparse_team *team);  /* sends, and posts the receives */
    void (*finish)(const struct sparse_team *team); /* waits for these, and delivers them */
    bool overlaps;                                  /* rounds may pass between the two */
};

struct sparse_team {
    struct sparse_builder *builder;
    const struct sparse_transport *transport;
    struct sparse_queue *queue;
    enum sparse_level level;
    int size;
    int me;                            /* -1 for an onlooker, who only keeps count of the rounds */
    const int *members;                /* the `peer` of each; NULL if that is its number */
    const struct sparse_place *places; /* by member and sorted, or NULL */
    int holder;
    bool holds;     /* this rank has the member's data */
    bool pipelined; /* its rounds overlap those of other segments */

    const struct sparse_algorithm_code *algorithm;
    int radix, fanin;
    size_t unit;    /* an element, which reductions must not cut */
    size_t piece;   /* bcast and reduce take a segment in pieces of this size */
    size_t message; /* longer ones are cut */
    size_t stripe;  /* a message is cut for up to `rails` rails, if each gets this much */
    int rails, first_rail;
    bool exact_rails;          /* a transfer's rail exists, and may be a spare one */
    struct sparse_fold **fold; /* keeps what a reduction in rank order has worked out */
};

static inline int sparse_peer(const struct sparse_team *team, int member)
{
    return team->members ? team->members[member] : member;
}

/* The member that is this node, or has this index on its node; -1 if none. */
int sparse_member(const struct sparse_team *team, int peer);

/* The `count` members that `list` has; without a list, those from `first` on, round the circle. */
struct sparse_team sparse_subteam(const struct sparse_team *team, const int *list, int first,
                                  int count);

/* The same team with another holder. */
struct sparse_team sparse_held_by(const struct sparse_team *team, int holder);

/* A source must stay as it is until an answer shows that it was received. */
void sparse_send(const struct sparse_team *team, int member, struct sparse_ref source,
                 size_t bytes);
void sparse_multicast(const struct sparse_team *team, const int *members, int count,
                      struct sparse_ref source, size_t bytes);
void sparse_receive(const struct sparse_team *team, int member, struct sparse_delivery delivery,
                    size_t bytes);
/* Queues a delivery of what this member has by then. */
void sparse_then_deliver(const struct sparse_team *team, struct sparse_delivery delivery,
                         struct sparse_ref source, size_t bytes);

void sparse_exchange_start(const struct sparse_team *team);
void sparse_exchange_finish(const struct sparse_team *team);
void sparse_exchange(const struct sparse_team *team);

/* In a pipelined team, lets the next segments start before this one goes on. All members must call
 * it alike. The second does so while its messages are under way. */
void sparse_next_round(const struct sparse_team *team);
void sparse_exchange_overlapped(const struct sparse_team *team);

/* Work on the member's data, at once. These do nothing on a rank that does not hold it. */
struct sparse_ref sparse_team_scratch(const struct sparse_team *team, size_t bytes);
void sparse_copy(const struct sparse_team *team, struct sparse_ref target, struct sparse_ref source,
                 size_t bytes);
void sparse_combine_into(const struct sparse_team *team, struct sparse_ref target,
                         struct sparse_ref left, struct sparse_ref right, size_t bytes);

/* `source`; or a copy of it in scratch, if it is where `result` is going to be. */
struct sparse_ref sparse_apart_from(const struct sparse_team *team, struct sparse_ref source,
                                    struct sparse_ref result, size_t bytes);

#endif
