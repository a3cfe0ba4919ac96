#include "engine/dispatch/lane.h"

#include "engine/bootstrap/discovery.h"
#include "engine/dispatch/topology.h"
#include "engine/run/tags.h"
#include "engine/settings.h"

/* Tuning constants: a channel costs about as much as it saves in this many small calls, and a call
 * counts once more for each so many bytes. */
enum { CHANNEL_PRICE = 16, BYTES_PER_CREDIT = 16 << 10 };

void sparse_lane_equip(struct sparse_lane *lane, struct sparse_run *run, int tag)
{
    run->watch = &lane->watch;
    run->tag_mask = lane->form == SPARSE_PERSISTENT ? 0 : sparse_lane_tag_mask();
    run->backoff.in_background = lane->form != SPARSE_BLOCKING;
    run->levels = &lane->context->levels;
    sparse_run_construct(run, lane->context->comm, tag);
}

struct sparse_lane *sparse_lane_new(struct sparse_context *context, enum sparse_form form, int tag)
{
    struct sparse_lane *lane = calloc(1, sizeof *lane);
    if (!lane || !sparse_journal_open(&lane->watch.journal, context->comm, form, tag)) {
        free(lane);
        return NULL;
    }
    lane->context = context;
    lane->form = form;
    lane->price = CHANNEL_PRICE;
    sparse_lane_equip(lane, &lane->run, tag);
    if (form == SPARSE_BLOCKING && sparse_context_map(context))
        sparse_cache_reuse(&lane->cache, context->map);
    return lane;
}

void sparse_lane_free(struct sparse_lane *lane)
{
    if (!lane)
        return;
    if (lane->run.channel)
        sparse_detach(&lane->run);
    else if (lane->form == SPARSE_BLOCKING && lane->cache.count)
        sparse_cache_recycle(&lane->cache, lane->context->map);
    sparse_journal_close(&lane->watch.journal);
    sparse_run_destruct(&lane->run);
    sparse_cache_clear(&lane->cache);
    sparse_neighborhood_free(lane->neighborhood);
    free(lane);
}

int sparse_lane_fail(struct sparse_lane *lane, int status)
{
    sparse_cache_clear(&lane->cache);
    lane->watch.journal.failed = true;
    if (lane->watch.journal.sequence)
        lane->watch.journal.sequence->failed = true;
    return lane->error = status;
}

int sparse_set_up_failed(ompi_communicator_t *comm, int status)
{
    status = sparse_error_code(status);
    sparse_say("error: rank %d cannot set up a collective: %s", ompi_comm_rank(comm),
               ompi_mpi_errnum_get_string(status));
    return status;
}

struct sparse_entry *sparse_lane_enter(struct sparse_lane *lane, const struct sparse_key *key,
                                       const struct sparse_verdict *verdict)
{
    struct sparse_verdict taken;
    struct sparse_entry *entry = NULL;
    if (lane->error)
        return NULL;
    int status =
        verdict ? OMPI_SUCCESS
                : sparse_context_decide(lane->context, key, lane->form, lane->internal, &taken);
    if (status == OMPI_SUCCESS)
        entry = sparse_cache_add(&lane->cache, key, verdict ? verdict : &taken,
                                 ompi_comm_size(lane->run.comm));
    if (!entry)
        sparse_lane_fail(
            lane,
            sparse_set_up_failed(lane->run.comm, status == OMPI_SUCCESS ? MPI_ERR_NO_MEM : status));
    return entry;
}

/* Whether a rule of the user's asks for shared memory. */
static bool insists(const struct sparse_entry *entry)
{
    return !entry->verdict.decision.rule[SPARSE_INTRA_NODE]->built_in;
}

static uint64_t credit_for(const struct sparse_lane *lane, const struct sparse_entry *entry)
{
    return 1 + lane->partners + entry->verdict.bytes / BYTES_PER_CREDIT;
}

static bool wants_channel(const struct sparse_lane *lane, const struct sparse_entry *entry)
{
    return entry->shares && lane->context->map->node_size > 1;
}

bool sparse_lane_earns_channel(const struct sparse_lane *lane, const struct sparse_entry *entry)
{
    bool first_try = lane->price == CHANNEL_PRICE;
    /* Attaching takes several visits by every rank, which a single call does not earn back. */
    uint64_t advance = lane->form == SPARSE_BLOCKING || lane->credit ? credit_for(lane, entry) : 0;
    return wants_channel(lane, entry) && !lane->run.channel &&
           (lane->credit + advance >= lane->price || (insists(entry) && first_try));
}

