/* The pairs of ranks that talk in a simulation, and the messages under way between them. */
#ifndef SPARSE_PAIRS_H
#define SPARSE_PAIRS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Made by the send or by the receive, whichever comes first. */
struct sparse_message {
    struct sparse_message *next;
    bool sent, posted, awaited, remote;
    uint32_t hops; /* network messages in the longest chain that ends with this one */
    size_t bytes;
    double first_byte, posted_at;
    char *payload, *target; /* only where a planner reads the bytes */
};

struct sparse_link {
    uint64_t key;
    bool remote;
    struct sparse_way {
        struct sparse_message *oldest, *newest; /* all lack their send, or all their receive */
        double bytes;
    } ways[2];
};

/* A hash table, in which a key of 0 marks a free place. Starts as all zeros. */
struct sparse_pairs {
    struct sparse_link *places;
    size_t count, room;
};

/* One direction of a link, which is added if it is new. Valid until the next call. */
struct sparse_way *sparse_pairs_way(struct sparse_pairs *links, int from, int to, bool remote);
/* The oldest message that lacks this side, or else a new one. The receiver frees it. */
struct sparse_message *sparse_way_match(struct sparse_way *way, bool sending);
void sparse_pairs_free(struct sparse_pairs *links);

#endif
