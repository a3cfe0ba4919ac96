#include "engine/shm/region.h"

#include "compat/compat.h"
#include "engine/settings.h"
#include "engine/shm/mapping.h"
#include "plan/plan.h"
#include "topology/domains.h"

#include <sys/random.h>
#include <unistd.h>

/* Tuning constants: how far a writer can run ahead, and the most cells in all its rings. */
enum { SLOTS = 16, FEWEST_SLOTS = 2, DEEPEST_RING = 128, SHALLOWEST_RING = 4, MOST_CELLS = 1024 };
enum { FEWEST_CLAIMS = 256 };
_Static_assert(DEEPEST_RING *SPARSE_STAMP_ONE <= SPARSE_STAMP_NUMBER,
               "stamps must tell turns apart");

/* Comes before a member's rings, and holds the only words that others write. */
struct header {
    _Alignas(SPARSE_COUNT_SPACING) _Atomic uint32_t doorbell;
    _Atomic uint32_t begun;    /* the calls of a window, for engine/multiplex/sharing.h */
    _Atomic uint32_t departed; /* members that have freed the channel; in the first header */
};

struct sparse_region {
    struct sparse_file *file;
    uint64_t offset, nonce;
    char *rings;
    size_t rings_stride, slots_stride;          /* from one member's to the next's */
    size_t grown_slots_bytes, grown_slot_bytes; /* this member's */
    size_t charged;                             /* against max_shm */
    int me;
    bool unmappable[]; /* by member */
};

static atomic_size_t charged;

static uint32_t ring_depth(int members)
{
    uint32_t depth = DEEPEST_RING;
    while (depth > SHALLOWEST_RING && depth * members > MOST_CELLS)
        depth /= 2;
    return depth;
}

/* A count, and then a ring. */
static size_t link_bytes(const struct sparse_channel *channel)
{
    return SPARSE_COUNT_SPACING + channel->depth * sizeof(struct sparse_cell);
}

static struct header *header_of(const struct sparse_region *region, int member)
{
    return (struct header *)(region->rings + member * region->rings_stride);
}

static char *link_of(const struct sparse_channel *channel, int writer, int reader)
{
    return (char *)(header_of(channel->region, writer) + 1) + reader * link_bytes(channel);
}

static size_t all_rings_bytes(const struct sparse_channel *channel)
{
    return channel->members * channel->region->rings_stride;
}

static size_t region_bytes(const struct sparse_channel *channel)
{
    return all_rings_bytes(channel) + channel->members * channel->region->slots_stride;
}

static uint64_t slots_offset(const struct sparse_channel *channel, int member)
{
    const struct sparse_region *region = channel->region;
    return region->offset + all_rings_bytes(channel) + member * region->slots_stride;
}

static void free_private_memory(struct sparse_channel *channel)
{
    free(channel->region);
    free(channel->links);
    free(channel->claims);
    free(channel->sleepers);
    free(channel);
}

static struct sparse_channel *new_channel(int members)
{
    struct sparse_channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return NULL;
    size_t claims = (size_t)1 << sparse_log2((int)sparse_max(FEWEST_CLAIMS, 2 * (size_t)members));
    channel->members = members;
    channel->depth = ring_depth(members);
    channel->claim_mask = claims - 1;
    channel->claims = malloc(claims * sizeof *channel->claims);
    channel->links = aligned_alloc(SPARSE_LINE, members * sizeof *channel->links);
    channel->sleepers = calloc(members, sizeof *channel->sleepers);
    channel->region = calloc(1, sizeof *channel->region + members * sizeof(bool));
    if (channel->claims && channel->links && channel->sleepers && channel->region) {
        memset(channel->links, 0, members * sizeof *channel->links);
        return channel;
    }
    free_private_memory(channel);
    return NULL;
}

/* As many slots as fit in `room` bytes beside the rings, but never too few. The result is a power
 * of two, and whole pages. */
static size_t slots_within(const struct sparse_region *region, size_t room)
{
    size_t bytes = SLOTS * region->grown_slot_bytes;
    while (region->rings_stride + bytes > room && bytes > FEWEST_SLOTS * region->grown_slot_bytes)
        bytes /= 2;
    return sparse_in_pages(bytes);
}

/* One page of max_shm is left for a file's nonce. */
static size_t shm_budget(void)
{
    return sparse_settings.max_shm - sparse_min(sparse_settings.max_shm, sparse_in_pages(1));
}

bool sparse_half_of_shm_is_free(void)
{
    return charged <= shm_budget() / 2;
}

