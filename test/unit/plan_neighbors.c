/* The neighbour collectives on random graphs and layouts: several calls in a row, some with the
 * counts of the call before, played and checked against their definition. */
#include "scenario.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 60, MOST_DEGREE = 10, CALLS = 6 };

struct rank {
    int peers[SPARSE_DIRECTIONS][MOST_DEGREE * MOST_RANKS], counts[SPARSE_DIRECTIONS];
    int matches[MOST_DEGREE * MOST_RANKS]; /* for each block that comes in, its source's */
    size_t starts[SPARSE_DIRECTIONS][MOST_DEGREE * MOST_RANKS + 1];
    struct sparse_neighborhood *neighborhood;
};

static struct world {
    int number, size;
    struct sparse_layout layout;
    struct sparse_links links;
    struct sparse_problem problem;
    bool cartesian;
    size_t longest;
    uint64_t lengths[MOST_RANKS]; /* seeds, by source */
    struct rank ranks[MOST_RANKS];
} world;

static void require(bool condition, const char *why)
{
    if (condition)
        return;
    printf("not ok case %d, %s on %d ranks and %d nodes: %s\n", world.number,
           sparse_collectives[world.problem.collective].name, world.size, world.layout.nodes, why);
    exit(EXIT_FAILURE);
}

static int add(int rank, enum sparse_direction direction, int peer)
{
    struct rank *own = &world.ranks[rank];
    own->peers[direction][own->counts[direction]] = peer;
    return own->counts[direction]++;
}

static void add_edge(int source, int target)
{
    int block = add(source, SPARSE_OUTWARD, target);
    if (target >= 0)
        world.ranks[target].matches[add(target, SPARSE_INWARD, source)] = block;
}

/* With repeated, one-way and self edges, hubs, and ranks that have none. */
static void draw_graph(void)
{
    int hub = draw(3) ? -1 : draw(world.size), most = 1 + draw(MOST_DEGREE);
    for (int source = 0; source < world.size; source++)
        for (int edges = draw(most + 1), target = source; edges > 0; edges--)
            add_edge(source, target = !draw(12)              ? -1
                                      : !draw(4) && hub >= 0 ? hub
                                      : draw(4)              ? draw(world.size)
                                                             : target);
}

static void draw_grid(void)
{
    int sizes[3] = {1, 1, world.size}, periodic[3] = {draw(2), draw(2), draw(2)}, peers[6];
    for (int dimension = 0; dimension < 2; dimension++) {
        for (sizes[dimension] = 1 + draw(4); sizes[2] % sizes[dimension];)
            sizes[dimension]--;
        sizes[2] /= sizes[dimension];
    }
    for (int rank = 0; rank < world.size; rank++) {
        sparse_cartesian_neighbors(3, sizes, periodic, rank, peers);
        for (int block = 0; block < 6; block++) {
            add(rank, SPARSE_OUTWARD, peers[block]);
            world.ranks[rank].matches[add(rank, SPARSE_INWARD, peers[block])] = block ^ 1;
        }
    }
}

static void discover(int most_rails)
{
    struct sparse_edge *notices[MOST_RANKS] = {0};
    static size_t starts[MOST_RANKS][MOST_RANKS + 1];
    memset(starts, 0, sizeof starts);
    for (int rank = 0; rank < world.size; rank++) {
        struct rank *own = &world.ranks[rank];
        own->neighborhood = sparse_neighborhood_new(
            &world.links, sparse_layout_position(&world.layout, rank), most_rails,
            &(struct sparse_neighbors){
                {own->counts[0], own->counts[1]}, {own->peers[0], own->peers[1]}, world.cartesian});
        notices[rank] = sparse_write_notices(own->neighborhood, starts[rank]);
    }
    for (int rank = 0; rank < world.size; rank++) {
        int first, readers = sparse_notice_scope(world.ranks[rank].neighborhood, &first).ranks;
        for (int i = 0; i < readers; i++)
            sparse_read_notices(
                world.ranks[sparse_layout_rank(&world.layout, first + i)].neighborhood,
                notices[rank] + starts[rank][i] / sizeof **notices,
                (starts[rank][i + 1] - starts[rank][i]) / sizeof **notices);
        free(notices[rank]);
    }
}

static bool has(enum sparse_trait trait)
{
    return sparse_has_trait(world.problem.collective, trait);
}

