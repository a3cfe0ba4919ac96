/* Nodes that hwloc makes up: trees follow their domains, and nobody polls the whole node. */
#include "scenario.h"

#include <stdlib.h>

enum { MOST_RANKS = 256, FANIN = 8 };

static void require(bool condition, const char *what)
{
    printf("%s %s\n", condition ? "ok" : "not ok", what);
    if (!condition)
        exit(EXIT_FAILURE);
}

static hwloc_topology_t synthetic(const char *description)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) || hwloc_topology_set_synthetic(topology, description) ||
        hwloc_topology_load(topology))
        require(false, description);
    return topology;
}

static const hwloc_obj_type_t domain_types[SPARSE_DOMAIN_LEVELS] = {
    HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE};

static int domain_of(hwloc_topology_t topology, int level, int core)
{
    hwloc_cpuset_t cpus = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, core)->cpuset;
    return (int)hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, domain_types[level],
                                                           NULL)
        ->logical_index;
}

/* Ranks alternate between the packages, as they do by default. */
static int core_of(int rank, int ranks)
{
    return rank % 2 * (ranks / 2) + rank / 2;
}

static void bind_ranks(hwloc_topology_t topology, struct sparse_place *places, int ranks)
{
    for (int rank = 0; rank < ranks; rank++)
        places[rank] = sparse_place_of(
            topology,
            hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, core_of(rank, ranks))->cpuset);
    sparse_places_sort(places, ranks);
}

/* A tree needs one edge less than there are domains to connect them, and must have no more. */
static bool follows_domains(hwloc_topology_t topology, const struct sparse_place *places, int ranks,
                            int root)
{
    int crossings[SPARSE_DOMAIN_LEVELS] = {0}, edges = 0;
    for (int rank = 0; rank < ranks; rank++) {
        struct sparse_branch children[MOST_RANKS];
        struct sparse_tree tree = {.children = children};
        sparse_domain_tree(&tree, places, ranks, FANIN, root, rank);
        edges += tree.child_count;
        for (int level = 0; tree.parent >= 0 && level < SPARSE_DOMAIN_LEVELS; level++)
            crossings[level] += domain_of(topology, level, core_of(rank, ranks)) !=
                                domain_of(topology, level, core_of(tree.parent, ranks));
    }
    for (int level = 0; level < SPARSE_DOMAIN_LEVELS; level++)
        if (crossings[level] != hwloc_get_nbobjs_by_type(topology, domain_types[level]) - 1)
            return false;
    return edges == ranks - 1;
}

/* Under the built-in rules. Where every pair has a block of its own, each must be read. */
static void polls_few_flags(const struct sparse_place *places, int ranks, const char *what)
{
    static const uint32_t ids[MOST_RANKS];
    struct sparse_layout layout;
    sparse_layout_build(&layout, ids, ranks, 1);
    for (int collective = 0; collective < SPARSE_COLLECTIVES; collective++) {
        bool personal =
            collective == SPARSE_ALLTOALL ||
            (collective != SPARSE_BARRIER && sparse_has_trait(collective, SPARSE_UNSIZED));
        struct scenario s = {
            collective,           &layout,   places,        "",
            .root = draw(ranks),  .unit = 8, .elements = 2, .max_scratch = 64 << 20,
            .shared_memory = true};
        struct outcome outcome = perform(&s);
        int bound = sparse_domain_tree_capacity(FANIN);
        if (!outcome.shared_messages || outcome.most_readers > bound ||
            (!personal && outcome.most_heard > bound))
            reject(&s, "a rank polls too many flags");
    }
    struct scenario large = {SPARSE_ALLREDUCE,
                             &layout,
                             places,
                             "allreduce intra_node * * shm pattern=slices",
                             .unit = 8,
                             .elements = ranks,
                             .max_scratch = 64 << 20,
                             .shared_memory = true};
    if (perform(&large).most_readers > SPARSE_MOST_READERS)
        reject(&large, "a publication has too many readers");
    sparse_layout_free(&layout);
    require(true, what);
}

static void test_node(const char *description, int ranks)
{
    struct sparse_place places[MOST_RANKS];
    hwloc_topology_t topology = synthetic(description);
    bind_ranks(topology, places, ranks);
    bool follows = true;
    for (int root = 0; root < ranks; root += 13)
        follows = follows && follows_domains(topology, places, ranks, root);
    require(follows, description);
    polls_few_flags(places, ranks, "bound ranks poll few flags");
    hwloc_topology_destroy(topology);
}

static size_t slot_on(const char *description)
{
    hwloc_topology_t topology = synthetic(description);
    size_t bytes = sparse_slot_bytes(topology);
    hwloc_topology_destroy(topology);
    return bytes;
}

int main(void)
{
    test_node("pack:2 numa:4 l3:1 core:16 pu:2", 128);
    test_node("pack:2 numa:4 l3:4 core:8 pu:2", MOST_RANKS);

    hwloc_topology_t topology = synthetic("pack:2 numa:4 l3:1 core:16 pu:2");
    struct sparse_place unbound[MOST_RANKS];
    for (int rank = 0; rank < MOST_RANKS; rank++)
        unbound[rank] = sparse_place_of(
            topology,
            hwloc_get_obj_by_type(topology, rank % 3 ? HWLOC_OBJ_MACHINE : HWLOC_OBJ_PACKAGE, 0)
                ->cpuset);
    hwloc_topology_destroy(topology);
    sparse_places_sort(unbound, MOST_RANKS);
    polls_few_flags(unbound, MOST_RANKS, "unbound and widely bound ranks poll few flags");

    require(slot_on("l2:4(size=1048576) core:1 pu:1") == 32 << 10 &&
                slot_on("l2:4(size=524288) core:1 pu:1") == 16 << 10 &&
                slot_on("l2:2(size=1048576) core:4 pu:1") == 8 << 10,
            "slots follow each core's share of L2");
    return 0;
}