static bool charge(struct sparse_region *region)
{
    region->grown_slots_bytes = slots_within(region, shm_budget());
    region->charged = region->rings_stride + region->grown_slots_bytes;
    return atomic_fetch_add(&charged, region->charged) + region->charged <= shm_budget();
}

static bool allocate(struct sparse_channel *channel)
{
    struct sparse_region *region = channel->region;
    region->slots_stride = slots_within(region, sparse_file_capacity() / channel->members);
    region->file = sparse_file_allocate(region_bytes(channel), &region->offset);
    return region->file;
}

struct sparse_channel *sparse_channel_offer(int members, int me, bool modest)
{
    struct sparse_channel *channel =
        !modest || sparse_half_of_shm_is_free() ? new_channel(members) : NULL;
    if (!channel)
        return NULL;
    struct sparse_region *region = channel->region;
    region->me = me;
    region->rings_stride = sparse_in_pages(sizeof(struct header) + members * link_bytes(channel));
    /* The topology is NULL unless something has loaded it. It is not worth loading for this. */
    region->grown_slot_bytes = sparse_slot_bytes(opal_hwloc_topology);
    channel->string_bytes = sparse_string_bytes();
    if (charge(region) &&
        getrandom(&region->nonce, sizeof region->nonce, 0) == sizeof region->nonce &&
        (me != 0 || allocate(channel)))
        return channel;
    sparse_channel_free(channel, false);
    return NULL;
}

void sparse_channel_describe(const struct sparse_channel *channel,
                             struct sparse_region_descriptor *descriptor)
{
    memset(descriptor, 0, sizeof *descriptor);
    if (!channel)
        return;
    const struct sparse_region *region = channel->region;
    descriptor->pid = getpid();
    descriptor->members = channel->members;
    descriptor->member = region->me;
    descriptor->connected = region->rings;
    for (int member = 0; member < channel->members; member++)
        descriptor->unread += channel->links[member].written - channel->links[member].read;
    descriptor->nonce = region->nonce;
    descriptor->nonce_address = (uintptr_t)&region->nonce;
    if (region->file)
        descriptor->file = region->file->id;
    descriptor->offset = region->offset;
    descriptor->slots_stride = region->slots_stride;
}

/* A call that failed, or that only some ranks made, can leave cells unread. */
bool sparse_channel_can_resume(const struct sparse_region_descriptor *descriptors, int members)
{
    uint32_t unread = 0;
    for (int member = 0; member < members; member++) {
        const struct sparse_region_descriptor *its = &descriptors[member];
        if (!its->connected || its->members != members || its->member != member ||
            its->file.nonce != descriptors->file.nonce || its->offset != descriptors->offset)
            return false;
        unread += its->unread;
    }
    return unread == 0;
}

static bool map_region(struct sparse_channel *channel, const struct sparse_region_descriptor *first)
{
    struct sparse_region *region = channel->region;
    if (!region->file && !(region->file = sparse_file_open(&first->file)))
        return false;
    region->offset = first->offset;
    region->slots_stride = first->slots_stride;
    region->grown_slots_bytes = sparse_min(region->grown_slots_bytes, region->slots_stride);
    region->grown_slot_bytes =
        sparse_min(region->grown_slot_bytes, region->grown_slots_bytes / FEWEST_SLOTS);
    channel->slot_bytes = SPARSE_LARGEST_SLOT_ELEMENT;
    channel->slots_bytes = channel->grows_at = FEWEST_SLOTS * channel->slot_bytes;
    channel->prefetch_mask = region->slots_stride - 1;

    int descriptor = region->file->descriptor;
    uint64_t my_rings = region->offset + region->me * region->rings_stride;
    uint64_t my_slots = slots_offset(channel, region->me);
    region->rings = sparse_map_shared(descriptor, region->offset, all_rings_bytes(channel));
    channel->slots = sparse_map_shared(descriptor, my_slots, region->grown_slots_bytes);
    return region->rings && channel->slots &&
           sparse_file_back(region->file, my_rings, region->rings_stride) &&
           sparse_file_back(region->file, my_slots, channel->slots_bytes);
}

/* Each member tries only the next. What grants CMA (same user, more privileges, an outer namespace)
 * is transitive, so if it works around the whole ring, it works between any two. */
static bool can_use_cma_on(const struct sparse_region_descriptor *next)
{
    uint64_t nonce;
    return sparse_cma_read(next->pid, next->nonce_address, &nonce, sizeof nonce) &&
           nonce == next->nonce;
}

