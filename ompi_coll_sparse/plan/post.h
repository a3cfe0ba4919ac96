/* Relaying of blocks whose sizes the relays cannot know.
 *
 * A *parcel* is a piece of one block, with a label. A *shipment* is the parcels that cross one link
 * together: a note, the labels, and the small parcels' bytes. Its *head*, of a size that both ends
 * know, goes first and says how long the rest is. Large parcels follow uncopied, a message each,
 * and so do runs of small ones that lie side by side. Inside a node, a parcel may instead be
 * *lent*: the receiver uses it where it lies, in the sender's commons.
 */
#ifndef SPARSE_POST_H
#define SPARSE_POST_H

#include "plan/pairs.h"

/* What a parcel costs beside its bytes: labels, bookkeeping and steps. */
enum { SPARSE_PARCEL_OVERHEAD = 192 };

/* Tuning constant: for fewer bytes, copies cost less than waiting until they have been read. */
enum { SPARSE_WORTH_LENDING = 16 << 10 };

struct sparse_label {
    int32_t source, target; /* positions */
    uint64_t offset;
    uint32_t bytes, carriage; /* how it crosses the present link */
};

struct sparse_parcel {
    struct sparse_label label;
    struct sparse_ref at;
    int hop; /* the member that it goes to next */
    bool in_commons;
};

/* What a shipment says beside its parcels. Notes that meet keep the larger of each. */
struct sparse_note {
    uint64_t more, load;
};

struct sparse_post {
    struct sparse_parcel *parcels; /* held here, for others */
    size_t count, room;
    size_t arrivals; /* every parcel added or received */
    size_t head[SPARSE_LEVELS];
    int cargo; /* which of the plan's two arenas this round uses */
    uint32_t earlier_tickets;
    bool lending;  /* room is taken from the commons */
    bool borrowed; /* a parcel was lent to this rank */

    /* The exchange under way. */
    const struct sparse_team *team;
    enum sparse_collective form; /* gatherv, scatterv or alltoallv: how to delegate it */
    enum { SPARSE_POST_IDLE, SPARSE_POST_HEADS, SPARSE_POST_RESTS } stage;
    struct sparse_shipment {
        int member;
        char *bytes;
        size_t length;
        struct sparse_note note;
        bool in_commons;
    } * inbox, *outbox;
    int expected, shipped;
};

/* `links` bounds the shipments that any leader expects from other nodes in one round. */
void sparse_post_prepare(struct sparse_plan *plan, struct sparse_post *post, size_t links);
/* Memory that lasts until the end of the next round. */
void *sparse_post_memory(struct sparse_plan *plan, const struct sparse_post *post, size_t bytes);
/* An unlabelled parcel of such memory; or while `lending`, of the commons if they have room. */
struct sparse_parcel sparse_post_room(struct sparse_plan *plan, struct sparse_post *post,
                                      size_t bytes);
void sparse_post_add(struct sparse_plan *plan, struct sparse_post *post,
                     struct sparse_parcel parcel);
/* Where a parcel for this rank belongs. */
struct sparse_ref sparse_post_destination(struct sparse_plan *plan,
                                          const struct sparse_label *label);
/* Ends a round, and with it every parcel. Its steps must run before the next is planned. */
void sparse_post_end_round(struct sparse_plan *plan, struct sparse_post *post);
void sparse_post_begin_round(struct sparse_plan *plan, struct sparse_post *post);

/* An exchange is opened for at most `members` shipments each way, and then completed. */
void sparse_post_open(struct sparse_plan *plan, struct sparse_post *post,
                      const struct sparse_team *team, enum sparse_collective form, int members);
void sparse_post_expect(struct sparse_plan *plan, struct sparse_post *post, int member);
/* Returns whether it lent a parcel. */
bool sparse_post_ship(struct sparse_plan *plan, struct sparse_post *post, int member,
                      struct sparse_parcel *parcels, size_t count, struct sparse_note note);
/* Returns false until steps have run that it needs. Then the parcels for this rank are in its
 * buffer, the others are held, and the inbox has the notes. */
bool sparse_post_complete(struct sparse_plan *plan, struct sparse_post *post);

/* Sorts the held parcels by `hop`, from 0 to hops - 1. Returns where each hop's begin. */
size_t *sparse_post_sort(struct sparse_plan *plan, struct sparse_post *post, int hops);

/* The rounds of sparse_pairs_round, for planners that hold parcels. False until all are planned. */
bool sparse_post_pairs(struct sparse_plan *plan, struct sparse_post *post, size_t *next,
                       size_t rounds);

#endif
