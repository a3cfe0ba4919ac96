/* Seeded random neighbour collectives on random topologies, each checked against its definition.
 *
 *   neighbors SEED TOPOLOGIES MOST_INTS
 */
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define INIT(name) MPIX_Neighbor_##name##_init
#else
#define INIT(name) MPI_Neighbor_##name##_init
#endif

enum { MOST_DEGREE = 8, MOST_BLOCKS = 256, CALLS = 30, UNTOUCHED = -1 };
enum { OUT, IN };

static struct topology {
    MPI_Comm comm;
    int count[2], peers[2][MOST_BLOCKS];
    int matches[MOST_BLOCKS]; /* for each block that comes in, its source's */
} topology;

static int rank, ranks, most_ints;

static void add_edge(int source, int block, int target)
{
    if (source == rank)
        topology.peers[OUT][topology.count[OUT]++] = target;
    if (target == rank) {
        topology.matches[topology.count[IN]] = block;
        topology.peers[IN][topology.count[IN]++] = source;
    }
}

/* With repeated, one-way and self edges, and ranks that have none. */
static void draw_distributed_graph(uint64_t *dice)
{
    static const int unread[MOST_BLOCKS];
    for (int source = 0, most = 1 + roll(dice, MOST_DEGREE); source < ranks; source++)
        for (int block = 0, edges = roll(dice, most + 1); block < edges; block++)
            add_edge(source, block, roll(dice, ranks));
    MPI_Dist_graph_create_adjacent(WORLD, topology.count[IN], topology.peers[IN], unread,
                                   topology.count[OUT], topology.peers[OUT], unread, MPI_INFO_NULL,
                                   0, &topology.comm);
}

static void draw_graph(uint64_t *dice)
{
    int ends[MOST_BLOCKS / MOST_DEGREE], all[MOST_BLOCKS * MOST_DEGREE], count = 0;
    for (int source = 0; source < ranks; ends[source++] = count) {
        for (int target = 0, block = 0; target < ranks; target++) {
            uint64_t pair = source < target ? source * ranks + target : target * ranks + source;
            for (int edges = (int)(mix(*dice, pair) % 5) - 2; edges > 0; edges--)
                add_edge(source, block++, all[count++] = target);
        }
    }
    MPI_Graph_create(WORLD, ranks, ends, all, 0, &topology.comm);
}

/* Often with dimensions of length 1 and 2. */
static void draw_grid(uint64_t *dice)
{
    int sizes[3] = {0}, periodic[3], dimensions = 1 + roll(dice, 3);
    MPI_Dims_create(ranks, dimensions, sizes);
    for (int i = 0; i < dimensions; i++)
        periodic[i] = !one_in(dice, 3);
    MPI_Cart_create(WORLD, dimensions, sizes, periodic, 0, &topology.comm);
    topology.count[OUT] = topology.count[IN] = 2 * dimensions;
    for (int block = 0; block < 2 * dimensions; block++) {
        int other;
        MPI_Cart_shift(topology.comm, block / 2, block % 2 ? 1 : -1, &other,
                       &topology.peers[OUT][block]);
        topology.peers[IN][block] = topology.peers[OUT][block];
        topology.matches[block] = block ^ 1;
    }
}

struct exchange {
    enum sparse_collective collective;
    enum form form;
    uint64_t seed; /* for the counts */
    int most, round;
    MPI_Request request;
    struct buffer {
        int stride; /* between its ints */
        int *memory, size, count, counts[MOST_BLOCKS], offsets[MOST_BLOCKS];
        MPI_Aint bytes[MOST_BLOCKS];
        MPI_Datatype type, types[MOST_BLOCKS];
    } buffers[2];
};

static bool has(const struct exchange *call, enum sparse_trait trait)
{
    return sparse_has_trait(call->collective, trait);
}