static size_t length_of(int source, int block)
{
    if (!has(SPARSE_VARIES))
        return world.longest;
    uint64_t random = mix(world.lengths[source] + (has(SPARSE_ONE_BLOCK_OUT) ? 0 : block)) >> 8;
    return random % 5 ? random / 5 % (world.longest + 1) : 0;
}

static char byte_of(int call, int source, int block, size_t at)
{
    return (char)(mix(((call * 64 + source) * 1024 + (has(SPARSE_ONE_BLOCK_OUT) ? 0 : block)) +
                      at / 8 * 1000003) >>
                  at % 8 * 8);
}

/* Returns whether the rank's counts are those of the call before. */
static bool lay_out(int rank, struct actor *actor, int call)
{
    struct rank *own = &world.ranks[rank];
    bool same = call > 0;
    for (int direction = 0; direction < SPARSE_DIRECTIONS; direction++) {
        bool out = direction == SPARSE_OUTWARD;
        int blocks = out && has(SPARSE_ONE_BLOCK_OUT) ? 1 : own->counts[direction];
        size_t *starts = own->starts[direction];
        for (int block = 0; block < blocks; block++) {
            size_t end =
                starts[block] + (out ? length_of(rank, block)
                                     : length_of(sparse_larger(own->peers[direction][block], 0),
                                                 own->matches[block]));
            same = same && starts[block + 1] == end;
            starts[block + 1] = end;
        }
        actor->bytes[direction] = starts[blocks];
        actor->memory[direction] = calloc(starts[blocks] + 1, 1);
        for (int block = 0; out && block < blocks; block++)
            for (size_t at = starts[block]; at < starts[block + 1]; at++)
                actor->memory[direction][at] = byte_of(call, rank, block, at - starts[block]);
    }
    return same;
}

static void plan(int rank, struct actor *actor)
{
    struct rank *own = &world.ranks[rank];
    struct sparse_problem problem = world.problem;
    problem.position = sparse_layout_position(&world.layout, rank);
    problem.neighborhood = own->neighborhood;
    problem.bytes = length_of(rank, 0);
    problem.received_bytes = world.longest;
    if (has(SPARSE_VARIES)) {
        problem.input_starts = has(SPARSE_ONE_BLOCK_OUT) ? NULL : own->starts[SPARSE_OUTWARD];
        problem.output_starts = own->starts[SPARSE_INWARD];
    }
    require(sparse_plan_start(&actor->plan, &problem), "cannot plan");
}

/* Returns the rank's peers on other nodes. */
static int check(int rank, const struct actor *actor, int call)
{
    const struct rank *own = &world.ranks[rank];
    const size_t *starts = own->starts[SPARSE_INWARD];
    int peers = 0;
    for (int block = 0; block < own->counts[SPARSE_INWARD]; block++) {
        int source = own->peers[SPARSE_INWARD][block];
        for (size_t at = starts[block]; at < starts[block + 1]; at++)
            require(actor->memory[SPARSE_OUTPUT][at] ==
                        (source < 0
                             ? 0
                             : byte_of(call, source, own->matches[block], at - starts[block])),
                    "wrong result");
    }
    for (int peer = 0; peer < world.size; peer++)
        peers += actor->heard[peer] &&
                 (peer < actor->node_start || peer >= actor->node_start + actor->node_size);
    require(!world.links.fits || world.links.overlay != SPARSE_SPREAD ||
                peers <= world.links.max_peers,
            "a rank has too many peers");
    return peers;
}

/* Of the last call. */
struct traffic {
    size_t messages, bytes;
    int connections;
};

static struct traffic make_calls(bool steady)
{
    struct actor *actors = calloc(world.size, sizeof *actors);
    struct traffic traffic;
    for (int call = 0; call < CALLS; call++) {
        struct cast cast = {actors, &world.layout, .links = world.links, .eager = draw(2)};
        for (int rank = 0; !steady && rank < world.size; rank++)
            world.lengths[rank] += call == 0 || (call > 2 && !draw(3)) ? 1000 + draw(1000) : 0;
        for (int rank = 0; rank < world.size; rank++) {
            struct actor *actor = &actors[sparse_layout_position(&world.layout, rank)];
            *actor = (struct actor){.plan = actor->plan};
            if (!lay_out(rank, actor, call) || !sparse_plan_lasts(&actor->plan))
                plan(rank, actor);
            else
                continue;
            require(call != 2, "a call like the two before it was planned again");
        }
        const char *failure = play(&cast);
        require(!failure, failure);
        traffic = (struct traffic){cast.network_messages, cast.network_bytes, 0};
        for (int position = 0; position < world.size; position++)
            traffic.connections +=
                check(sparse_layout_rank(&world.layout, position), &actors[position], call);
        traffic.connections /= 2;
        for (int position = 0; position < world.size; position++)
            dismiss(&actors[position]);
    }
    for (int rank = 0; rank < world.size; rank++) {
        sparse_plan_free(&actors[rank].plan);
        sparse_neighborhood_free(world.ranks[rank].neighborhood);
    }
    free(actors);
    sparse_layout_free(&world.layout);
    return traffic;
}

