/* The last few channels of freed lanes, kept for the next lane of the same processes. A new channel
 * costs hundreds of microseconds in page faults, which a short-lived communicator never earns back.
 */
#ifndef SPARSE_SPARES_H
#define SPARSE_SPARES_H

#include "engine/shm/channel.h"

/* May free an older spare. */
void sparse_spares_keep(struct sparse_channel *channel);
/* The newest spare with that `members_hash`, or NULL. */
struct sparse_channel *sparse_spares_take(uint64_t members_hash);
/* Returns whether there were any. */
bool sparse_spares_clear(void);

#endif