/* All ranks of a node count alike, so they try for a channel in the same call. */
static int earn_channel(struct sparse_lane *lane, const struct sparse_entry *entry,
                        const struct sparse_map *map)
{
    if (!lane->attachment) {
        bool earned = sparse_lane_earns_channel(lane, entry);
        lane->credit += credit_for(lane, entry);
        if (!earned)
            return OMPI_SUCCESS;
        /* If it fails now, it may work once other communicators are gone. */
        lane->price = 4 * sparse_max(lane->credit, lane->price);
    }
    return sparse_attach(&lane->attachment, &lane->run, map, lane->form == SPARSE_PERSISTENT);
}

/* Again only if a rule asks for other rails, which give the edges other carriers. */
static int learn_edges(struct sparse_lane *lane, const struct sparse_entry *entry)
{
    int rails = sparse_most_rails(&entry->verdict.decision.rule[SPARSE_INTER_NODE]->choice);
    struct sparse_neighborhood *known = lane->neighborhood;
    if (known && known->most_rails == rails)
        return lane->discovery ? sparse_discover(&lane->discovery, &lane->run, known)
                               : OMPI_SUCCESS;
    struct sparse_links links = sparse_links_of(
        sparse_settings.overlay, &lane->context->map->layout, sparse_settings.max_peers);
    struct sparse_neighborhood *fresh = sparse_own_edges(lane->run.comm, &links, rails);
    if (!fresh)
        return MPI_ERR_NO_MEM;
    lane->neighborhood = known ? sparse_neighborhood_replace(known, fresh) : fresh;
    return sparse_discover(&lane->discovery, &lane->run, lane->neighborhood);
}

static void warn_of_shortfall(const struct sparse_lane *lane, const struct sparse_entry *entry,
                              const struct sparse_map *map, enum sparse_collective collective)
{
    const struct sparse_channel *channel = lane->run.channel;
    const struct sparse_rule *rule = entry->verdict.decision.rule[SPARSE_INTRA_NODE];
    if (map->position != sparse_node_start(&map->layout, map->node))
        return;
    if (!channel)
        sparse_warn_about(rule, collective, "this node has no shared memory to spare; using p2p");
    else if (rule->choice.algorithm == SPARSE_CMA && !channel->has_cma)
        sparse_warn_about(rule, collective, "ranks of this node cannot read each other; using shm");
}

static bool measure_blocks(struct sparse_blocks *blocks, const struct sparse_side *side)
{
    const struct sparse_layout *layout = blocks->layout;
    bool by_rank = !side->offsets && layout->order;
    if (!blocks->starts)
        blocks->starts = malloc((1 + by_rank) * sizeof(size_t) * (layout->ranks + 1));
    if (!blocks->starts)
        return false;
    blocks->rank_starts = by_rank ? blocks->starts + layout->ranks + 1 : NULL;
    size_t total = 0, before = 0;
    for (int position = 0; position < layout->ranks; position++) {
        blocks->starts[position] = total;
        total += sparse_block_bytes(side, sparse_layout_rank(layout, position));
    }
    blocks->starts[layout->ranks] = total;
    for (int rank = 0; by_rank && rank < layout->ranks; rank++) {
        blocks->rank_starts[rank] = before;
        before += sparse_count_at(side->counts, rank) * side->type->super.size;
    }
    return true;
}

