#include "mca/report.h"

#include "engine/counters.h"
#include "engine/bootstrap/service.h"
#include "engine/bootstrap/map.h"
#include "engine/settings.h"

#include <errno.h>
#include <inttypes.h>

static void add(void *target, const void *left, const void *right, size_t bytes)
{
    if (target != left && target != right)
        memcpy(target, right, bytes);
    sparse_counters_add(target, target == left ? right : left);
}

static int by_collective(const void *left, const void *right)
{
    const struct sparse_tally *a = left, *b = right;
    return a->collective != b->collective ? a->collective - b->collective
                                          : strcmp(a->choice, b->choice);
}

static void print(struct sparse_counters *sum, int ranks, FILE *out)
{
    static const char *const reasons[SPARSE_FALLBACKS] = {NULL, "no_rule", "by_rule",
                                                          "allow_overtaking"};
    uint64_t fallbacks[SPARSE_FALLBACKS] = {0};
    fprintf(out, "# coll/sparse: sums over %d ranks; a choice is global/intra_node/inter_node\n",
            ranks);
    qsort(sum->tallies, sum->tally_count, sizeof *sum->tallies, by_collective);
    for (const struct sparse_tally *tally = sum->tallies; tally < sum->tallies + sum->tally_count;
         tally++) {
        fprintf(out, "call %s %s calls=%" PRIu64 " bytes=%" PRIu64 " seconds=%.6f\n",
                sparse_collectives[tally->collective].name, tally->choice, tally->calls,
                tally->bytes, (double)tally->nanoseconds / 1e9);
        fallbacks[tally->fallback] += tally->calls;
    }
    for (int reason = SPARSE_NO_RULE; reason < SPARSE_FALLBACKS; reason++)
        if (fallbacks[reason])
            fprintf(out, "fallback %s calls=%" PRIu64 "\n", reasons[reason], fallbacks[reason]);
    if (sum->declined)
        fprintf(out, "declined communicators=%" PRIu64 "\n", sum->declined);
    fprintf(out, "transport shm=%" PRIu64 " cma=%" PRIu64 " p2p=%" PRIu64 " network=%" PRIu64 "\n",
            sum->messages[SPARSE_BY_SHM], sum->messages[SPARSE_BY_CMA],
            sum->messages[SPARSE_BY_P2P], sum->messages[SPARSE_BY_NETWORK]);
    fprintf(out, "peers most=%" PRIu64 " mean=%.2f\n", sum->most_peers, (double)sum->peers / ranks);
}

static void write_report(struct sparse_counters *sum, int ranks)
{
    const char *path = sparse_settings.report;
    FILE *out = strcmp(path, "-") == 0 ? stderr : fopen(path, "w");
    if (out)
        print(sum, ranks, out);
    if (!out || (out != stderr && fclose(out) != 0)) {
        sparse_say("warning: cannot write the report to %s: %s", path, strerror(errno));
        print(sum, ranks, stderr);
    }
}

/* The last moment of MPI_Finalize at which ranks may communicate. */
static int finish(MPI_Comm self, int key, void *value, void *state)
{
    static struct sparse_counters sum;
    (void)self, (void)key, (void)value, (void)state;
    sparse_counters_read(&sum);
    sparse_counting--;
    struct sparse_map *map = sparse_map_acquire(MPI_COMM_WORLD->c_local_group);
    if (!map)
        return MPI_ERR_NO_MEM;
    int status = sparse_service(&map->layout, MPI_COMM_WORLD, &sum, sizeof sum, add);
    sparse_map_release(map);
    if (status == OMPI_SUCCESS && ompi_comm_rank(MPI_COMM_WORLD) == 0)
        write_report(&sum, ompi_comm_size(MPI_COMM_WORLD));
    return status;
}

int sparse_report_schedule(void)
{
    ompi_attribute_fn_ptr_union_t copy = {.attr_communicator_copy_fn =
                                              (void *)MPI_COMM_NULL_COPY_FN};
    ompi_attribute_fn_ptr_union_t delete = {.attr_communicator_delete_fn = finish};
    int key, status = ompi_attr_create_keyval(COMM_ATTR, copy, delete, &key, NULL, 0, NULL);
    if (status != OMPI_SUCCESS)
        return status;
    sparse_counting++;
    status = ompi_attr_set_c(COMM_ATTR, MPI_COMM_SELF, &MPI_COMM_SELF->c_keyhash, key, NULL, false);
    ompi_attr_free_keyval(COMM_ATTR, &key, false);
    return status;
}
