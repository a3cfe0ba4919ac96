/* Matches the sends of a simulation with its receives, in order for each pair of ranks. */
#ifndef SPARSE_MATCHING_H
#define SPARSE_MATCHING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Made by the send or by the receive, whichever comes first. */
struct sparse_message {
    struct sparse_message *next; /* among the unmatched, or the spare ones */
    struct sparse_process *sender, *receiver;
    size_t bytes;
    double time;   /* when it was sent or posted, whichever was later */
    char *payload; /* only where a planner reads the bytes */
    uint32_t hops; /* network messages in the longest chain that ends with this one */
    bool left, arrived;
    bool sender_waits, receiver_waits;
    uint8_t users; /* tickets, and the network */

    struct sparse_connection *connection; /* NULL inside a node */
    struct sparse_message *next_to_leave;
    uint8_t packets_sent, packets_arrived;
};

/* All of these lack their send, or all their receive. */
struct sparse_unmatched {
    struct sparse_message *oldest, *newest;
};

/* One direction between two ranks. */
struct sparse_pair {
    int from, to; /* equal in a free place of the table */
    struct sparse_unmatched unmatched;
    struct sparse_connection *connection;
};

/* A hash table, and the memory of the messages. Starts as all zeros. */
struct sparse_matching {
    struct sparse_pair *pairs;
    size_t count, room;
    struct sparse_message *spare, **slabs;
    size_t slab_count;
};

/* Adds the pair if it is new. Valid until the next call. */
struct sparse_pair *sparse_pair_of(struct sparse_matching *matching, int from, int to);
/* NULL if it is not there. */
const struct sparse_pair *sparse_pair_find(const struct sparse_matching *matching, int from,
                                           int to);

/* The oldest message that lacks this side, or else a new one. Without a list, a new one. */
struct sparse_message *sparse_match(struct sparse_matching *matching, struct sparse_unmatched *list,
                                    struct sparse_process *process, bool sending);
/* One of its `users` is done with it. */
void sparse_message_release(struct sparse_matching *matching, struct sparse_message *message);

/* Frees the connections too. */
void sparse_matching_free(struct sparse_matching *matching);

#endif
