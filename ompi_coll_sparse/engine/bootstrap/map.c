#include "engine/bootstrap/map.h"

#include "engine/dispatch/cache.h"
#include "engine/bootstrap/service.h"

#include "opal/class/opal_hash_table.h"

#include <pthread.h>

/* Tuning constant: asking the launcher takes tens of microseconds a process. A larger job gathers
 * the answers instead, which costs each rank a few connections off the overlay at most. */
enum { MOST_LOOKUPS = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t *nodes; /* by process; counted from 1, and 0 while unknown */
    uint32_t node_count;
    opal_hash_table_t *names, *maps;
    struct sparse_place *local_peers; /* the processes of this node; `member` is the process */
    int local_peer_count;
} job;

static bool open_job(void)
{
    opal_hash_table_t **tables[] = {&job.names, &job.maps};
    for (int i = 0; i < 2; i++)
        if (!*tables[i] && (*tables[i] = OBJ_NEW(opal_hash_table_t)))
            opal_hash_table_init(*tables[i], 32);
    if (!job.nodes)
        job.nodes = calloc(sparse_job_size(), sizeof *job.nodes);
    return job.nodes && job.names && job.maps;
}

static uint32_t node_named(const void *name, size_t bytes)
{
    void *node;
    if (opal_hash_table_get_value_ptr(job.names, name, bytes, &node) != OPAL_SUCCESS) {
        node = (void *)(uintptr_t)++job.node_count;
        opal_hash_table_set_value_ptr(job.names, name, bytes, node);
    }
    return (uintptr_t)node;
}

/* 0 if the launcher does not say. */
static uint32_t node_of(opal_process_name_t process)
{
    if (process.jobid != OMPI_PROC_MY_NAME->jobid || process.vpid >= sparse_job_size())
        return 0;
    char *name = job.nodes[process.vpid] ? NULL : sparse_launcher_node(process);
    if (name)
        job.nodes[process.vpid] = node_named(name, strlen(name));
    free(name);
    return job.nodes[process.vpid];
}

/* A group may hold a mere name for a process that Open MPI knows well, so it is not asked. */
static bool is_local(ompi_group_t *group, int rank)
{
    const opal_proc_t *process = ompi_proc_lookup(ompi_group_get_proc_name(group, rank));
    return rank == ompi_group_rank(group) ||
           (process && OPAL_PROC_ON_LOCAL_NODE(process->proc_flags));
}

/* The first rank that is on this node, or the first that is not; or the size of the group. */
static int first_rank(ompi_group_t *group, bool local)
{
    int rank = 0;
    while (rank < ompi_group_size(group) && is_local(group, rank) != local)
        rank++;
    return rank;
}

static bool look_up(ompi_group_t *group, uint32_t *nodes)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++)
        if (!(nodes[rank] = node_of(ompi_group_get_proc_name(group, rank))))
            return false;
    return true;
}

static bool lay_out(struct sparse_map *map)
{
    int ranks = ompi_group_size(map->group);
    uint32_t *nodes = calloc(ranks, sizeof *nodes), limit = 1;
    if (!nodes)
        return false;
    if (first_rank(map->group, false) < ranks) {
        bool known = look_up(map->group, nodes);
        limit = known ? job.node_count + 1 : (uint32_t)ranks;
        for (int rank = 0; !known && rank < ranks; rank++)
            nodes[rank] = rank;
    }
    bool built = sparse_layout_build(&map->layout, nodes, ranks, limit);
    free(nodes);
    return built;
}

static int by_process(const void *a, const void *b)
{
    return ((const struct sparse_place *)a)->member - ((const struct sparse_place *)b)->member;
}

static bool find_places(struct sparse_map *map)
{
    if (map->node_size <= 2 || !job.local_peers)
        return true;
    map->places = calloc(map->node_size, sizeof *map->places);
    if (!map->places)
        return false;
    for (int member = 0; member < map->node_size; member++) {
        int rank =
            sparse_layout_rank(&map->layout, sparse_node_start(&map->layout, map->node) + member);
        struct sparse_place key = {.member = (int)ompi_group_get_proc_name(map->group, rank).vpid};
        const struct sparse_place *place =
            bsearch(&key, job.local_peers, job.local_peer_count, sizeof key, by_process);
        if (place)
            map->places[member] = *place;
    }
    sparse_places_sort(map->places, map->node_size);
    return true;
}

static void free_map(struct sparse_map *map)
{
    sparse_cache_discard(map->recycled);
    sparse_layout_free(&map->layout);
    free(map->places);
    free(map);
}

static struct sparse_map *new_map(ompi_group_t *group)
{
    struct sparse_map *map = calloc(1, sizeof *map);
    if (!map)
        return NULL;
    map->group = group;
    map->flat = sparse_layout_flat(ompi_group_size(group));
    if (lay_out(map)) {
        map->position = sparse_layout_position(&map->layout, ompi_group_rank(group));
        map->node = sparse_layout_node_at(&map->layout, map->position);
        map->node_size = sparse_node_size(&map->layout, map->node);
        if (find_places(map) &&
            opal_hash_table_set_value_uint64(job.maps, (uintptr_t)group, map) == OPAL_SUCCESS) {
            OBJ_RETAIN(group); /* so that no other group can take its address */
            return map;
        }
    }
    free_map(map);
    return NULL;
}

