/* The neighbour collectives, aggregated by node (Collom, Li and Bienz). A header goes along every
 * edge, and then the blocks that did not fit into theirs take the same legs. Programs repeat their
 * sizes, so each header grows to hold a block like the last on its edge. */
#include "plan/compositions/buffer.h"
#include "plan/compositions/compositions.h"
#include "plan/compositions/legs.h"

/* Tuning constants. A header saves a round, but its block is copied more often. */
enum { LEAST_INSIDE = 24, MOST_INSIDE_ON_NODE = 1 << 10 };
enum { SMALLEST_PIECE = 64, LARGEST_PIECE = 256 << 10 };
/* A piece may land, be packed, and be set aside for a derived datatype, in either direction. */
enum { COPIES = 6 };

struct neighbor {
    struct sparse_hierarchy *h;
    struct sparse_legs legs, payload_legs;
    uint64_t edition; /* of the neighbourhood, as the headers have their sizes */
};

/* Empty and nowhere if the passage has no block of this rank's. */
static struct sparse_block own_block(const struct sparse_problem *problem,
                                     const struct sparse_passage *passage,
                                     enum sparse_direction direction)
{
    bool outward = direction == SPARSE_OUTWARD;
    struct sparse_buffer buffer =
        sparse_users_buffer(problem, outward ? SPARSE_INPUT : SPARSE_OUTPUT);
    if (passage->blocks[direction] < 0)
        return (struct sparse_block){sparse_nowhere(), 0};
    if (outward && sparse_has_trait(problem->collective, SPARSE_ONE_BLOCK_OUT))
        return (struct sparse_block){buffer.base, problem->bytes};
    return sparse_block_at(&buffer, passage->blocks[direction]);
}

static struct sparse_block outgoing(const struct neighbor *call, const struct sparse_cargo *cargo)
{
    return own_block(call->h->problem, cargo->passages, SPARSE_OUTWARD);
}

/* A block moves in pieces of a size that its source gives in the header. */
static size_t piece_of(const struct sparse_cargo *cargo)
{
    return sparse_max(sparse_size_of_code(sparse_header_at(cargo->header, 0)->largest), 1);
}

/* This rank's blocks for other nodes that are longer than `bytes`. */
static size_t count_longer(const struct neighbor *call, size_t bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < call->legs.cargo_count; i++)
        count += !call->legs.cargoes[i].stays_on_node &&
                 outgoing(call, &call->legs.cargoes[i]).bytes > bytes;
    return count;
}

/* So that a carrier has room for a piece of every large block, if the node's other ranks have as
 * many as this one. */
static size_t piece_between_nodes(const struct neighbor *call)
{
    const struct sparse_builder *builder = call->h->builder;
    size_t large = 1 + count_longer(call, MOST_INSIDE_ON_NODE);
    size_t fixed = builder->problem->choice[SPARSE_INTER_NODE].segment;
    size_t sources = sparse_divide_up(
        builder->node_size,
        sparse_smaller(sparse_carriers(&builder->links, builder->node_size), SPARSE_MOST_RAILS));
    size_t piece = call->h->schedule.segment / (large * sources);
    return sparse_max(sparse_min(piece, fixed ? fixed : LARGEST_PIECE), SMALLEST_PIECE);
}

static size_t header_bytes(const struct sparse_cargo *cargo)
{
    return sparse_header_bytes(sparse_max(sparse_expected_block(cargo->history), LEAST_INSIDE));
}

/* In the order in which they first leave or arrive, so that a message's lie side by side. */
static void place_headers(struct neighbor *call)
{
    const struct sparse_legs *legs = &call->legs;
    size_t total = 0;
    for (size_t i = 0; i < legs->cargo_count; i++)
        total += legs->cargoes[i].header.each = header_bytes(&legs->cargoes[i]);
    char *next = sparse_keep(call->h->builder, total, 1);
    for (size_t i = 0; i < legs->leg_count + legs->cargo_count; i++) {
        struct sparse_cargo *cargo =
            i < legs->leg_count ? legs->legs[i].cargo : &legs->cargoes[i - legs->leg_count];
        if (cargo->header.memory)
            continue;
        cargo->header.memory = next;
        next += cargo->header.each;
        sparse_watch_headers(call->h->builder, cargo->header, 1);
    }
}

static void move_headers(void *context, size_t index)
{
    const struct neighbor *call = context;
    size_t pieces[] = {piece_between_nodes(call), call->h->node.piece};
    bool second_round = count_longer(call, SPARSE_SMALL_BLOCK) > 0;
    (void)index;
    for (size_t i = 0; i < call->legs.cargo_count; i++) {
        struct sparse_cargo *cargo = &call->legs.cargoes[i];
        cargo->here =
            (struct sparse_block){sparse_address(cargo->header.memory), cargo->header.each};
        if (cargo->passages->blocks[SPARSE_OUTWARD] < 0)
            continue;
        sparse_write_header(call->h->builder, cargo->header, 0, outgoing(call, cargo));
        sparse_header_at(cargo->header, 0)->largest =
            sparse_code_of_size(pieces[cargo->stays_on_node]);
        sparse_header_at(cargo->header, 0)->mean = second_round && !cargo->stays_on_node;
    }
    sparse_take_legs(&call->legs);
}

