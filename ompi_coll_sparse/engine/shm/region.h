/* This process's shared memory, cut into regions for channels, and its view of its local_peers'.
 *
 * The memory is one memfd. It has no name, so nothing is left behind however the job ends, and it
 * does not depend on the size of /dev/shm. Neighbours open it through /proc. They map it writable,
 * for the doorbells, and since a network card may refuse to send from memory that is not.
 *
 * Freeing a communicator does not synchronise, so a peer may still be reading a region that its
 * owner is done with. Each region has a generation, which its owner raises, with release, when it
 * is done with the channel. The owner reuses the region only after it has seen, with acquire, that
 * every member has raised theirs. It looks when it needs a region, and never waits.
 */
#ifndef SPARSE_REGION_H
#define SPARSE_REGION_H

#include "engine/shm/channel.h"

/* What the others need to find a rank's region. */
struct sparse_region_descriptor {
    uint64_t nonce; /* 0 if the rank has no region to offer */
    uint64_t device, inode, file_bytes;
    uint64_t nonce_address, generation, offset;
    uint32_t region, cells_bytes;
    int32_t pid, descriptor;
};

/* A channel among `members` that is not yet connected, or NULL; either way `card` is filled.
 * A `modest` request leaves half of the memory to others. */
struct sparse_channel *sparse_channel_offer(int members, bool modest,
                                            struct sparse_region_descriptor *card);

/* Returns whether every member's region can be read, and sets `may_lend` if their own memory can.
 */
bool sparse_channel_connect(struct sparse_channel *channel,
                            const struct sparse_region_descriptor *cards, int me);

/* `used` says that all members connected, so that some may still be reading. */
void sparse_channel_release(struct sparse_channel *channel, bool used);

void sparse_regions_close(void);

#endif