struct sparse_map *sparse_map_acquire(ompi_group_t *group)
{
    void *known = NULL;
    pthread_mutex_lock(&lock);
    if (open_job() &&
        opal_hash_table_get_value_uint64(job.maps, (uintptr_t)group, &known) != OPAL_SUCCESS)
        known = new_map(group);
    struct sparse_map *map = known;
    if (map)
        map->users++;
    pthread_mutex_unlock(&lock);
    return map;
}

void sparse_map_release(struct sparse_map *map)
{
    pthread_mutex_lock(&lock);
    bool last = --map->users == 0;
    if (last)
        opal_hash_table_remove_value_uint64(job.maps, (uintptr_t)map->group);
    pthread_mutex_unlock(&lock);
    if (last) {
        OBJ_RELEASE(map->group);
        free_map(map);
    }
}

/* Only the leader asks, and tells its node. Leaves nodes[0] at 0 if the launcher does not say. */
static int ask_launcher(ompi_communicator_t *world, uint32_t *nodes)
{
    ompi_group_t *group = world->c_local_group;
    int ranks = ompi_group_size(group), bounds[2] = {0, 0}, locals[MOST_LOOKUPS];
    for (int rank = 0; rank < ranks; rank++)
        if (is_local(group, rank))
            locals[bounds[1]++] = rank;
    struct sparse_layout node = {.ranks = bounds[1],
                                 .nodes = 1,
                                 .largest_node = bounds[1],
                                 .node_start = bounds,
                                 .order = locals};
    if (first_rank(group, true) != ompi_group_rank(group))
        memset(nodes, 0xff, ranks * sizeof *nodes);
    else if (!look_up(group, nodes))
        nodes[0] = 0;
    return sparse_service(&node, world, nodes, ranks * sizeof *nodes, sparse_bitwise_and());
}

static int gather_nodes(ompi_communicator_t *world, uint32_t *nodes)
{
    struct sparse_layout flat = sparse_layout_flat(ompi_comm_size(world));
    uint32_t count = 0;
    nodes[ompi_comm_rank(world)] = first_rank(world->c_local_group, true);
    int status = sparse_service(&flat, world, nodes, sizeof *nodes, NULL);
    for (int rank = 0; rank < flat.ranks; rank++)
        nodes[rank] = nodes[rank] < (uint32_t)rank ? nodes[nodes[rank]] : ++count;
    return status;
}

static int survey_nodes(ompi_communicator_t *world)
{
    int ranks = ompi_comm_size(world);
    if (first_rank(world->c_local_group, false) == ranks)
        return OMPI_SUCCESS;
    uint32_t *nodes = calloc(ranks, sizeof *nodes);
    int status = nodes && open_job() ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
    if (status == OMPI_SUCCESS && ranks <= MOST_LOOKUPS)
        status = ask_launcher(world, nodes);
    if (status == OMPI_SUCCESS && !nodes[0])
        status = gather_nodes(world, nodes);
    for (int rank = 0; status == OMPI_SUCCESS && rank < ranks; rank++) {
        job.nodes[rank] = nodes[rank];
        job.node_count = sparse_max(job.node_count, nodes[rank]);
    }
    free(nodes);
    return status;
}

static struct sparse_place own_place(void)
{
    struct sparse_place place = {0};
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_topology_t topology = sparse_topology();
    if (cpus && topology && hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0)
        place = sparse_place_of(topology, cpus);
    hwloc_bitmap_free(cpus);
    place.member = (int)OMPI_PROC_MY_NAME->vpid;
    return place;
}

/* Each rank tells the others: launchers do not give all ranks the same account of the bindings. */
static int survey_places(ompi_communicator_t *world, struct sparse_map *map)
{
    int bounds[2];
    struct sparse_layout node = sparse_layout_of_node(&map->layout, map->node, bounds);
    if (node.ranks <= 2)
        return OMPI_SUCCESS;
    job.local_peers = calloc(node.ranks, sizeof *job.local_peers);
    if (!job.local_peers)
        return OMPI_ERR_OUT_OF_RESOURCE;
    job.local_peer_count = node.ranks;
    job.local_peers[map->position - sparse_node_start(&map->layout, map->node)] = own_place();
    int status = sparse_service(&node, world, job.local_peers, sizeof *job.local_peers, NULL);
    return status != OMPI_SUCCESS || find_places(map) ? status : OMPI_ERR_OUT_OF_RESOURCE;
}

int sparse_maps_survey(ompi_communicator_t *world, struct sparse_map **map)
{
    int status = survey_nodes(world);
    if (status != OMPI_SUCCESS)
        return status;
    *map = sparse_map_acquire(world->c_local_group);
    return *map ? survey_places(world, *map) : OMPI_ERR_OUT_OF_RESOURCE;
}

void sparse_maps_close(void)
{
    free(job.local_peers);
    opal_hash_table_t *tables[] = {job.names, job.maps};
    for (int i = 0; i < 2; i++)
        if (tables[i])
            OBJ_RELEASE(tables[i]);
    free(job.nodes);
    memset(&job, 0, sizeof job);
}
