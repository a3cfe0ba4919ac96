#include "engine/bootstrap/map.h"

#include "engine/bootstrap/identity.h"
#include "engine/bootstrap/service.h"
#include "engine/bootstrap/survey.h"
#include "engine/settings.h"

#include "opal/class/opal_hash_table.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct sparse_layout layout; /* of all processes; has no ranks while it is unknown */
    opal_hash_table_t *maps;
    struct sparse_place *local_peers; /* the processes of this node; `member` is the process */
    int local_peer_count;
} job;

static bool open_job(void)
{
    if (!job.maps && (job.maps = OBJ_NEW(opal_hash_table_t)))
        opal_hash_table_init(job.maps, 32);
    return job.maps;
}

static bool is_within_job(ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        opal_process_name_t process = ompi_group_get_proc_name(group, rank);
        if (process.jobid != OMPI_PROC_MY_NAME->jobid || process.vpid >= sparse_job_size())
            return false;
    }
    return true;
}

static bool is_whole_job(ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++)
        if (ompi_group_get_proc_name(group, rank).vpid != (uint32_t)rank)
            return false;
    return (uint32_t)ompi_group_size(group) == sparse_job_size();
}

/* MPI sessions have no moment for a survey. Every rank reads what the others have published, and
 * one that cannot must fail: any map that it made up would differ from theirs. */
static bool fetch_nodes(ompi_group_t *group, uint32_t *nodes)
{
    uint64_t *identities = calloc(ompi_group_size(group), sizeof *identities);
    bool fetched = identities && sparse_identities_look_up(group, SPARSE_FETCHED, identities);
    if (identities && !fetched)
        sparse_say("error: the launcher does not pass on which node each process runs on");
    fetched = fetched && sparse_identities_number(identities, ompi_group_size(group), nodes);
    free(identities);
    return fetched;
}

static bool build_layout(ompi_group_t *group, struct sparse_layout *layout)
{
    const struct sparse_layout *all = &job.layout;
    int ranks = ompi_group_size(group);
    uint32_t *nodes = calloc(ranks, sizeof *nodes);
    for (int rank = 0; nodes && all->ranks && rank < ranks; rank++) {
        int process = (int)ompi_group_get_proc_name(group, rank).vpid;
        nodes[rank] = sparse_layout_node_at(all, sparse_layout_position(all, process));
    }
    bool built = nodes && (all->ranks || fetch_nodes(group, nodes)) &&
                 sparse_layout_build(layout, nodes, ranks, all->ranks ? all->nodes : ranks);
    free(nodes);
    return built;
}

static bool lay_out(struct sparse_map *map)
{
    if (!is_within_job(map->group)) {
        map->layout = map->flat;
        return true;
    }
    map->borrows_layout = is_whole_job(map->group);
    if (!map->borrows_layout)
        return build_layout(map->group, &map->layout);
    bool known = job.layout.ranks || build_layout(map->group, &job.layout);
    map->layout = job.layout;
    return known;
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
    opal_object_t *recycled = map->recycled;
    if (recycled)
        OBJ_RELEASE(recycled);
    if (!map->borrows_layout)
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
    struct sparse_layout node = sparse_layout_of_node(&map->layout, map->node);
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
    struct sparse_layout layout;
    int status = sparse_survey(world, &layout);
    pthread_mutex_lock(&lock);
    /* An earlier session may have fetched the same layout, which its maps are using. */
    if (status == OMPI_SUCCESS && !job.layout.ranks)
        job.layout = layout;
    else
        sparse_layout_free(&layout);
    pthread_mutex_unlock(&lock);
    if (status != OMPI_SUCCESS)
        return status;
    *map = sparse_map_acquire(world->c_local_group);
    return *map ? survey_places(world, *map) : OMPI_ERR_OUT_OF_RESOURCE;
}

void sparse_maps_close(void)
{
    free(job.local_peers);
    if (job.maps)
        OBJ_RELEASE(job.maps);
    sparse_layout_free(&job.layout);
    memset(&job, 0, sizeof job);
}