static int ints_of(const struct exchange *call, int source, int block)
{
    uint64_t dice =
        mix(call->seed, source * MOST_BLOCKS + (has(call, SPARSE_ONE_BLOCK_OUT) ? 0 : block));
    return !has(call, SPARSE_VARIES) ? call->most
           : one_in(&dice, 5)        ? 0
                                     : roll(&dice, call->most + 1);
}

static int value_of(const struct exchange *call, int source, int block, int index)
{
    block = has(call, SPARSE_ONE_BLOCK_OUT) ? 0 : block;
    return (int)(mix(call->seed + call->round, source * MOST_BLOCKS + block) >> 34) + index;
}

static int blocks_in(const struct exchange *call, int side)
{
    return side == OUT && has(call, SPARSE_ONE_BLOCK_OUT) ? 1 : topology.count[side];
}

/* Where the call has offsets, the blocks may lie backwards. A rank without edges gives counts
 * of 0. */
static void lay_out(struct exchange *call, int side, uint64_t *own)
{
    struct buffer *buffer = &call->buffers[side];
    int blocks = blocks_in(call, side), total = 0;
    bool backwards = has(call, SPARSE_VARIES) && one_in(own, 2);
    buffer->count = call->most;
    buffer->stride = one_in(own, 3) ? 2 : 1;
    MPI_Type_create_resized(MPI_INT, 0, buffer->stride * (MPI_Aint)sizeof(int), &buffer->type);
    MPI_Type_commit(&buffer->type);
    for (int i = 0; i < blocks; i++) {
        int block = backwards ? blocks - 1 - i : i, source = topology.peers[IN][block];
        buffer->count = buffer->counts[block] =
            side == OUT ? ints_of(call, rank, block)
                        : ints_of(call, source < 0 ? 0 : source, topology.matches[block]);
        buffer->offsets[block] = total;
        buffer->bytes[block] = (MPI_Aint)sizeof(int) * buffer->stride * total;
        buffer->types[block] = buffer->type;
        total += buffer->count;
    }
    buffer->count *= topology.count[OUT] + topology.count[IN] > 0;
    buffer->size = total * buffer->stride;
    buffer->memory = allocate(buffer->size + 1, sizeof(int));
}

static void invoke(struct exchange *call)
{
    const struct buffer *out = &call->buffers[OUT], *in = &call->buffers[IN];
#define ONE(side) (side)->memory, (side)->count, (side)->type
#define MANY(side) (side)->memory, (side)->counts, (side)->offsets, (side)->type
#define TYPED(side) (side)->memory, (side)->counts, (side)->bytes, (side)->types
#define CASE(ID, name, ...)                                                                        \
    case SPARSE_NEIGHBOR_##ID:                                                                     \
        if (call->form == BLOCKING)                                                                \
            MPI_Neighbor_##name(__VA_ARGS__, topology.comm);                                       \
        else if (call->form == NONBLOCKING)                                                        \
            MPI_Ineighbor_##name(__VA_ARGS__, topology.comm, &call->request);                      \
        else                                                                                       \
            INIT(name)(__VA_ARGS__, topology.comm, MPI_INFO_NULL, &call->request);                 \
        break;
    switch (call->collective) {
        CASE(ALLGATHER, allgather, ONE(out), ONE(in))
        CASE(ALLGATHERV, allgatherv, ONE(out), MANY(in))
        CASE(ALLTOALL, alltoall, ONE(out), ONE(in))
        CASE(ALLTOALLV, alltoallv, MANY(out), MANY(in))
        CASE(ALLTOALLW, alltoallw, TYPED(out), TYPED(in))
    default:
        fail("no neighbour collective");
    }
}

static int *int_at(const struct buffer *buffer, int block, int index)
{
    return &buffer->memory[(size_t)(buffer->offsets[block] + index) * buffer->stride];
}

