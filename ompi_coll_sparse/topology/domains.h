/* The ranks of one node, grouped by hwloc's packages, NUMA nodes and L3 caches. */
#ifndef SPARSE_DOMAINS_H
#define SPARSE_DOMAINS_H

#include <hwloc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPARSE_DOMAIN_LEVELS = 3 };

struct sparse_place {
    int domain[SPARSE_DOMAIN_LEVELS]; /* the widest first; 0 for none */
    int member;                       /* the rank's index on its node */
};

/* The place of a rank that is bound to `cpus`. A binding that is wider than a domain is in none. */
struct sparse_place sparse_place_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* Numbers the places in their present order, then brings each domain together. */
void sparse_places_sort(struct sparse_place *places, int size);

bool sparse_same_domains(const struct sparse_place *a, const struct sparse_place *b);

/* Sets `spare` to where a helper thread should run, for one of the node's `ranks` that is bound to
 * `own`. No rank is bound to `unused`. Returns whether the thread gets a processor to itself. */
bool sparse_spare_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t own,
                       hwloc_const_cpuset_t unused, int ranks, hwloc_cpuset_t spare);

/* The size of a shared-memory slot on this machine; `topology` may be NULL. */
size_t sparse_slot_bytes(hwloc_topology_t topology);

#endif