static bool divide_buffers(struct sparse_entry *entry, const struct sparse_call *call,
                           struct sparse_problem *problem)
{
    bool is_root = problem->position == problem->root;
    for (enum sparse_space space = SPARSE_INPUT; space <= SPARSE_OUTPUT; space++) {
        const struct sparse_side *side =
            sparse_side_of(call, call->collective, space, is_root, problem->in_place);
        struct sparse_blocks *blocks = &entry->blocks[space];
        bool divided =
            side && sparse_has_blocks(call->collective, space, is_root, problem->in_place);
        blocks->layout = sparse_block_layout(problem, space);
        blocks->block = sparse_equal_block(problem, space);
        blocks->in_a_row = side && (!divided || (!side->offsets && !blocks->layout->order));
        if (divided && side->counts && !measure_blocks(blocks, side))
            return false;
    }
    problem->input_starts = entry->blocks[SPARSE_INPUT].starts;
    problem->output_starts = entry->blocks[SPARSE_OUTPUT].starts;
    entry->blocks[SPARSE_INPUT].total = sparse_input_bytes(problem);
    entry->blocks[SPARSE_OUTPUT].total = sparse_output_bytes(problem);
    /* The type of an empty buffer need not be one. */
    for (int space = SPARSE_INPUT; space <= SPARSE_OUTPUT; space++)
        entry->blocks[space].in_a_row = entry->blocks[space].in_a_row && entry->blocks[space].total;
    return true;
}

static bool plan(struct sparse_lane *lane, struct sparse_entry *entry,
                 const struct sparse_call *call, const struct sparse_map *map, bool shared_memory)
{
    bool flat = sparse_decision_is_flat(&entry->verdict.decision);
    const struct sparse_layout *layout = flat ? &map->flat : &map->layout;
    struct sparse_problem problem = {.collective = call->collective,
                                     .layout = layout,
                                     .places = flat ? NULL : map->places,
                                     .overlay = sparse_settings.overlay,
                                     .max_peers = sparse_settings.max_peers,
                                     .network = sparse_settings.network,
                                     .position =
                                         flat ? ompi_comm_rank(lane->run.comm) : map->position,
                                     .root = sparse_layout_position(layout, call->root),
                                     .bytes = entry->key.bytes,
                                     .unit = entry->key.unit,
                                     .in_place = sparse_key_flags(&entry->key) & SPARSE_IN_PLACE,
                                     .commutative = sparse_key_flags(&entry->key) & SPARSE_COMMUTES,
                                     .uncut = sparse_key_flags(&entry->key) & SPARSE_UNCUT,
                                     .shared_memory = shared_memory,
                                     .background = lane->form != SPARSE_BLOCKING,
                                     .max_scratch = sparse_settings.max_scratch,
                                     .history = &lane->history};
    if (sparse_has_trait(call->collective, SPARSE_NEIGHBORS)) {
        problem.neighborhood = lane->neighborhood;
        problem.received_bytes = entry->key.unit;
        problem.unit = 1;
    }
    if (entry->verdict.network)
        sparse_network_override(&problem.network, entry->verdict.network);
    sparse_problem_adopt(&problem, &entry->verdict.decision);
    bool planned =
        divide_buffers(entry, call, &problem) && sparse_plan_start(&entry->plan, &problem);
    if (planned && sparse_settings.trace && ompi_comm_rank(lane->run.comm) == 0)
        sparse_trace_settled(&entry->plan);
    return planned;
}

int sparse_lane_prepare(struct sparse_lane *lane, struct sparse_run *run,
                        struct sparse_entry *entry, const struct sparse_call *call)
{
    const struct sparse_map *map = lane->context->map;
    bool wanted = wants_channel(lane, entry);
    int status = sparse_has_trait(call->collective, SPARSE_NEIGHBORS) ? learn_edges(lane, entry)
                                                                      : OMPI_SUCCESS;
    if (status == OMPI_SUCCESS && wanted && !lane->run.channel)
        status = earn_channel(lane, entry, map);
    if (status != OMPI_SUCCESS)
        return status == SPARSE_BLOCKED ? status : sparse_set_up_failed(lane->run.comm, status);
    bool shared_memory = wanted && lane->run.channel;
    if (!sparse_plan_lasts(&entry->plan) || entry->plan.problem.shared_memory != shared_memory ||
        !sparse_lane_bind_both(run, entry, call, call->collective)) {
        if (wanted && insists(entry) && !entry->plan.steps)
            warn_of_shortfall(lane, entry, map, call->collective);
        if (!plan(lane, entry, call, map, shared_memory))
            return sparse_set_up_failed(lane->run.comm, sparse_plan_error(&entry->plan));
        sparse_lane_bind_both(run, entry, call, call->collective);
    }
    sparse_cache_weigh(&lane->cache, entry);
    run->decision = &entry->verdict.decision;
    entry->ready =
        entry->plan.whole && shared_memory == wanted && !entry->verdict.decision.delegates;
    return OMPI_SUCCESS;
}