static void set_up(const uint32_t *nodes, int size, enum sparse_overlay overlay, int max_peers)
{
    world.number++;
    world.size = size;
    world.cartesian = false;
    for (int rank = 0; rank < size; rank++)
        world.ranks[rank].counts[0] = world.ranks[rank].counts[1] = 0;
    sparse_layout_build(&world.layout, nodes, size, MOST_RANKS);
    world.links = sparse_links_of(overlay, &world.layout, max_peers);
    world.problem =
        (struct sparse_problem){.layout = &world.layout,
                                .overlay = overlay,
                                .max_peers = max_peers,
                                .network = sparse_tcp_network,
                                .unit = 1,
                                .choice = {{SPARSE_HIERARCHICAL}, {SPARSE_SHM}, {SPARSE_FASTEST}},
                                .commutative = true,
                                .shared_memory = true,
                                .max_scratch = 64 << 20};
}

static void random_case(void)
{
    static const size_t lengths[] = {3, 40, 700, 5000, 70000};
    uint32_t nodes[MOST_RANKS];
    int size = 2 + draw(draw(3) ? 12 : MOST_RANKS - 1), count = 1 + draw(size), scattered = draw(2);
    for (int rank = 0; rank < size; rank++)
        nodes[rank] = scattered ? draw(count) : rank * count / size;
    set_up(nodes, size, draw(2) ? SPARSE_SPREAD : draw(SPARSE_OVERLAYS), draw(2) ? 0 : 6 + draw(6));
    world.problem.collective =
        SPARSE_DENSE_COLLECTIVES + draw(SPARSE_COLLECTIVES - SPARSE_DENSE_COLLECTIVES);
    world.problem.shared_memory = draw(3);
    world.longest = lengths[draw(size < 8 || !draw(8) ? 5 : 4)];
    world.problem.max_scratch = draw(3) ? world.problem.max_scratch : 8 * world.longest + 1024;
    ((world.cartesian = !draw(3)) ? draw_grid : draw_graph)();
    discover(1 + draw(SPARSE_MOST_RAILS));
    make_calls(false);
}

/* Every rank of the first of eight nodes has an edge to every rank of the second. */
static struct traffic between_two_nodes(enum sparse_collective collective, size_t bytes)
{
    uint32_t nodes[32];
    for (int rank = 0; rank < 32; rank++)
        nodes[rank] = rank / 4;
    set_up(nodes, 32, SPARSE_SPREAD, 0);
    world.problem.collective = collective;
    world.longest = bytes;
    for (int edge = 0; edge < 16; edge++)
        add_edge(edge / 4, 4 + edge % 4);
    discover(SPARSE_MOST_RAILS);
    for (int rank = 8; rank < 32; rank++)
        require(world.ranks[rank].neighborhood->count == 0, "a node without edges takes part");
    return make_calls(true);
}

int main(void)
{
    const char *level = getenv("SPARSE_TEST_LEVEL");
    int cases = level && strcmp(level, "quick") == 0 ? 300 : 3000;
    for (int i = 0; i < cases; i++)
        random_case();
    printf("ok %d random graphs\n", cases);
    require(between_two_nodes(SPARSE_NEIGHBOR_ALLTOALL, 2000).messages == 1, "too many messages");
    puts("ok the blocks for a node travel in one message");
    require(between_two_nodes(SPARSE_NEIGHBOR_ALLGATHER, 100000).bytes < 401000, "too many bytes");
    puts("ok an allgather's block crosses to a node once");
    require(between_two_nodes(SPARSE_NEIGHBOR_ALLTOALL, 100000).connections == 4, "too few rails");
    puts("ok large blocks take the spare rails");
    return EXIT_SUCCESS;
}
