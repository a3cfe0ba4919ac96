/* Alltoallv and alltoallw: an alltoall of the headers, and then one of the blocks by the same
 * way. Programs repeat their sizes, so the headers grow to hold blocks like those of the calls
 * before, where that pays. */
#include "plan/compositions/alltoall.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/header.h"
#include "plan/compositions/pairwise.h"

#include <stdlib.h>

/* Tuning constant: the sources, about, whose headers a segment takes to a node. */
enum { SOURCES_IN_SEGMENT = 4096 };

/* The headers from one source to `count` positions of one node. */
struct sighting {
    int source, first, count;
    struct sparse_headers headers;
};

struct alltoallv {
    struct sparse_alltoall regular; /* the first member */
    struct sparse_builder *builder;
    struct sparse_headers sent, received; /* by position */
    struct sighting *sightings;
    size_t sighting_count, sighting_room;
    struct sparse_busy_pass *busy;
    size_t busy_count, busy_room;
    size_t expected_block, usual_block; /* from the history; and for it */
};

static struct sparse_block outgoing_header(const struct sparse_router *router, int position)
{
    const struct alltoallv *call = (const struct alltoallv *)router;
    return (struct sparse_block){sparse_address(sparse_header_at(call->sent, position)),
                                 call->sent.each};
}

static struct sparse_block incoming_header(const struct sparse_router *router, int position)
{
    const struct alltoallv *call = (const struct alltoallv *)router;
    return (struct sparse_block){sparse_address(sparse_header_at(call->received, position)),
                                 call->received.each};
}

static void note_headers(const struct sparse_router *router, int source, int first, int count,
                         struct sparse_ref at)
{
    struct alltoallv *call = (struct alltoallv *)router;
    call->sightings = sparse_grow(call->builder, call->sightings, call->sighting_count,
                                  &call->sighting_room, sizeof *call->sightings);
    struct sparse_headers headers = {(char *)(uintptr_t)at.offset, call->sent.each};
    call->sightings[call->sighting_count++] = (struct sighting){source, first, count, headers};
    sparse_watch_headers(call->builder, headers, count);
}

/* Two that share a target are equal. */
static int by_source_and_targets(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return a->source != b->source
               ? a->source - b->source
               : (a->first >= b->first + b->count) - (b->first >= a->first + a->count);
}

static void measure_payloads(const struct sparse_router *router, int source, int first, int count,
                             struct sparse_block *blocks)
{
    const struct alltoallv *call = (const struct alltoallv *)router;
    const struct sparse_problem *problem = call->builder->problem;
    struct sparse_headers headers = call->sent;
    if (source != problem->position) {
        struct sighting key = {source, first, .count = count};
        const struct sighting *seen =
            bsearch(&key, call->sightings, call->sighting_count, sizeof key, by_source_and_targets);
        headers = seen->headers;
        first -= seen->first;
    }
    for (int i = 0; i < count; i++)
        blocks[i].bytes = sparse_payload_bytes(headers, first + i);
}

static struct sparse_block outgoing_payload(const struct sparse_router *router, int position)
{
    const struct alltoallv *call = (const struct alltoallv *)router;
    return (struct sparse_block){sparse_outgoing(call->builder->problem, position).at,
                                 sparse_payload_bytes(call->sent, position)};
}

static struct sparse_block incoming_payload(const struct sparse_router *router, int position)
{
    const struct alltoallv *call = (const struct alltoallv *)router;
    return (struct sparse_block){sparse_incoming(call->builder->problem, position).at,
                                 sparse_payload_bytes(call->received, position)};
}

static void read_headers(void *context, size_t index)
{
    const struct alltoallv *call = context;
    (void)index;
    sparse_read_headers(call->builder, call->received);
}

/* Notes that a block passes through this rank. */
static void note_busy(struct alltoallv *call, int source, int target, size_t bytes)
{
    if (!bytes)
        return;
    const struct sparse_router *router = &call->regular.router;
    struct sparse_busy_pass busy = {sparse_router_pass(router, source, target),
                                    sparse_divide_up(bytes, router->piece)};
    struct sparse_busy_pass *last = call->busy_count ? &call->busy[call->busy_count - 1] : NULL;
    if (last && last->pass == busy.pass) {
        last->windows = sparse_max(last->windows, busy.windows);
        return;
    }
    call->busy =
        sparse_grow(call->builder, call->busy, call->busy_count, &call->busy_room, sizeof busy);
    call->busy[call->busy_count++] = busy;
}

static int by_pass(const void *left, const void *right)
{
    const struct sparse_busy_pass *a = left, *b = right;
    return (a->pass > b->pass) - (a->pass < b->pass);
}

/* Lets this rank skip the segments that have nothing for it, which in a sparse exchange are nearly
 * all. Returns the longest block that it has with its own node. */
static size_t find_busy_passes(struct alltoallv *call)
{
    const struct sparse_builder *builder = call->builder;
    const struct sparse_layout *layout = builder->problem->layout;
    int me = builder->problem->position;
    size_t local = 0;
    call->busy_count = call->busy_room = 0;
    call->busy = sparse_grow(call->builder, NULL, 0, &call->busy_room, sizeof *call->busy);
    for (int position = 0; position < layout->ranks; position++) {
        size_t bytes = sparse_max(sparse_payload_bytes(call->sent, position),
                                  sparse_payload_bytes(call->received, position));
        if (position >= builder->node_start && position < builder->node_start + builder->node_size)
            local = sparse_max(local, bytes);
        else
            note_busy(call, me, position, bytes);
    }
    for (const struct sighting *seen = call->sightings;
         seen < call->sightings + call->sighting_count; seen++)
        for (int i = 0; i < seen->count; i++)
            note_busy(call, seen->source, seen->first + i, sparse_payload_bytes(seen->headers, i));
    qsort(call->busy, call->busy_count, sizeof *call->busy, by_pass);
    call->regular.busy = call->busy;
    call->regular.busy_count = call->busy_count;
    return local;
}

