/* The component: loading, the start of the job, and the choice of communicators. */
#include "engine/bootstrap/identity.h"
#include "engine/shm/spares.h"
#include "engine/request/request.h"
#include "engine/request/thread.h"
#include "engine/settings.h"
#include "mca/agreement.h"
#include "mca/builds.h"
#include "mca/finalize.h"
#include "mca/module.h"
#include "mca/parameters.h"
#include "mca/report.h"

#include "opal/util/argv.h"

__attribute__((visibility("default"))) extern mca_coll_base_component_t mca_coll_sparse_component;

static int priority;
static bool started;

/* Open MPI's structures change between releases that claim the same interface. */
static int register_parameters(void)
{
    if (strcmp(ompi_version_string, OMPI_IDENT_STRING) != 0 ||
        OBJ_CLASS(ompi_communicator_t)->cls_sizeof != sizeof(ompi_communicator_t) ||
        OBJ_CLASS(mca_coll_base_module_t)->cls_sizeof != sizeof(mca_coll_base_module_t)) {
        sparse_say(
            "warning: not running: built for Open MPI %s, and this is %s or another build of it; "
            "rebuild coll/sparse against it",
            OMPI_IDENT_STRING, ompi_version_string);
        return OMPI_ERR_NOT_AVAILABLE;
    }
    sparse_parameters_register(&mca_coll_sparse_component.collm_version);
    sparse_builds_register(&mca_coll_sparse_component.collm_version);
    sparse_variables_register(&mca_coll_sparse_component.collm_version);
    return OMPI_SUCCESS;
}

/* `--mca coll sparse` loads nothing else, yet some calls and communicators need the stock
 * components. They are opened in a framework of our own, and then join the real one. */
static int load_the_others(void)
{
    mca_base_framework_t *real = &ompi_coll_base_framework;
    mca_base_framework_t others = {.framework_project = real->framework_project,
                                   .framework_name = real->framework_name,
                                   .framework_static_components = real->framework_static_components,
                                   .framework_output = real->framework_output};
    if (asprintf(&others.framework_selection, "^%s", real->framework_selection) < 0)
        return OMPI_ERR_OUT_OF_RESOURCE;
    OBJ_CONSTRUCT(&others.framework_components, opal_list_t);
    OBJ_CONSTRUCT(&others.framework_failed_components, opal_list_t);
    int status = mca_base_framework_components_register(&others, MCA_BASE_REGISTER_DEFAULT);
    if (status == OMPI_SUCCESS)
        status = mca_base_framework_components_open(&others, MCA_BASE_OPEN_DEFAULT);
    /* In front, or the loop that is opening us would open them again. */
    opal_list_join(&real->framework_components, opal_list_get_first(&real->framework_components),
                   &others.framework_components);
    OBJ_DESTRUCT(&others.framework_components);
    OPAL_LIST_DESTRUCT(&others.framework_failed_components);
    free(others.framework_selection);
    return status;
}

static int open_component(void)
{
    bool include = false;
    char **names = NULL;
    mca_base_component_parse_requested(ompi_coll_base_framework.framework_selection, &include,
                                       &names);
    bool named = include && names;
    opal_argv_free(names);
    priority = sparse_parameters_priority(named);
    if (priority >= 0) {
        sparse_identity_publish();
        sparse_builds_publish();
    }
    return named ? load_the_others() : OMPI_SUCCESS;
}

static int start(bool progress_threads, bool mpi_threads)
{
    (void)progress_threads;
    if (priority < 0 || OPAL_ENABLE_HETEROGENEOUS_SUPPORT)
        return OMPI_ERR_NOT_AVAILABLE;
    sparse_settings_load();
    if (sparse_settings.progress_thread && !mpi_threads && !sparse_settings.error)
        sparse_settings.error =
            "coll_sparse_progress_thread needs MPI_THREAD_MULTIPLE: set OMPI_MPI_THREAD_LEVEL=3 in "
            "the environment, or if the program calls MPI_Init_thread, ask for that level there";
    sparse_requests_open();
    started = true;
    return OMPI_SUCCESS;
}

