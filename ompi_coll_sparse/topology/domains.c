#include "topology/domains.h"

#include <stdlib.h>
#include <string.h>

/* Tuning constants. A writer and a reader each keep a few slots and the user's data in L2. */
enum { SLOTS_PER_L2 = 32, MIN_SLOT_BYTES = 8 << 10, MAX_SLOT_BYTES = 32 << 10 };

struct sparse_place sparse_place_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE,
                                             HWLOC_OBJ_L3CACHE};
    struct sparse_place place = {0};
    for (int level = 0; level < SPARSE_DOMAIN_LEVELS; level++) {
        hwloc_obj_t domain =
            hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, types[level], NULL);
        /* Indices depend on what a process may see; the first processor does not. */
        if (domain && hwloc_bitmap_isincluded(cpus, domain->cpuset))
            place.domain[level] = 1 + hwloc_bitmap_first(domain->complete_cpuset);
    }
    return place;
}

static int by_domain(const void *left, const void *right)
{
    const struct sparse_place *a = left, *b = right;
    for (int level = 0; level < SPARSE_DOMAIN_LEVELS; level++)
        if (a->domain[level] != b->domain[level])
            return a->domain[level] < b->domain[level] ? -1 : 1;
    return a->member - b->member;
}

void sparse_places_sort(struct sparse_place *places, int size)
{
    for (int member = 0; member < size; member++)
        places[member].member = member;
    qsort(places, size, sizeof *places, by_domain);
}

bool sparse_same_domains(const struct sparse_place *a, const struct sparse_place *b)
{
    return memcmp(a->domain, b->domain, sizeof a->domain) == 0;
}

/* Whether there are as many spare processors below `domain` as its share of the ranks needs. */
static bool has_enough(hwloc_topology_t topology, hwloc_obj_t domain, hwloc_const_cpuset_t unused,
                       int ranks, hwloc_cpuset_t spare)
{
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
    hwloc_bitmap_andnot(spare, allowed, unused);
    long long all_taken = hwloc_bitmap_weight(spare);
    hwloc_bitmap_and(spare, spare, domain->cpuset);
    long long taken = hwloc_bitmap_weight(spare);
    hwloc_bitmap_and(spare, allowed, unused);
    hwloc_bitmap_and(spare, spare, domain->cpuset);
    return !hwloc_bitmap_iszero(spare) && hwloc_bitmap_weight(spare) * all_taken >= taken * ranks;
}

bool sparse_spare_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t own,
                       hwloc_const_cpuset_t unused, int ranks, hwloc_cpuset_t spare)
{
    hwloc_obj_t home = hwloc_get_obj_covering_cpuset(topology, own);
    for (hwloc_obj_t domain = home; domain; domain = domain->parent)
        if (has_enough(topology, domain, unused, ranks, spare))
            return true;
    /* Polling on a hardware thread of the rank's own core would slow the rank, so it naps. */
    if (home && home->type == HWLOC_OBJ_CORE && hwloc_bitmap_weight(own) > 1)
        hwloc_bitmap_only(spare, hwloc_bitmap_last(own));
    else
        hwloc_bitmap_copy(spare, own);
    return false;
}

size_t sparse_slot_bytes(hwloc_topology_t topology)
{
    hwloc_obj_t cache = topology ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_L2CACHE, 0) : NULL;
    size_t slot = MAX_SLOT_BYTES;
    if (cache && cache->attr->cache.size) {
        int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, cache->cpuset, HWLOC_OBJ_CORE);
        uint64_t share = cache->attr->cache.size / (cores > 1 ? cores : 1) / SLOTS_PER_L2;
        while (slot > share && slot > MIN_SLOT_BYTES)
            slot /= 2;
    }
    return slot;
}
