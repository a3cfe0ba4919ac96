#include "engine/shm/region.h"

#include "engine/shm/local_peers.h"
#include "engine/settings.h"
#include "compat/compat.h"
#include "plan/step.h"
#include "topology/domains.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tuning constants: how far a writer can run ahead, and the most cells in all rings together. */
enum { SLOTS = 16, FEWEST_SLOTS = 2, DEEPEST_RING = 128, SHALLOWEST_RING = 4, MOST_CELLS = 1024 };
enum { MOST_REGIONS = 511, FEWEST_CLAIMS = 256 };

struct header {
    uint64_t nonce;
    _Atomic uint32_t doorbells[MOST_REGIONS];
    _Atomic uint64_t generations[MOST_REGIONS];
};

struct sparse_lease {
    struct sparse_lease *next;
    uint32_t region;
    int members;
    struct {
        const _Atomic uint64_t *generation;
        uint64_t during;
    } marks[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *memory;
    size_t header_bytes, region_bytes, slots_bytes, slot_bytes, string_bytes;
    uint32_t regions, backed, leased;
    struct sparse_region_descriptor card;
    struct sparse_lease *released;
} pool;

static uint32_t ring_depth(int members)
{
    uint32_t depth = DEEPEST_RING;
    while (depth > SHALLOWEST_RING && depth * members > MOST_CELLS)
        depth /= 2;
    return depth;
}

static size_t link_bytes(int members)
{
    return SPARSE_COUNT_SPACING + ring_depth(members) * sizeof(struct sparse_cell);
}

/* Regions are all alike, so each has room for the links of any communicator on this node. */
static void measure(void)
{
    size_t page = sysconf(_SC_PAGESIZE), links = SPARSE_LINE;
    for (int members = 1; members <= (int)ompi_process_info.num_local_peers + 1; members++)
        links = sparse_max(links, members * link_bytes(members));
    pool.card.cells_bytes = sparse_divide_up(links, page) * page;
    pool.header_bytes = sparse_divide_up(sizeof(struct header), page) * page;
    /* The survey of a node with more than two ranks has loaded it; a smaller one is not worth it.
     */
    pool.slot_bytes = sparse_slot_bytes(opal_hwloc_topology);
    pool.string_bytes = sparse_string_bytes();

    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit); /* passing it would raise a signal */
    size_t room = sparse_min(sparse_settings.max_shm, limit.rlim_cur);
    room -= sparse_min(room, pool.header_bytes);
    pool.slots_bytes = SLOTS * pool.slot_bytes;
    while (pool.card.cells_bytes + pool.slots_bytes > room &&
           pool.slots_bytes > FEWEST_SLOTS * pool.slot_bytes)
        pool.slots_bytes /= 2;
    pool.region_bytes = pool.card.cells_bytes + pool.slots_bytes;
    pool.regions = sparse_min(room / sparse_max(pool.region_bytes, page), MOST_REGIONS);
    pool.card.file_bytes = pool.header_bytes + pool.regions * pool.region_bytes;
}

static struct header *header_of(char *memory)
{
    return (struct header *)memory;
}

static bool open_pool(void)
{
    struct sparse_region_descriptor *card = &pool.card;
    struct stat status;
    measure();
    int file = pool.regions ? memfd_create("coll_sparse", MFD_CLOEXEC) : -1;
    if (file < 0)
        return false;
    void *memory = MAP_FAILED;
    if (ftruncate(file, (off_t)card->file_bytes) == 0 &&
        fallocate(file, 0, 0, (off_t)pool.header_bytes) == 0 && fstat(file, &status) == 0 &&
        getrandom(&card->nonce, sizeof card->nonce, 0) == sizeof card->nonce)
        memory = mmap(NULL, card->file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) {
        close(file);
        return false;
    }
    pool.memory = memory;
    header_of(memory)->nonce = card->nonce |= 1;
    card->nonce_address = (uintptr_t)&card->nonce;
    card->device = status.st_dev;
    card->inode = status.st_ino;
    card->pid = getpid();
    card->descriptor = file;
    return true;
}

static size_t region_offset(uint32_t region)
{
    return pool.header_bytes + region * pool.region_bytes;
}

static _Atomic uint64_t *generation_of(char *memory, uint32_t region)
{
    return &header_of(memory)->generations[region];
}

static bool is_abandoned(const struct sparse_lease *lease)
{
    for (int i = 0; i < lease->members; i++)
        if (atomic_load_explicit(lease->marks[i].generation, memory_order_acquire) ==
            lease->marks[i].during)
            return false;
    return true;
}

