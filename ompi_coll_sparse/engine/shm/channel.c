#include "engine/shm/channel.h"

#include <sys/uio.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

size_t sparse_string_bytes(void)
{
#if defined(__x86_64__)
    enum { FAST_STRINGS = 1 << 9, WORTH_A_STRING = 2 << 10 }; /* the second is a tuning constant */
    unsigned features, unused;
    if (__get_cpuid_count(7, 0, &unused, &features, &unused, &unused) && (features & FAST_STRINGS))
        return WORTH_A_STRING;
#endif
    return SIZE_MAX;
}

bool sparse_channel_free_claim(struct sparse_channel *channel)
{
    if (channel->first_claim == channel->next_claim)
        return false;
    const struct sparse_claim *claim = &channel->claims[channel->first_claim & channel->claim_mask];
    struct sparse_link *link = &channel->links[claim->member];
    /* Counting back from `written` stays right however long ago the claim was made. */
    if (link->written - link->known_read > link->written - claim->cell) {
        link->known_read = atomic_load_explicit(link->their_count, memory_order_acquire);
        if (link->written - link->known_read > link->written - claim->cell)
            return false;
    }
    channel->tail = claim->end;
    if (++channel->first_claim == channel->cma_until)
        channel->cma_pending = false;
    return true;
}

bool sparse_channel_returned(struct sparse_channel *channel)
{
    while (channel->cma_pending)
        if (!sparse_channel_free_claim(channel))
            return false;
    return true;
}

bool sparse_cma_read(pid_t pid, uint64_t address, void *target, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        struct iovec local = {(char *)target + done, bytes - done};
        struct iovec remote = {(void *)(uintptr_t)(address + done), bytes - done};
        ssize_t moved = process_vm_readv(pid, &local, 1, &remote, 1, 0);
        if (moved <= 0)
            return false;
        done += moved;
    }
    return true;
}
