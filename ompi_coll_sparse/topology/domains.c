#include "topology/domains.h"

#include <stdlib.h>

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

/* The places from `first` up to `end`, under the member `head`. */
struct group {
    int first, end, head;
};

static int member_at(const struct sparse_place *places, int index)
{
    return places ? places[index].member : index;
}

/* The part of `whole` that begins at `first`. Below the last level, parts are single members. */
static struct group part_from(const struct sparse_place *places, int level, struct group whole,
                              int first)
{
    struct group part = {first, first + 1, member_at(places, first)};
    for (; level < SPARSE_DOMAIN_LEVELS && part.end < whole.end; part.end++) {
        if (places[part.end].domain[level] != places[first].domain[level])
            break;
        if (places[part.end].member == whole.head)
            part.head = whole.head;
    }
    return part;
}

/* Links the heads of the parts of `whole` as a heap, and returns the part that holds `index`. */
static struct group link_parts(struct sparse_tree *tree, const struct sparse_place *places,
                               int level, struct group whole, int fanin, int index)
{
    struct group part, mine = whole;
    int parts = 0, top = 0, own = 0;
    for (int at = whole.first; at < whole.end; at = part.end, parts++) {
        part = part_from(places, level, whole, at);
        if (part.head == whole.head)
            top = parts;
        if (index >= part.first && index < part.end) {
            mine = part;
            own = parts;
        }
    }
    if (mine.head != tree->self.member)
        return mine;
    own = sparse_around(own, -top, parts);
    for (int at = whole.first, i = 0; at < whole.end; at = part.end, i++) {
        part = part_from(places, level, whole, at);
        int other = sparse_around(i, -top, parts);
        if (own > 0 && other == (own - 1) / fanin)
            tree->parent = part.head;
        if (other > 0 && own == (other - 1) / fanin)
            tree->children[tree->child_count++] = (struct sparse_branch){.member = part.head};
    }
    return mine;
}

void sparse_domain_tree(struct sparse_tree *tree, const struct sparse_place *places, int size,
                        int fanin, int root, int me)
{
    int index = 0;
    while (member_at(places, index) != me)
        index++;
    *tree = (struct sparse_tree){.parent = -1, .self = {me, 0, size}, .children = tree->children};
    struct group group = {0, size, root};
    for (int level = places ? 0 : SPARSE_DOMAIN_LEVELS; level <= SPARSE_DOMAIN_LEVELS; level++)
        group = link_parts(tree, places, level, group, fanin, index);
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
