#include "engine/shm/spares.h"

#include "engine/shm/region.h"

#include <pthread.h>

enum { MOST_SPARES = 4 }; /* a tuning constant */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sparse_channel *spares[MOST_SPARES]; /* the oldest first */
static int count;

static struct sparse_channel *remove_at(int index)
{
    struct sparse_channel *channel = spares[index];
    for (count--; index < count; index++)
        spares[index] = spares[index + 1];
    return channel;
}

void sparse_spares_keep(struct sparse_channel *channel)
{
    pthread_mutex_lock(&lock);
    if (count == MOST_SPARES)
        sparse_channel_free(remove_at(0), true);
    spares[count++] = channel;
    pthread_mutex_unlock(&lock);
}

struct sparse_channel *sparse_spares_take(uint64_t members_hash)
{
    struct sparse_channel *channel = NULL;
    pthread_mutex_lock(&lock);
    for (int index = count - 1; index >= 0 && !channel; index--)
        if (spares[index]->members_hash == members_hash)
            channel = remove_at(index);
    pthread_mutex_unlock(&lock);
    return channel;
}

bool sparse_spares_clear(void)
{
    pthread_mutex_lock(&lock);
    bool any = count;
    while (count)
        sparse_channel_free(remove_at(count - 1), true);
    pthread_mutex_unlock(&lock);
    return any;
}
