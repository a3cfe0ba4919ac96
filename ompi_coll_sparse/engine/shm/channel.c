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

/* Frees the oldest claim if its reader is done. */
static bool settle_claim(struct sparse_channel *channel)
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
    if (++channel->first_claim == channel->lent_until)
        channel->lending = false;
    return true;
}

/* A payload never wraps: it starts again at the beginning. */
static uint64_t start_for(const struct sparse_channel *channel, size_t bytes)
{
    size_t left = channel->slots_bytes - (channel->head & (channel->slots_bytes - 1));
    return channel->head + (bytes > left ? left : 0);
}

char *sparse_channel_reserve(struct sparse_channel *channel, size_t bytes, int readers)
{
    uint64_t start = start_for(channel, bytes);
    while (start + sparse_in_lines(bytes) - channel->tail > channel->slots_bytes ||
           channel->next_claim - channel->first_claim + readers > channel->claim_mask + 1)
        if (!settle_claim(channel))
            return NULL;
    return channel->slots + (start & (channel->slots_bytes - 1));
}

void sparse_channel_announce(struct sparse_channel *channel, const int *members, int count,
                             uint32_t flags, const char *where, size_t bytes)
{
    bool lent = flags & SPARSE_STAMP_REFERENCE;
    uint64_t before = channel->head;
    if (!lent)
        channel->head = start_for(channel, bytes) + sparse_in_lines(bytes);
    for (int i = 0; i < count; i++) {
        struct sparse_link *link = &channel->links[members[i]];
        struct sparse_cell *cell = sparse_link_next(channel, link);
        cell->elsewhere.where = lent ? (uintptr_t)where : (uint64_t)(where - channel->slots);
        cell->elsewhere.bytes = bytes;
        sparse_link_stamp(link, cell, flags);
        channel->claims[channel->next_claim++ & channel->claim_mask] = (struct sparse_claim){
            members[i], link->written, i == count - 1 ? channel->head : before};
    }
    if (lent) {
        channel->lent_until = channel->next_claim;
        channel->lending = true;
    }
}

bool sparse_channel_returned(struct sparse_channel *channel)
{
    while (channel->lending)
        if (!settle_claim(channel))
            return false;
    return true;
}

bool sparse_fetch(pid_t pid, void *target, uint64_t address, size_t bytes)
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
