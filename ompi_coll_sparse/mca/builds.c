#include "mca/builds.h"

#include "engine/settings.h"

#include <pthread.h>
#include <time.h>

#define KEY "sparse.build"

static const char own_build[] = SPARSE_VERSION " (build "
#include "build_checksum.inc"
                                               ")";

void sparse_builds_register(const mca_base_component_t *component)
{
    static char *shown;
    shown = (char *)own_build;
    mca_base_component_var_register(component, "build",
                                    "The version, and a checksum of the sources. All nodes of a "
                                    "job need the same",
                                    MCA_BASE_VAR_TYPE_STRING, NULL, 0,
                                    MCA_BASE_VAR_FLAG_DEFAULT_ONLY, OPAL_INFO_LVL_1,
                                    MCA_BASE_VAR_SCOPE_CONSTANT, &shown);
}

void sparse_builds_publish(void)
{
    sparse_modex_put(KEY, SPARSE_MODEX_TEXT, own_build);
}

static void complain(const char *level, opal_process_name_t other, const char *build)
{
    const char *own_host = ompi_process_info.nodename;
    unsigned me = OMPI_PROC_MY_NAME->vpid;
    char *name = sparse_launcher_host(other);
    const char *host = name ? name : "unknown";
    if (build)
        sparse_say("%s: builds differ: host %s (rank %u) has %s, and host %s (rank %u) has %s; "
                   "install the same on every node, or run with --mca coll ^sparse",
                   level, own_host, me, own_build, host, other.vpid, build);
    else
        sparse_say("%s: on host %s (rank %u) the component is missing, turned off, or older than "
                   "0.2.0, while host %s (rank %u) has %s; install and turn it on everywhere, or "
                   "run with --mca coll ^sparse (if the launcher is only slow, raise "
                   "coll_sparse_startup_timeout)",
                   level, host, other.vpid, own_host, me, own_build);
    free(name);
}

/* Every rank that finds a fault says so at once, since others may end the job at any moment. */
static void stop(ompi_communicator_t *comm, opal_process_name_t other, const char *build)
{
    complain("error", other, build);
    ompi_mpi_abort(comm, EXIT_FAILURE);
}

/* A string to free, or NULL. */
static char *look_up(opal_process_name_t process, bool from_afar)
{
    void *build;
    return sparse_modex_get(process, KEY, from_afar, SPARSE_MODEX_TEXT, &build) ? build : NULL;
}

static void *fetch(void *process)
{
    return look_up(*(opal_process_name_t *)process, true);
}

/* PMIx loses its own time limit when another process of the node is waiting for the same peer. So a
 * thread asks, and this one watches the clock. */
static char *fetch_in_time(ompi_communicator_t *comm, opal_process_name_t process)
{
    pthread_t thread;
    void *build = NULL;
    if (!sparse_settings.startup_timeout || pthread_create(&thread, NULL, fetch, &process) != 0)
        return fetch(&process);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += sparse_settings.startup_timeout;
    if (pthread_timedjoin_np(thread, &build, &deadline) == 0)
        return build;
    /* Without the barrier in MPI_Init, the other process may not even have started. */
    if (!ompi_async_mpi_init)
        stop(comm, process, NULL);
    complain("warning", process, NULL);
    pthread_join(thread, &build);
    return build;
}

static void compare_with(ompi_communicator_t *comm, int rank)
{
    opal_process_name_t other = ompi_group_get_proc_name(comm->c_local_group, rank);
    char *build = look_up(other, false);
    if (!build)
        build = fetch_in_time(comm, other);
    if (!build || strcmp(build, own_build) != 0)
        stop(comm, other, build);
    free(build);
}

void sparse_builds_compare(ompi_communicator_t *comm)
{
    int me = ompi_comm_rank(comm);
    if (me + 1 < ompi_comm_size(comm))
        compare_with(comm, me + 1);
    if (me > 0)
        compare_with(comm, me - 1);
}