/* Whether blocks like these had better travel inside their headers, which saves a round but pads
 * each to the largest and copies it twice. The padding is lost if the next blocks are small. */
static bool fit_in_headers(const struct sparse_problem *problem, double largest, double mean)
{
    /* Tuning constants: bytes a second; and the rounds that all headers may take at a port. */
    const double copy_rate = 8e9, most_rounds = 8;
    const struct sparse_network *network = &problem->network;
    double ranks = problem->layout->ranks, node = problem->layout->largest_node;
    double round = network->latency + 2 * network->overhead;
    double per_byte = node * (ranks - node) / network->bandwidth;
    return (largest - mean) * per_byte + 2 * ranks * largest / copy_rate < round &&
           largest * per_byte < most_rounds * round &&
           largest * node * ranks < (double)problem->max_scratch / 8;
}

/* Every rank has heard from every other, so all find the same bound on the blocks. */
static void route_payloads(void *context)
{
    struct alltoallv *call = context;
    struct sparse_router *router = &call->regular.router;
    const struct sparse_problem *problem = call->builder->problem;
    size_t largest = 0, total = 0;
    for (int position = 0; position < problem->layout->ranks; position++) {
        const struct sparse_header *header = sparse_header_at(call->received, position);
        largest = sparse_max(largest, sparse_size_of_code(header->largest));
        total += sparse_size_of_code(header->mean);
    }
    bool fit = fit_in_headers(problem, (double)largest, (double)total / problem->layout->ranks);
    call->usual_block = fit ? largest : 0;
    sparse_hierarchy_resume(call->regular.h);
    sparse_plan_once(call->builder, read_headers, call);
    if (largest <= call->sent.each - sizeof(struct sparse_header))
        return;
    router->in_place = problem->in_place;
    router->outgoing = outgoing_payload;
    router->incoming = incoming_payload;
    router->measure = measure_payloads;
    router->holds = NULL;
    sparse_alltoall_shape(&call->regular, largest);
    /* Another component must be called equally often by all. */
    sparse_alltoall_route(&call->regular, problem->delegates ? largest : find_busy_passes(call));
}

static void write_headers(void *context, size_t index)
{
    const struct alltoallv *call = context;
    const struct sparse_problem *problem = call->builder->problem;
    size_t largest = 0, total = 0;
    (void)index;
    for (int position = 0; position < problem->layout->ranks; position++) {
        struct sparse_block block = sparse_outgoing(problem, position);
        sparse_write_header(call->builder, call->sent, position, block);
        largest = sparse_max(largest, block.bytes);
        total += block.bytes;
    }
    unsigned largest_code = sparse_code_of_size(largest);
    unsigned mean_code = sparse_code_of_size(total / problem->layout->ranks);
    for (int position = 0; position < problem->layout->ranks; position++) {
        sparse_header_at(call->sent, position)->largest = largest_code;
        sparse_header_at(call->sent, position)->mean = mean_code;
    }
}

/* Whole nodes at a time, in scratch that stays for the planning of the blocks. */
static void route_headers(struct alltoallv *call)
{
    struct sparse_alltoall *regular = &call->regular;
    struct sparse_router *router = &regular->router;
    sparse_alltoall_shape(regular, regular->block = call->sent.each);
    regular->windows = 1;
    regular->local_piece = router->piece = regular->block;
    router->group = call->builder->problem->layout->largest_node;
    router->distances = sparse_larger(SOURCES_IN_SEGMENT / 2 / router->group, 1);
    router->in_place = false;
    router->outgoing = outgoing_header;
    router->incoming = incoming_header;
    router->holds = note_headers;
    call->builder->scratch_lasts = true;
    sparse_alltoall_route(regular, regular->block);
    call->builder->scratch_lasts = false;
}

static void remember(void *context)
{
    const struct alltoallv *call = context;
    sparse_history_add(call->builder->problem->history, call->usual_block);
}

static bool headers_suit(const void *context)
{
    const struct alltoallv *call = context;
    return call->expected_block == sparse_expected_block(call->builder->problem->history);
}

void sparse_plan_alltoallv(struct sparse_builder *builder)
{
    const struct sparse_layout *layout = builder->problem->layout;
    size_t traffic = (size_t)layout->largest_node * layout->ranks;
    struct alltoallv *call = builder->context = sparse_keep(builder, 1, sizeof *call);
    if (!sparse_alltoall_prepare(builder, &call->regular, SPARSE_USUAL_BLOCK))
        return;
    call->builder = builder;
    size_t inside = call->expected_block = sparse_expected_block(builder->problem->history);
    call->sent = sparse_new_headers(builder, layout->ranks, traffic, inside);
    call->received = sparse_new_headers(builder, layout->ranks, traffic, inside);
    call->sightings = sparse_grow(builder, NULL, 0, &call->sighting_room, sizeof *call->sightings);
    sparse_plan_once(builder, write_headers, call);
    route_headers(call);
    qsort(call->sightings, call->sighting_count, sizeof *call->sightings, by_source_and_targets);
    sparse_watch_headers(builder, call->received, layout->ranks);
    builder->resume = route_payloads;
    builder->remember = builder->problem->history ? remember : NULL;
    builder->still_suits = headers_suit;
}
