/* The shared memory of a channel: one region, in a file of its first member's.
 *
 *     | rings of member 0 | rings of 1 | ... | slots of member 0 | slots of 1 | ... |
 *
 * Each member backs its own rings and slots. It maps all rings and its own slots before the members
 * vote on the channel, so nothing that fails later can stop a message: it maps a peer's slots when
 * the first payload comes from there, and if it cannot, reads them from the file.
 *
 * Freeing a communicator does not synchronise, so peers may still be reading what a member has left
 * behind. A member discards its slots only if all their claims are free. It then counts itself out,
 * with acquire and release, and the last one discards the whole region. Nobody waits.
 */
#ifndef SPARSE_REGION_H
#define SPARSE_REGION_H

#include "engine/shm/channel.h"
#include "engine/shm/file.h"

/* What a member tells the others of the channel that it offers. */
struct sparse_region_descriptor {
    int32_t pid; /* 0 if it has none */
    int32_t members, member;
    bool connected;                /* it has been in use */
    uint32_t unread;               /* the cells that it has written, less those that it has read */
    uint64_t nonce, nonce_address; /* in its private memory, to try CMA on */
    /* Where the region is. Of a new channel, only the first member knows. */
    struct sparse_file_id file;
    uint64_t offset, slots_stride;
};

/* A channel that is not yet connected, or NULL. A `modest` request is refused unless half of
 * max_shm is free. */
struct sparse_channel *sparse_channel_offer(int members, int me, bool modest);
bool sparse_half_of_shm_is_free(void);

/* `channel` may be NULL. */
void sparse_channel_describe(const struct sparse_channel *channel,
                             struct sparse_region_descriptor *descriptor);
/* Whether all describe one connected channel, in which they have their places and nothing is left.
 */
bool sparse_channel_can_resume(const struct sparse_region_descriptor *descriptors, int members);

/* Returns whether this member can use the channel, and sets `has_cma` as far as it can tell. */
bool sparse_channel_connect(struct sparse_channel *channel,
                            const struct sparse_region_descriptor *descriptors);

/* `used` says that all members connected. Not between an offer's exchange and its vote. */
void sparse_channel_free(struct sparse_channel *channel, bool used);

/* A member starts with two small slots. This gives it the rest, if there is memory for them; it
 * must come before the slots wrap around. */
void sparse_channel_grow(struct sparse_channel *channel);

/* A fragment's bytes; NULL if only a system call can reach them, as in the second function. */
const char *sparse_fragment_data(struct sparse_channel *channel, int member,
                                 const struct sparse_fragment *fragment);
bool sparse_fragment_fetch(const struct sparse_channel *channel, int member,
                           const struct sparse_fragment *fragment, size_t skip, char *target,
                           size_t bytes);

/* Tells the members that this one has begun another call, and returns its number. */
uint32_t sparse_channel_begin_call(struct sparse_channel *channel);
bool sparse_channel_have_begun(const struct sparse_channel *channel, const int *members,
                               uint32_t count, uint32_t call);

#endif