static void start(struct exchange *call)
{
    struct buffer *out = &call->buffers[OUT], *in = &call->buffers[IN];
    call->round++;
    memset(in->memory, UNTOUCHED, in->size * sizeof(int));
    for (int block = 0; block < blocks_in(call, OUT); block++)
        for (int i = 0; i < out->counts[block]; i++)
            *int_at(out, block, i) = value_of(call, rank, block, i);
    if (call->form == PERSISTENT)
        MPI_Start(&call->request);
    else
        invoke(call);
}

static void finish(struct exchange *call)
{
    const struct buffer *in = &call->buffers[IN];
    MPI_Wait(&call->request, MPI_STATUS_IGNORE);
    for (int block = 0; block < topology.count[IN]; block++) {
        int source = topology.peers[IN][block];
        for (int i = 0; i < in->counts[block]; i++) {
            int *got = int_at(in, block, i);
            REQUIRE(*got == (source < 0 ? UNTOUCHED
                                        : value_of(call, source, topology.matches[block], i)) &&
                        (in->stride == 1 || got[1] == UNTOUCHED),
                    "%s %s: int %d of block %d, from rank %d, is wrong", form_names[call->form],
                    sparse_collectives[call->collective].name, i, block, source);
        }
    }
}

static void draw_exchange(struct exchange *call, uint64_t *dice)
{
    uint64_t own = mix(*dice, rank);
    *call = (struct exchange){.request = MPI_REQUEST_NULL};
    call->collective =
        SPARSE_DENSE_COLLECTIVES + roll(dice, SPARSE_COLLECTIVES - SPARSE_DENSE_COLLECTIVES);
    call->form = roll(dice, FORMS);
    call->seed = mix(*dice, 1);
    call->most = roll(dice, most_ints + 1) >> roll(dice, 16);
    lay_out(call, OUT, &own);
    lay_out(call, IN, &own);
    if (call->form == PERSISTENT)
        invoke(call);
}

static void free_exchange(struct exchange *call)
{
    if (call->form == PERSISTENT)
        MPI_Request_free(&call->request);
    for (int side = OUT; side <= IN; side++) {
        MPI_Type_free(&call->buffers[side].type);
        free(call->buffers[side].memory);
    }
}

/* Two at a time, and mostly more than once, beside a collective of all ranks. */
static void exchange_on_topology(uint64_t *dice)
{
    static struct exchange calls[2];
    for (int made = 0; made < CALLS;) {
        draw_exchange(&calls[0], dice);
        draw_exchange(&calls[1], dice);
        for (int repeats = one_in(dice, 8) ? CALLS_TO_ATTACH : 1 + roll(dice, 4); repeats > 0;
             repeats--, made += 2) {
            start(&calls[0]);
            start(&calls[1]);
            if (one_in(dice, 8))
                MPI_Barrier(topology.comm);
            finish(&calls[rank % 2]);
            finish(&calls[!(rank % 2)]);
        }
        free_exchange(&calls[0]);
        free_exchange(&calls[1]);
    }
}

int main(int argc, char **argv)
{
    static void (*const draws[])(uint64_t *) = {draw_grid, draw_distributed_graph, draw_graph,
                                                draw_distributed_graph};
    MPI_Init(&argc, &argv);
    report_context_on_signals();
    rank = rank_in(WORLD), ranks = size_of(WORLD);
    REQUIRE(argc == 4 && ranks <= MOST_BLOCKS / MOST_DEGREE,
            "usage: neighbors SEED TOPOLOGIES MOST_INTS");
    uint64_t dice = strtoull(argv[1], NULL, 0);
    most_ints = (int)strtol(argv[3], NULL, 0);
    for (long i = 0; i < strtol(argv[2], NULL, 0); i++) {
        set_context("topology %ld of seed %s", i, argv[1]);
        topology = (struct topology){0};
        draws[i % LENGTH(draws)](&dice);
        exchange_on_topology(&dice);
        MPI_Comm_free(&topology.comm);
    }
    report_passed("neighbors");
    return MPI_Finalize();
}
