/* Lets a rank sleep until a peer of its channel has written or read something.
 *
 * A doorbell is a futex word that peers may write. Its owner arms it, polls the channel once more,
 * and sleeps; a peer changes the channel, and then checks the doorbell. A full fence on each side
 * makes one of them see the other. Every sleep has a timeout, so a missed wake-up only costs time.
 */
#ifndef SPARSE_DOORBELL_H
#define SPARSE_DOORBELL_H

#include "engine/shm/channel.h"

enum { SPARSE_AWAITS_MESSAGE = 1, SPARSE_AWAITS_ROOM = 2 };

/* Wakes the members that await what this rank has done since the last call. Returns whether it has
 * written or read any cell since then. */
bool sparse_doorbells_ring(struct sparse_channel *channel);

/* `awaited` is 0 to disarm it. */
void sparse_doorbell_arm(struct sparse_channel *channel, uint32_t awaited);
/* Returns whether the doorbell has rung since it was armed. */
bool sparse_doorbell_await(struct sparse_channel *channel, long microseconds);

#endif
