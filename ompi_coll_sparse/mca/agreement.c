#include "mca/agreement.h"

#include "engine/bootstrap/service.h"
#include "engine/settings.h"
#include "mca/parameters.h"

enum { RULES, OWN_RULES, FORCED, REPORT, PARAMETERS, TOPICS = PARAMETERS + SPARSE_MOST_PARAMETERS };

static const char *const complaints[PARAMETERS] = {
    "rules differ", "the communicator's coll_sparse_rules differ",
    "the coll_sparse_<collective>_<level> parameters differ",
    "whether coll_sparse_report is set differs"};

/* Of a set of ranks. */
struct opinion {
    int first;             /* the lowest of them, whose values these are */
    int failed;            /* the lowest that has an error */
    int differing[TOPICS]; /* the lowest whose value is not the first's */
    uint64_t values[TOPICS];
    struct sparse_components components;
    struct sparse_transport transport;
};

static int lower(int a, int b)
{
    return a < b ? a : b;
}

static void merge(void *target, const void *left, const void *right, size_t bytes)
{
    const struct opinion *a = left, *b = right, *other = a->first < b->first ? b : a;
    struct opinion merged = *(other == a ? b : a);
    (void)bytes;
    merged.failed = lower(a->failed, b->failed);
    for (int topic = 0; topic < TOPICS; topic++)
        merged.differing[topic] =
            lower(merged.differing[topic],
                  a->values[topic] == b->values[topic] ? other->differing[topic] : other->first);
    sparse_bitwise_and()(&merged.components, &a->components, &b->components, sizeof a->components);
    merged.transport = sparse_transport_common(a->transport, b->transport);
    *(struct opinion *)target = merged;
}

static uint64_t hash(const struct sparse_rules *rules)
{
    return rules ? sparse_rules_hash(rules) : 0;
}

static struct opinion own_opinion(int rank, const struct sparse_rules *rules, bool failed)
{
    const struct sparse_settings *settings = &sparse_settings;
    struct opinion opinion = {.first = rank,
                              .failed = failed ? rank : INT_MAX,
                              .values = {hash(settings->rules) ^ 3 * hash(settings->built_in),
                                         hash(rules), hash(settings->forced),
                                         settings->report != NULL}};
    sparse_parameters_digest(opinion.values + PARAMETERS);
    for (int topic = 0; topic < TOPICS; topic++)
        opinion.differing[topic] = INT_MAX;
    for (char **name = settings->loaded; name && *name; name++)
        sparse_components_add(&opinion.components, *name);
    return opinion;
}

static void complain(int topic, int rank)
{
    if (topic < PARAMETERS)
        sparse_say("error: %s between rank 0 and rank %d", complaints[topic], rank);
    else
        sparse_say("error: coll_sparse_%s differs between rank 0 and rank %d",
                   sparse_parameter_name(topic - PARAMETERS), rank);
}

int sparse_agree(ompi_communicator_t *comm, const struct sparse_layout *layout,
                 const struct sparse_rules *rules, const char *error)
{
    int rank = ompi_comm_rank(comm), topic = 0;
    error = sparse_settings.error ? sparse_settings.error : error;
    struct opinion all = own_opinion(rank, rules, error);
    bool starts_job = comm == MPI_COMM_WORLD && !sparse_settings.agreed;
    /* Plans that ranks have already made must fit those that they make later. */
    if (starts_job && !sparse_settings.in_use)
        all.transport = sparse_transport_here();
    int status = sparse_service(layout, comm, &all, sizeof all, merge);
    if (status != OMPI_SUCCESS)
        return status;
    while (topic < TOPICS && all.differing[topic] == INT_MAX)
        topic++;
    if (all.failed == INT_MAX && topic == TOPICS) {
        if (starts_job)
            sparse_settings.everywhere = all.components;
        if (starts_job && all.transport.kind != SPARSE_PRESUMED)
            sparse_settings_use(all.transport);
        return OMPI_SUCCESS;
    }

    if (all.failed == rank && rank > 0)
        sparse_say("error: %s (on rank %d, host %s)", error, rank, ompi_process_info.nodename);
    else if (all.failed == rank)
        sparse_say("error: %s", error);
    else if (all.failed == INT_MAX && rank == 0)
        complain(topic, all.differing[topic]);
    /* Nobody ends the job before the message is out. */
    sparse_service(layout, comm, &all, sizeof all, merge);
    return ompi_mpi_abort(comm, EXIT_FAILURE);
}
