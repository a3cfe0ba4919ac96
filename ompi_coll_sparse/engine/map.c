#include "engine/map.h"

#include "engine/errand.h"

#include "opal/class/opal_hash_table.h"

#include <pthread.h>

/* Tuning constant: asking the launcher takes tens of microseconds a process. A larger job gathers
 * the answers instead, which costs each rank a few connections off the overlay at most. */
enum { MOST_LOOKUPS = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t *nodes; /* by process; counted from 1, and 0 while unknown */
    uint32_t node_count;
    opal_hash_table_t *names, *places, *maps;
} job;

static bool open_job(void)
{
    opal_hash_table_t **tables[] = {&job.names, &job.places, &job.maps};
    for (int i = 0; i < 3; i++)
        if (!*tables[i] && (*tables[i] = OBJ_NEW(opal_hash_table_t)))
            opal_hash_table_init(*tables[i], 32);
    if (!job.nodes)
        job.nodes = calloc(sparse_job_size(), sizeof *job.nodes);
    return job.nodes && job.names && job.places && job.maps;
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
    if (ompi_group_have_remote_peers(map->group)) {
        bool known = look_up(map->group, nodes);
        limit = known ? job.node_count + 1 : (uint32_t)ranks;
        for (int rank = 0; !known && rank < ranks; rank++)
            nodes[rank] = rank;
    }
    bool built = sparse_layout_build(&map->layout, nodes, ranks, limit);
    free(nodes);
    return built;
}

static const struct sparse_place *place_of(opal_process_name_t process)
{
    void *known;
    if (opal_hash_table_get_value_ptr(job.places, &process, sizeof process, &known) == OPAL_SUCCESS)
        return known;
    struct sparse_place *place = malloc(sizeof *place);
    if (place) {
        char *locality = sparse_launcher_text(process, SPARSE_KEY(LOCALITY_STRING));
        *place = sparse_place_of(locality);
        free(locality);
        opal_hash_table_set_value_ptr(job.places, &process, sizeof process, place);
    }
    return place;
}

static bool find_places(struct sparse_map *map)
{
    if (map->node_size <= 2)
        return true;
    map->places = malloc(map->node_size * sizeof *map->places);
    if (!map->places)
        return false;
    for (int member = 0; member < map->node_size; member++) {
        int rank =
            sparse_layout_rank(&map->layout, sparse_node_start(&map->layout, map->node) + member);
        const struct sparse_place *place = place_of(ompi_group_get_proc_name(map->group, rank));
        if (!place)
            return false;
        map->places[member] = *place;
    }
    sparse_places_sort(map->places, map->node_size);
    return true;
}

static void free_map(struct sparse_map *map)
{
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

static uint32_t first_local_rank(ompi_group_t *group)
{
    int rank = 0;
    for (; rank < ompi_group_rank(group); rank++) {
        const ompi_proc_t *process = ompi_group_peer_lookup_existing(group, rank);
        if (process && OPAL_PROC_ON_LOCAL_NODE(process->super.proc_flags))
            break;
    }
    return rank;
}

int sparse_maps_survey(ompi_communicator_t *world)
{
    ompi_group_t *group = world->c_local_group;
    int ranks = ompi_group_size(group);
    if (!ompi_group_have_remote_peers(group))
        return OMPI_SUCCESS;
    uint32_t *leaders = malloc(ranks * sizeof *leaders);
    int status = leaders && open_job() ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
    if (status == OMPI_SUCCESS && (ranks > MOST_LOOKUPS || !look_up(group, leaders))) {
        struct sparse_layout flat = sparse_layout_flat(ranks);
        leaders[ompi_group_rank(group)] = first_local_rank(group);
        status = sparse_errand(&flat, world, leaders, sizeof *leaders, NULL);
        for (int rank = 0; status == OMPI_SUCCESS && rank < ranks; rank++)
            job.nodes[rank] =
                leaders[rank] < (uint32_t)rank ? job.nodes[leaders[rank]] : ++job.node_count;
    }
    free(leaders);
    return status;
}

void sparse_maps_close(void)
{
    void *key, *place, *entry = NULL;
    size_t key_bytes;
    while (job.places && opal_hash_table_get_next_key_ptr(job.places, &key, &key_bytes, &place,
                                                          entry, &entry) == OPAL_SUCCESS)
        free(place);
    opal_hash_table_t *tables[] = {job.names, job.places, job.maps};
    for (int i = 0; i < 3; i++)
        if (tables[i])
            OBJ_RELEASE(tables[i]);
    free(job.nodes);
    memset(&job, 0, sizeof job);
}
