#include "engine/shm/doorbell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool sparse_doorbells_ring(struct sparse_channel *channel)
{
    bool active = false;
    for (int member = 0; member < channel->members; member++) {
        const struct sparse_link *link = &channel->links[member];
        struct sparse_sleeper *peer = &channel->sleepers[member];
        uint32_t events = (link->written != peer->written ? SPARSE_AWAITS_MESSAGE : 0) |
                          (link->read != peer->read ? SPARSE_AWAITS_ROOM : 0);
        if (!events)
            continue;
        if (!active)
            atomic_thread_fence(memory_order_seq_cst);
        active = true;
        peer->written = link->written;
        peer->read = link->read;
        if ((*peer->doorbell & events) && atomic_exchange(peer->doorbell, 0))
            syscall(SYS_futex, peer->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
    }
    return active;
}

void sparse_doorbell_arm(struct sparse_channel *channel, uint32_t awaited)
{
    *channel->doorbell = awaited;
    atomic_thread_fence(memory_order_seq_cst);
}

bool sparse_doorbell_await(struct sparse_channel *channel, long microseconds)
{
    struct timespec limit = {.tv_nsec = 1000 * microseconds};
    uint32_t awaited = *channel->doorbell;
    if (awaited)
        syscall(SYS_futex, channel->doorbell, FUTEX_WAIT, awaited, &limit, NULL, 0);
    return atomic_exchange(channel->doorbell, 0) == 0;
}