bool sparse_channel_connect(struct sparse_channel *channel,
                            const struct sparse_region_descriptor *descriptors)
{
    int me = channel->region->me;
    for (int member = 0; member < channel->members; member++)
        if (!descriptors[member].pid)
            return false;
    if (!map_region(channel, &descriptors[0]))
        return false;
    for (int member = 0; member < channel->members; member++) {
        char *mine = link_of(channel, me, member);
        const char *theirs = link_of(channel, member, me);
        channel->links[member] =
            (struct sparse_link){.out = (struct sparse_cell *)(mine + SPARSE_COUNT_SPACING),
                                 .in = (const struct sparse_cell *)(theirs + SPARSE_COUNT_SPACING),
                                 .my_count = (_Atomic uint32_t *)mine,
                                 .their_count = (const _Atomic uint32_t *)theirs,
                                 .pid = descriptors[member].pid};
        channel->sleepers[member].doorbell = &header_of(channel->region, member)->doorbell;
    }
    channel->doorbell = channel->sleepers[me].doorbell;
    channel->has_cma = can_use_cma_on(&descriptors[(me + 1) % channel->members]);
    return true;
}

/* Returns whether this member is the last. The others may keep the channel for long, as a spare. */
static bool depart(struct sparse_channel *channel)
{
    const struct sparse_region *region = channel->region;
    while (sparse_channel_free_claim(channel))
        continue;
    if (channel->first_claim == channel->next_claim)
        sparse_file_discard(region->file, slots_offset(channel, region->me), region->slots_stride);
    _Atomic uint32_t *departed = &header_of(region, 0)->departed;
    return atomic_fetch_add_explicit(departed, 1, memory_order_acq_rel) + 1 ==
           (uint32_t)channel->members;
}

void sparse_channel_free(struct sparse_channel *channel, bool used)
{
    struct sparse_region *region = channel->region;
    bool discards = used ? depart(channel) : region->me == 0;
    for (int member = 0; member < channel->members; member++)
        sparse_unmap_shared(channel->links[member].their_slots, region->slots_stride);
    sparse_unmap_shared(channel->slots, region->grown_slots_bytes);
    sparse_unmap_shared(region->rings, all_rings_bytes(channel));
    if (region->file) {
        if (discards)
            sparse_file_discard(region->file, region->offset, region_bytes(channel));
        sparse_file_close(region->file);
    }
    atomic_fetch_sub(&charged, region->charged);
    free_private_memory(channel);
}

void sparse_channel_grow(struct sparse_channel *channel)
{
    const struct sparse_region *region = channel->region;
    channel->grows_at = UINT64_MAX;
    if (sparse_file_back(region->file, slots_offset(channel, region->me),
                         region->grown_slots_bytes)) {
        channel->slots_bytes = region->grown_slots_bytes;
        channel->slot_bytes = region->grown_slot_bytes;
    }
}

/* NULL if they cannot be mapped. */
static const char *map_slots(struct sparse_channel *channel, int member)
{
    struct sparse_region *region = channel->region;
    struct sparse_link *link = &channel->links[member];
    if (!link->their_slots && !region->unmappable[member]) {
        link->their_slots = sparse_map_shared(region->file->descriptor,
                                              slots_offset(channel, member), region->slots_stride);
        region->unmappable[member] = !link->their_slots;
    }
    return link->their_slots;
}

static bool read_slots(const struct sparse_channel *channel, int member, uint64_t where,
                       void *target, size_t bytes)
{
    return sparse_file_read(channel->region->file, slots_offset(channel, member) + where, target,
                            bytes);
}

const char *sparse_fragment_data(struct sparse_channel *channel, int member,
                                 const struct sparse_fragment *fragment)
{
    const char *slots = fragment->flags & SPARSE_STAMP_SLOT ? map_slots(channel, member) : NULL;
    return slots ? slots + fragment->where : fragment->data;
}

bool sparse_fragment_fetch(const struct sparse_channel *channel, int member,
                           const struct sparse_fragment *fragment, size_t skip, char *target,
                           size_t bytes)
{
    uint64_t where = fragment->where + skip;
    return fragment->flags & SPARSE_STAMP_CMA
               ? sparse_cma_read(channel->links[member].pid, where, target, bytes)
               : read_slots(channel, member, where, target, bytes);
}

uint32_t sparse_channel_begin_call(struct sparse_channel *channel)
{
    _Atomic uint32_t *begun = &header_of(channel->region, channel->region->me)->begun;
    uint32_t call = atomic_load_explicit(begun, memory_order_relaxed) + 1;
    atomic_store_explicit(begun, call, memory_order_relaxed);
    return call;
}

bool sparse_channel_have_begun(const struct sparse_channel *channel, const int *members,
                               uint32_t count, uint32_t call)
{
    for (uint32_t i = 0; i < count; i++)
        if ((int32_t)(header_of(channel->region, members[i])->begun - call) < 0)
            return false;
    return true;
}
