#include "tools/tuner/job.h"

#include "tools/commands.h"

#include <mpi.h>
#include <stdlib.h>
#include <strings.h>

/* The stock components that run blocking collectives themselves. */
static const char *const rivals[SPARSE_RIVALS] = {"tuned", "basic", "han", "adapt", "sm",
                                                  "xhc",   "hcoll", "ucc", "acoll"};

void sparse_job_start(void)
{
    /* Unlike naming it in `coll`, a priority lets MPI_Init go on without the component, so that we
     * can say what is missing. */
    setenv("OMPI_MCA_coll_sparse_priority", "100", true);
    /* A trial that the component skips is the default again, and so gains nothing. */
    setenv("OMPI_MCA_coll_sparse_max_dynamic_errors", "0", false);
    MPI_Init(NULL, NULL);
}

/* The value of coll_COMPONENT_NAME, for the caller to free; NULL if there is no such parameter. */
static void *read_parameter(const char *component, const char *name)
{
    char full_name[SPARSE_MAX_NAME_BYTES];
    int index, count;
    MPI_T_cvar_handle handle;
    snprintf(full_name, sizeof full_name, "coll_%s_%s", component, name);
    if (MPI_T_cvar_get_index(full_name, &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return NULL;
    void *value = sparse_tool_zeroed(count, sizeof(long long));
    MPI_T_cvar_read(handle, value);
    MPI_T_cvar_handle_free(&handle);
    return value;
}

static bool is_everywhere(const char *component)
{
    void *priority = read_parameter(component, "priority");
    int present = priority != NULL;
    free(priority);
    MPI_Allreduce(MPI_IN_PLACE, &present, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return present;
}

static void find_layout(struct sparse_layout *layout)
{
    int leader, ranks;
    MPI_Comm node;
    MPI_Comm_rank(MPI_COMM_WORLD, &leader);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    uint32_t id = leader, *ids = sparse_tool_zeroed(ranks, sizeof *ids);
    MPI_Allgather(&id, 1, MPI_UINT32_T, ids, 1, MPI_UINT32_T, MPI_COMM_WORLD);
    if (!sparse_layout_build(layout, ids, ranks, ranks))
        sparse_tool_allocated(NULL);
    free(ids);
}

static void read_settings(struct sparse_tuning *tuning, bool with_rivals)
{
    char *overlay = sparse_tool_allocated(read_parameter("sparse", "overlay"));
    char *reproducible = sparse_tool_allocated(read_parameter("sparse", "reproducible"));
    char *max_peers = sparse_tool_allocated(read_parameter("sparse", "max_peers"));
    char *network = sparse_tool_allocated(read_parameter("sparse", "network"));
    tuning->network_is_set = strcasecmp(network, "auto") != 0;
    tuning->overlay = sparse_overlay_named(overlay);
    sparse_parse_boolean(reproducible, &tuning->reproducible);
    tuning->max_peers = (int)strtol(max_peers, NULL, 10); /* 0 for auto */
    free(network);
    free(max_peers);
    free(overlay);
    free(reproducible);
    for (int i = 0, count = 0; with_rivals && i < SPARSE_RIVALS; i++)
        if (is_everywhere(rivals[i]))
            tuning->rivals[count++] = rivals[i];
}

const char *sparse_job_describe(struct sparse_tuning *tuning, bool with_rivals)
{
    int provided;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    bool present = is_everywhere("sparse");
    if (present)
        read_settings(tuning, with_rivals);
    MPI_T_finalize();
    if (!present)
        return "Open MPI has not loaded coll/sparse: `ompi_info | grep sparse` must list it on "
               "every node, and --mca coll must not leave it out";
    find_layout(&tuning->shapes[0]);
    tuning->shape_count = 1;
    return tuning->shapes[0].ranks > 1 ? NULL : "needs at least two ranks; start it with mpirun";
}