static int close_component(void)
{
    if (started) {
        sparse_requests_close();
        sparse_spares_clear();
        sparse_maps_close();
        sparse_counters_close();
        sparse_forget_messages();
        sparse_settings_free();
    }
    started = false;
    return OMPI_SUCCESS;
}

/* Unlike every later communicator, MPI_COMM_WORLD is set up outside progress: ranks may talk. */
static void start_job(ompi_communicator_t *world)
{
    struct sparse_map *map = NULL;
    int status = sparse_maps_survey(world, &map);
    if (status == OMPI_SUCCESS) {
        struct sparse_error why;
        bool exceeds = sparse_exceeds_max_peers(&map->layout, "MPI_COMM_WORLD", &why);
        status = sparse_agree(world, &map->layout, NULL, exceeds ? why.message : NULL);
        if (status == OMPI_SUCCESS && sparse_settings.progress_thread)
            status = sparse_thread_survey(world, map);
        if (status == OMPI_SUCCESS)
            status = sparse_finalize_schedule(&map->layout);
        sparse_map_release(map);
    }
    if (status != OMPI_SUCCESS)
        ompi_mpi_abort(world, sparse_set_up_failed(world, status));
    sparse_settings.agreed = true;
    if (ompi_comm_rank(world) == 0)
        sparse_settings_dump();
}

/* Components such as han make communicators for their own use, and list whom they want there. */
static bool belongs_to_another(const ompi_communicator_t *comm)
{
    char *preference = sparse_info_value(comm, "ompi_comm_coll_preference");
    char *level = sparse_info_value(comm, "ompi_comm_coll_han_topo_level");
    bool theirs = preference ? !strstr(preference, "sparse") : level != NULL;
    free(preference);
    free(level);
    return theirs;
}

static mca_coll_base_module_t *query(ompi_communicator_t *comm, int *offered)
{
    /* MPI_COMM_WORLD, or under MPI sessions every communicator. */
    if (!sparse_settings.agreed && !OMPI_COMM_IS_INTER(comm) && !OMPI_COMM_IS_DYNAMIC(comm))
        sparse_builds_compare(comm);
    if (comm == MPI_COMM_WORLD)
        start_job(comm);
    /* With MPI sessions alone, there is no moment at which all ranks could report it together. */
    if (sparse_settings.error) {
        sparse_say("error: %s", sparse_settings.error);
        ompi_mpi_abort(comm, EXIT_FAILURE);
    }
    *offered = priority;
    if (!OMPI_COMM_IS_INTER(comm) && (ompi_comm_size(comm) == 1 || belongs_to_another(comm)))
        return NULL;
    if (OMPI_COMM_IS_INTER(comm) || OMPI_COMM_IS_DYNAMIC(comm) || sparse_tolerates_faults()) {
        sparse_count_declined();
        return NULL;
    }
    if (!sparse_settings.agreed)
        sparse_settings.in_use = true;
    mca_coll_base_module_t *module = sparse_module_new();
    /* Declining on this rank alone would leave the others waiting. */
    if (!module)
        ompi_mpi_abort(comm, sparse_set_up_failed(comm, MPI_ERR_NO_MEM));
    return module;
}

mca_coll_base_component_t mca_coll_sparse_component = {
    .collm_version = {SPARSE_COLL_VERSION, .mca_component_name = "sparse",
                      MCA_BASE_MAKE_VERSION(component, SPARSE_MAJOR_VERSION, SPARSE_MINOR_VERSION,
                                            SPARSE_RELEASE_VERSION),
                      .mca_open_component = open_component, .mca_close_component = close_component,
                      .mca_register_component_params = register_parameters},
    .collm_init_query = start,
    .collm_comm_query = query,
};
