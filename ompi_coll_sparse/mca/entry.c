/* The three forms of every collective, as Open MPI calls them. */
#include "engine/run/backoff.h"
#include "engine/run/tags.h"
#include "engine/dispatch/sample.h"
#include "engine/request/request.h"
#include "mca/module.h"

#include <dlfcn.h>

/* The highest module below `above` that has the collective. */
static struct sparse_target next_below(const sparse_module_t *module,
                                       const mca_coll_base_module_t *above,
                                       enum sparse_collective collective)
{
    struct sparse_target found = {0};
    mca_coll_base_avail_coll_t *item;
    OPAL_LIST_FOREACH (item, module->context.comm->c_coll->module_list,
                       mca_coll_base_avail_coll_t) {
        if (item->ac_module == &module->super ||
            (item->ac_module == above && found.function &&
             above ==
                 sparse_target_on(&module->context.previous, collective, SPARSE_BLOCKING).module))
            break;
        struct sparse_target target =
            sparse_target_in(item->ac_module, collective, SPARSE_BLOCKING);
        if (target.function && item->ac_module != above)
            found = target;
    }
    return found;
}

/* Some components fall back through the communicator's table, which leads here again. */
static int hand_on(sparse_module_t *module, struct sparse_target target,
                   const struct sparse_call *call)
{
    mca_coll_base_module_t **taker = &module->taker[call->collective], *outer = *taker;
    if (outer)
        target = next_below(module, outer, call->collective);
    *taker = target.module;
    struct sparse_watch *watch = &module->blocking->watch, *watched = sparse_watch_hand_over(watch);
    int status = sparse_invoke(target, call, module->context.comm);
    sparse_watch_take_back(watch, watched);
    *taker = outer;
    return status;
}

SPARSE_INLINE int run(sparse_module_t *module, struct sparse_entry *entry,
                      const struct sparse_call *call, enum sparse_collective collective)
{
    struct sparse_lane *lane = module->blocking;
    struct sparse_signature signature =
        sparse_journal_sign(&lane->watch.journal, call, collective, entry->key.bytes);
    if (!entry->verdict.planned) {
        sparse_journal_add(&lane->watch.journal, signature);
        return hand_on(module, entry->verdict.target, call);
    }
    int status = sparse_lane_begin(lane, entry, call, collective, signature);
    if (status == OMPI_SUCCESS)
        status = sparse_run_wait(&lane->run);
    if (sparse_lane_owes_progress(lane))
        sparse_progress_without_yielding();
    return status == OMPI_SUCCESS ? status : sparse_lane_fail(lane, status);
}

/* Comparing rules and making sub-communicators need the other ranks. So the call is in the journal
 * meanwhile, and a stall has its name. */
static int decide(sparse_module_t *module, const struct sparse_call *call,
                  const struct sparse_key *key, struct sparse_entry **entry)
{
    struct sparse_lane *lane = module->blocking;
    struct sparse_journal *journal = &lane->watch.journal;
    uint64_t hash = journal->hash;
    sparse_journal_add(journal, sparse_journal_sign(journal, call, call->collective, key->bytes));
    struct sparse_watch *watched = sparse_watch_hand_over(&lane->watch);
    int status = module->unchecked ? sparse_own_rules_check(module) : OMPI_SUCCESS;
    if (status != OMPI_SUCCESS)
        status = sparse_set_up_failed(journal->comm, status);
    else if (!*entry && !(*entry = sparse_lane_enter(lane, key, NULL)))
        status = lane->error;
    sparse_watch_take_back(&lane->watch, watched);
    sparse_journal_retract(journal, hash);
    return status;
}

/* A call that is the first of its kind, or is counted. */
static int run_slowly(sparse_module_t *module, const struct sparse_call *call,
                      const struct sparse_key *key)
{
    ompi_communicator_t *comm = module->context.comm;
    if (!module->blocking &&
        !(module->blocking = sparse_lane_new(&module->context, SPARSE_BLOCKING,
                                             sparse_lane_tag(SPARSE_BLOCKING_LANE))))
        return sparse_set_up_failed(comm, MPI_ERR_NO_MEM);
    struct sparse_entry *entry = sparse_cache_find(&module->blocking->cache, key);
    int status = entry && !module->unchecked ? OMPI_SUCCESS : decide(module, call, key, &entry);
    if (status != OMPI_SUCCESS)
        return status;
    if (!sparse_counting)
        return run(module, entry, call, call->collective);

    struct sparse_verdict verdict = entry->verdict; /* a call that is handed on may come back */
    uint64_t started = sparse_now();
    status = run(module, entry, call, call->collective);
    int place = sparse_count_call(&verdict, call, comm, started);
    if (status != OMPI_SUCCESS)
        return status;
    const struct sparse_map *map = module->context.map;
    return sparse_arrivals_note(&module->arrivals, comm, &map->layout, call->collective, place,
                                started);
}

/* Open MPI's bindings of these two return at once on a rank whose counts are 0. On a graph, a rank
 * without edges may give those while the others have blocks, which it might have to carry. */
SPARSE_INLINE bool may_miss_ranks(enum sparse_collective collective,
                                  const ompi_communicator_t *comm)
{
    return (collective == SPARSE_NEIGHBOR_ALLGATHER || collective == SPARSE_NEIGHBOR_ALLTOALL) &&
           !OMPI_COMM_IS_CART(comm);
}