static void read_headers(void *context, size_t index)
{
    const struct neighbor *call = context;
    (void)index;
    for (const struct sparse_cargo *cargo = call->legs.cargoes;
         cargo < call->legs.cargoes + call->legs.cargo_count; cargo++)
        for (const struct sparse_passage *passage = cargo->passages;
             passage < cargo->passages + cargo->passage_count; passage++)
            if (passage->blocks[SPARSE_INWARD] >= 0)
                sparse_read_header(call->h->builder, cargo->header, 0, passage->edge.source,
                                   own_block(call->h->problem, passage, SPARSE_INWARD));
}

static struct sparse_block piece_in(struct sparse_block block, const struct sparse_cargo *cargo,
                                    size_t index)
{
    block.bytes = sparse_payload_bytes(cargo->header, 0);
    struct sparse_block piece = sparse_window(block, index, piece_of(cargo));
    piece.at = sparse_is_nowhere(block.at) ? block.at : piece.at;
    return piece;
}

/* A piece that only ends here lands in the user's buffer at once. */
static void move_pieces(void *context, size_t index)
{
    const struct neighbor *call = context;
    const struct sparse_problem *problem = call->h->problem;
    struct sparse_cargo *end = call->legs.cargoes + call->legs.cargo_count;
    for (struct sparse_cargo *cargo = call->legs.cargoes; cargo < end; cargo++) {
        struct sparse_block place = outgoing(call, cargo);
        if (sparse_is_nowhere(place.at) && !cargo->goes_on)
            place = own_block(problem, cargo->passages, SPARSE_INWARD);
        cargo->here = piece_in(place, cargo, index);
    }
    sparse_take_legs(&call->payload_legs);
    for (struct sparse_cargo *cargo = call->legs.cargoes; cargo < end; cargo++) {
        for (size_t i = 0; i < cargo->passage_count; i++) {
            struct sparse_block place = own_block(problem, &cargo->passages[i], SPARSE_INWARD);
            if (!sparse_is_nowhere(place.at))
                sparse_emit_copy(call->h->builder, piece_in(place, cargo, index).at, cargo->here.at,
                                 cargo->here.bytes);
        }
    }
}

static void move_blocks(void *context)
{
    struct neighbor *call = context;
    size_t segments = 0;
    for (size_t i = 0; i < call->legs.cargo_count; i++) {
        const struct sparse_cargo *cargo = &call->legs.cargoes[i];
        segments = sparse_max(
            segments, sparse_divide_up(sparse_payload_bytes(cargo->header, 0), piece_of(cargo)));
    }
    sparse_hierarchy_resume(call->h);
    call->payload_legs = sparse_legs_of_payloads(&call->legs);
    sparse_plan_once(call->h->builder, read_headers, call);
    if (segments)
        sparse_pipeline(call->h->builder, call->h->schedule, segments, move_pieces, call);
}

static void remember(void *context)
{
    const struct neighbor *call = context;
    for (const struct sparse_cargo *cargo = call->legs.cargoes;
         cargo < call->legs.cargoes + call->legs.cargo_count; cargo++) {
        const struct sparse_header *header = sparse_header_at(cargo->header, 0);
        size_t most = sparse_min(cargo->stays_on_node ? MOST_INSIDE_ON_NODE : SPARSE_SMALL_BLOCK,
                                 piece_of(cargo));
        /* Where a second round follows anyway, long headers would only delay it. */
        sparse_history_add(cargo->history,
                           header->length <= most && !header->mean ? header->length : 0);
        call->h->problem->neighborhood->edition += header_bytes(cargo) != cargo->header.each;
    }
}

static bool headers_suit(const void *context)
{
    const struct neighbor *call = context;
    return call->edition == call->h->problem->neighborhood->edition;
}

void sparse_plan_neighbor(struct sparse_builder *builder)
{
    const struct sparse_problem *problem = builder->problem;
    struct neighbor *call = builder->context = sparse_keep(builder, 1, sizeof *call);
    struct sparse_hierarchy *h = call->h =
        sparse_hierarchy(builder, (struct sparse_demand){SPARSE_ALLTOALL, SPARSE_USUAL_BLOCK, 1, 1,
                                                         .one_segment = true});
    struct sparse_route route = sparse_widest_route(&builder->links);
    h->schedule = sparse_fit(problem, (struct sparse_demand){.unit = 1, .unknown_size = true},
                             SIZE_MAX, COPIES, sparse_route_phases(route), &h->fits);
    builder->plan->between = (struct sparse_choice){
        route.kind == SPARSE_BY_TREE ? SPARSE_TREE : SPARSE_SHORTEST, .radix = route.radix,
        .rails =
            sparse_smaller(problem->neighborhood->most_rails, sparse_usual_rails(&builder->links)),
        .message = h->nodes.message};
    call->legs = sparse_legs_of_headers(h);
    call->edition = problem->neighborhood->edition;
    place_headers(call);
    sparse_plan_once(builder, move_headers, call);
    builder->resume = move_blocks;
    builder->remember = remember;
    builder->still_suits = headers_suit;
}