static bool take_region(uint32_t *region)
{
    for (struct sparse_lease **at = &pool.released, *lease; (lease = *at); at = &lease->next) {
        if (is_abandoned(lease)) {
            *region = lease->region;
            *at = lease->next;
            free(lease);
            return true;
        }
    }
    /* Backing it now, from this core, puts it in the writer's NUMA node and rules out SIGBUS. */
    *region = pool.backed;
    bool backed = pool.backed < pool.regions &&
                  fallocate(pool.card.descriptor, 0, (off_t)region_offset(*region),
                            (off_t)pool.region_bytes) == 0;
    pool.backed += backed;
    return backed;
}

static void free_channel(struct sparse_channel *channel)
{
    free(channel->lease);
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
    channel->depth = ring_depth(members);
    channel->claim_mask = claims - 1;
    channel->claims = malloc(claims * sizeof *channel->claims);
    channel->links = aligned_alloc(SPARSE_LINE, members * sizeof *channel->links);
    channel->lease = malloc(sizeof *channel->lease + members * sizeof *channel->lease->marks);
    channel->sleepers = calloc(members, sizeof *channel->sleepers);
    channel->members = members;
    if (channel->sleepers && channel->claims && channel->links && channel->lease)
        return channel;
    free_channel(channel);
    return NULL;
}

struct sparse_channel *sparse_channel_offer(int members, bool modest,
                                            struct sparse_region_descriptor *card)
{
    struct sparse_channel *channel = new_channel(members);
    *card = (struct sparse_region_descriptor){0};
    if (!channel)
        return NULL;
    struct sparse_lease *lease = channel->lease;
    pthread_mutex_lock(&lock);
    bool offered = (pool.memory || open_pool()) &&
                   members * link_bytes(members) <= pool.card.cells_bytes &&
                   (!modest || pool.leased <= pool.regions / 2) && take_region(&lease->region);
    pool.leased += offered;
    pthread_mutex_unlock(&lock);
    if (!offered) {
        free_channel(channel);
        return NULL;
    }
    lease->members = members;
    *card = pool.card;
    card->region = lease->region;
    card->offset = region_offset(lease->region);
    card->generation = *generation_of(pool.memory, lease->region);
    memset(pool.memory + card->offset, 0, members * link_bytes(members));
    atomic_thread_fence(memory_order_release); /* whoever gets the card must see the zeros */
    channel->slots = pool.memory + card->offset + card->cells_bytes;
    channel->slots_bytes = pool.slots_bytes;
    channel->slot_bytes = pool.slot_bytes;
    channel->string_bytes = pool.string_bytes;
    return channel;
}

bool sparse_channel_connect(struct sparse_channel *channel,
                            const struct sparse_region_descriptor *cards, int me)
{
    struct sparse_lease *lease = channel->lease;
    size_t stride = link_bytes(lease->members);
    struct sparse_local_peer self = {.memory = pool.memory, .lends = true};
    int member = 0;
    channel->may_lend = true;
    pthread_mutex_lock(&lock);
    for (; member < lease->members; member++) {
        const struct sparse_region_descriptor *card = &cards[member];
        const struct sparse_local_peer *peer = member == me  ? &self
                                               : card->nonce ? sparse_local_peer_of(card)
                                                             : NULL;
        if (!peer)
            break;
        char *mine = pool.memory + cards[me].offset + member * stride;
        const char *theirs = peer->memory + card->offset + me * stride;
        channel->links[member] =
            (struct sparse_link){.out = (struct sparse_cell *)(mine + SPARSE_COUNT_SPACING),
                                 .in = (const struct sparse_cell *)(theirs + SPARSE_COUNT_SPACING),
                                 .my_count = (_Atomic uint32_t *)mine,
                                 .their_count = (const _Atomic uint32_t *)theirs,
                                 .their_slots = peer->memory + card->offset + card->cells_bytes,
                                 .pid = card->pid};
        channel->sleepers[member].doorbell = &header_of(peer->memory)->doorbells[card->region];
        channel->may_lend = channel->may_lend && peer->lends;
        lease->marks[member].generation = generation_of(peer->memory, card->region);
        lease->marks[member].during = card->generation;
    }
    pthread_mutex_unlock(&lock);
    channel->doorbell = channel->sleepers[me].doorbell;
    return member == lease->members;
}

void sparse_channel_release(struct sparse_channel *channel, bool used)
{
    struct sparse_lease *lease = channel->lease;
    channel->lease = NULL;
    free_channel(channel);
    if (!used)
        lease->members = 0;
    pthread_mutex_lock(&lock);
    atomic_fetch_add_explicit(generation_of(pool.memory, lease->region), 1, memory_order_release);
    lease->next = pool.released;
    pool.released = lease;
    pool.leased--;
    pthread_mutex_unlock(&lock);
}

void sparse_regions_close(void)
{
    for (struct sparse_lease *lease; (lease = pool.released); free(lease))
        pool.released = lease->next;
    sparse_local_peers_close();
    if (pool.memory) {
        munmap(pool.memory, pool.card.file_bytes);
        close(pool.card.descriptor);
    }
    memset(&pool, 0, sizeof pool);
}