SPARSE_INLINE int block(const struct sparse_call *call, enum sparse_collective collective,
                        ompi_communicator_t *comm, sparse_module_t *module)
{
    struct sparse_key key;
    if (may_miss_ranks(collective, comm))
        return sparse_invoke(
            sparse_target_on(&module->context.previous, collective, SPARSE_BLOCKING), call, comm);
    if (!sparse_describe(&key, call, collective, comm, module->context.edition))
        return OMPI_SUCCESS;
    struct sparse_entry *entry =
        module->blocking ? sparse_cache_find(&module->blocking->cache, &key) : NULL;
    if (__builtin_expect(!entry || atomic_load_explicit(&sparse_counting, memory_order_relaxed), 0))
        return run_slowly(module, call, &key);
    return run(module, entry, call, collective);
}

/* Open MPI picks context ids with iallreduces that it issues from inside progress, at a different
 * point among the user's own calls on each rank. They differ from the user's in their caller only:
 * a function of libmpi that is not the binding. */
static bool is_internal(const struct sparse_call *call, const void *caller)
{
    static const void *_Atomic known[2]; /* the last caller that was not, and that was */
    if (call->receive.count != 1 || call->receive.type != MPI_INT ||
        (call->op != MPI_MAX && call->op != MPI_MIN))
        return false;
    if (caller == known[false] || caller == known[true])
        return caller == known[true];
    Dl_info found, library;
    bool internal = dladdr(caller, &found) && dladdr(ompi_version_string, &library) &&
                    found.dli_fbase == library.dli_fbase &&
                    !(found.dli_sname && strstr(found.dli_sname, "MPI_Iallreduce"));
    known[internal] = caller;
    return internal;
}

static struct sparse_lane *internal_lane(sparse_module_t *module)
{
    struct sparse_lane *lane = module->internal, *none = NULL;
    if (lane || !(lane = sparse_lane_new(&module->context, SPARSE_NONBLOCKING,
                                         sparse_lane_tag(SPARSE_INTERNAL_LANE))))
        return lane;
    lane->internal = true;
    if (!atomic_compare_exchange_strong(&module->internal, &none, lane))
        sparse_lane_free(lane);
    sparse_handed_over(module);
    return module->internal;
}

SPARSE_INLINE int start(const struct sparse_call *call, enum sparse_collective collective,
                        ompi_communicator_t *comm, sparse_module_t *module, const void *caller,
                        ompi_request_t **request)
{
    struct sparse_key key;
    bool internal = collective == SPARSE_ALLREDUCE && is_internal(call, caller);
    if (!sparse_describe(&key, call, collective, comm, internal ? 0 : module->context.edition)) {
        *request = &ompi_request_empty;
        return OMPI_SUCCESS;
    }
    if (!internal && module->unchecked)
        sparse_own_rules_check_alone(module);
    struct sparse_lane *lane =
        internal ? internal_lane(module)
                 : sparse_lanes_choose(&module->nonblocking, &module->context, &key);
    if (!lane)
        return sparse_set_up_failed(comm, MPI_ERR_NO_MEM);
    struct sparse_signature signature = {0};
    if (!internal) {
        signature = sparse_journal_sign(&module->nonblocking.sequence, call, collective, key.bytes);
        sparse_journal_add(&module->nonblocking.sequence, signature);
    }
    return sparse_request_start(lane, call, &key, &signature, request);
}

static int persist(const struct sparse_call *call, ompi_communicator_t *comm,
                   sparse_module_t *module, struct ompi_info_t *info, ompi_request_t **request)
{
    struct sparse_key key;
    if (!sparse_describe(&key, call, call->collective, comm, module->context.edition))
        return sparse_request_persist_empty(comm, call, &key, request);
    sparse_own_rules_check_alone(module);
    return sparse_request_persist(&module->context, call, &key, info, request);
}

/* Field by field: an initialiser would clear the whole with a string instruction, which is slow. */
#define DESCRIBE(ID, name)                                                                         \
    sparse_taken_over(module);                                                                     \
    struct sparse_call call, *c = &call;                                                           \
    c->root = 0, c->op = NULL, c->send = c->receive = (struct sparse_side){0};                     \
    SPARSE_##name(FIELDS) c->collective = SPARSE_##ID
#define ENTRY_POINTS(ID, name, traits)                                                             \
    static int name(SPARSE_##name(PARAMETERS) ompi_communicator_t *comm,                           \
                    mca_coll_base_module_t *module)                                                \
    {                                                                                              \
        DESCRIBE(ID, name);                                                                        \
        return block(c, SPARSE_##ID, comm, (sparse_module_t *)module);                             \
    }                                                                                              \
    static int i##name(SPARSE_##name(PARAMETERS) ompi_communicator_t *comm,                        \
                       ompi_request_t **request, mca_coll_base_module_t *module)                   \
    {                                                                                              \
        DESCRIBE(ID, name);                                                                        \
        return start(c, SPARSE_##ID, comm, (sparse_module_t *)module, __builtin_return_address(0), \
                     request);                                                                     \
    }                                                                                              \
    static int name##_init(SPARSE_##name(PARAMETERS) ompi_communicator_t *comm,                    \
                           struct ompi_info_t *info, ompi_request_t **request,                     \
                           mca_coll_base_module_t *module)                                         \
    {                                                                                              \
        DESCRIBE(ID, name);                                                                        \
        return persist(c, comm, (sparse_module_t *)module, info, request);                         \
    }
SPARSE_FOR_COLLECTIVES(ENTRY_POINTS)

void sparse_install_entry_points(mca_coll_base_module_t *module)
{
#define INSTALL(ID, name, traits)                                                                  \
    module->coll_##name = name;                                                                    \
    module->coll_i##name = i##name;                                                                \
    module->coll_##name##_init = name##_init;
    SPARSE_FOR_COLLECTIVES(INSTALL)
}
