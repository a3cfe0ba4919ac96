/* From a spec to this rank's buffers, counts, displacements and datatypes. */
#include "call.h"

#include <stdlib.h>

enum { GUARD_BYTES = 192, ANYONE = -1 };

static bool is_alltoall(const struct spec *spec)
{
    return spec->collective == SPARSE_ALLTOALL || spec->collective == SPARSE_ALLTOALLV ||
           spec->collective == SPARSE_ALLTOALLW;
}

static bool is_idle(const struct spec *spec, int rank)
{
    return rank != ANYONE && mix(spec->seed + 1, rank) % 3 == 0;
}

/* The units that go from one rank to another. */
static size_t units_between(const struct spec *spec, int from, int to)
{
    bool swap = spec->in_place && is_alltoall(spec) && from > to;
    uint64_t dice = mix(mix(spec->seed, swap ? to : from), swap ? from : to);
    int count = spec->count;
    switch (spec_has(spec, SPARSE_VARIES) ? spec->counts : COUNTS_EQUAL) {
    case COUNTS_UNEVEN:
        count = roll(&dice, count + 1) >> (one_in(&dice, 4) ? 6 : 0);
        break;
    case COUNTS_SPARSE:
        count = one_in(&dice, 5) ? count : 0;
        break;
    case COUNTS_IDLE_RANKS:
        count = is_idle(spec, from) || is_idle(spec, to) ? 0 : count;
        break;
    default:
        break;
    }
    return (size_t)count * spec->group;
}

/* All ranks of a reduction use one datatype, for both buffers. */
static uint64_t dice_for(const struct call *call, const struct side *side)
{
    if (spec_has(&call->spec, SPARSE_REDUCES))
        return call->spec.seed;
    return mix(call->spec.seed, 2 * call->rank + (side == &call->output));
}

static struct shape draw_shape(const struct call *call, uint64_t *dice, bool may_be_empty)
{
    const struct spec *spec = &call->spec;
    enum layout layout = spec->layout;
    if (layout == LAYOUT_ALTERNATING)
        layout = (spec->seed + call->rank) % 2 ? LAYOUT_VECTOR : LAYOUT_PLAIN;
    if (layout == LAYOUT_ANY)
        layout = one_in(dice, 4) ? LAYOUT_PLAIN : (enum layout)roll(dice, LAYOUT_ANY);
    if (spec_has(spec, SPARSE_REDUCES) && predefined_op(spec->op) != MPI_OP_NULL)
        return shape_of(spec->unit, LAYOUT_PLAIN, 1);
    if (spec->empty_types && may_be_empty && one_in(dice, 2))
        return shape_of(spec->unit, LAYOUT_CONTIGUOUS, 0);
    return shape_of(spec->unit, layout, spec->group);
}

/* One block, or one per rank where `from` or `to` is NULL. */
static void add_blocks(struct call *call, struct side *side, const int *from, const int *to)
{
    const struct spec *spec = &call->spec;
    uint64_t dice = dice_for(call, side);
    side->blocks = from && to ? 1 : call->ranks;
    side->shapes = spec->collective == SPARSE_ALLTOALLW ? side->blocks : 1;
    side->block = allocate(side->blocks, sizeof *side->block);
    side->shape = allocate(side->shapes, sizeof *side->shape);
    for (int i = 0; i < side->blocks; i++) {
        struct block *block = &side->block[i];
        block->from = block->last = from ? *from : i;
        block->to = to ? *to : i;
        size_t amount =
            units_between(spec, spec_has(spec, SPARSE_REDUCES) ? ANYONE : block->from, block->to);
        bool alone = side->blocks == side->shapes && !spec_has(spec, SPARSE_REDUCES);
        if (i < side->shapes)
            side->shape[i] = draw_shape(call, &dice, alone ? amount == 0 : spec->count == 0);
        block->shape = &side->shape[i % side->shapes];
        block->count = block->shape->units ? amount / block->shape->units : 1;
    }
}

static void add_reduction(struct call *call, const int *me, const int *anyone)
{
    enum sparse_collective collective = call->spec.collective;
    bool scatters = spec_reduces_and_scatters(&call->spec);
    add_blocks(call, &call->input, me, scatters ? NULL : anyone);
    if (collective == SPARSE_REDUCE && call->rank != call->spec.root)
        return;
    add_blocks(call, &call->output, me, scatters ? me : anyone);
    call->output.block->from = 0;
    if (collective == SPARSE_EXSCAN)
        call->output.block->last = call->rank - 1;
    else if (collective != SPARSE_SCAN)
        call->output.block->last = call->ranks - 1;
}

static void add_sides(struct call *call)
{
    const int *me = &call->rank;
    const int *root = &call->spec.root;
    const int *anyone = &(int){ANYONE};
    bool is_root = *me == *root;
    switch (call->spec.collective) {
    case SPARSE_BARRIER:
        break;
    case SPARSE_BCAST:
        add_blocks(call, is_root ? &call->input : &call->output, root, anyone);
        break;
    case SPARSE_GATHER:
    case SPARSE_GATHERV:
    case SPARSE_ALLGATHER:
    case SPARSE_ALLGATHERV:
        add_blocks(call, &call->input, me, anyone);
        if (is_root || !spec_has(&call->spec, SPARSE_ROOTED))
            add_blocks(call, &call->output, NULL, anyone);
        break;
    case SPARSE_SCATTER:
    case SPARSE_SCATTERV:
        if (is_root)
            add_blocks(call, &call->input, anyone, NULL);
        if (!is_root || !call->spec.in_place)
            add_blocks(call, &call->output, anyone, me);
        break;
    case SPARSE_ALLTOALL:
    case SPARSE_ALLTOALLV:
    case SPARSE_ALLTOALLW:
        add_blocks(call, &call->input, me, NULL);
        add_blocks(call, &call->output, NULL, me);
        break;
    default:
        add_reduction(call, me, anyone);
    }
}

/* Sets the displacements. Reversed ones are negative. */
static void place(const struct call *call, struct side *side)
{
    const struct spec *spec = &call->spec;
    bool free_to_place = spec_has(spec, SPARSE_VARIES) && !spec_has(spec, SPARSE_REDUCES);
    enum placing placing = free_to_place && side->blocks > 1 ? spec->placing : PLACING_PACKED;
    uint64_t dice = dice_for(call, side);
    int *order = allocate(side->blocks, sizeof *order);
    shuffle(&dice, order, side->blocks);
    ptrdiff_t cursor = 0;
    for (int i = 0; i < side->blocks; i++) {
        struct block *block = &side->block[placing == PLACING_SHUFFLED ? order[i] : i];
        const struct shape *shape = block->shape;
        ptrdiff_t gap = placing == PLACING_PACKED ? 0 : roll(&dice, 3);
        ptrdiff_t length = ((ptrdiff_t)block->count + gap) * shape->extent;
        ptrdiff_t start = shape->step > 0 && side->shapes > 1 ? shape->first : 0;
        block->displacement = (placing == PLACING_REVERSED ? -cursor - length : cursor) - start;
        cursor += length;
    }
    free(order);
}

static void cover(const struct side *side, ptrdiff_t *low, ptrdiff_t *high)
{
    for (const struct block *block = side->block; block < side->block + side->blocks; block++)
        shape_cover(block->shape, block->count, block->displacement, low, high);
}

/* `guest` is the input of an in-place call, or NULL. */
static void reserve(const struct call *call, struct side *side, const struct side *guest)
{
    ptrdiff_t low = 0;
    ptrdiff_t high = 0;
    cover(side, &low, &high);
    if (guest)
        cover(guest, &low, &high);
    /* Aligned as the unit needs, and no better. */
    ptrdiff_t skew = (ptrdiff_t)(mix(call->spec.seed, call->rank) % 4);
    low -= GUARD_BYTES + skew * units[call->spec.unit].extent;
    side->bytes = high + GUARD_BYTES - low;
    side->memory = allocate(side->bytes, 1);
    side->buffer = side->base = side->memory - low;
}

/* Moves the input to where an in-place call takes it from. */
static void move_in(struct call *call)
{
    struct side *input = &call->input;
    for (int i = 0; i < input->blocks && !spec_has(&call->spec, SPARSE_REDUCES); i++) {
        const struct block *host = &call->output.block[is_alltoall(&call->spec) ? i : call->rank];
        input->block[i].shape = host->shape;
        input->block[i].count = host->count;
        input->block[i].displacement = host->displacement;
    }
    reserve(call, &call->output, input);
    input->base = call->output.base;
    input->buffer = MPI_IN_PLACE;
}

static void publish(struct side *side, const char *origin, bool byte_displacements)
{
    if (side->blocks == 0)
        return;
    if (side->memory) /* MPI_BOTTOM, where the origin is this side's own */
        side->buffer = (void *)((uintptr_t)side->base - (uintptr_t)origin);
    for (int i = 0; i < side->shapes; i++)
        shape_commit(&side->shape[i], (MPI_Aint)origin);
    side->type = side->shape->type;
    side->count = (int)side->block->count;
    side->counts = allocate(side->blocks, sizeof *side->counts);
    side->displacements = allocate(side->blocks, sizeof *side->displacements);
    side->types = allocate(side->blocks, sizeof(MPI_Datatype));
    for (int i = 0; i < side->blocks; i++) {
        const struct block *block = &side->block[i];
        ptrdiff_t scale = byte_displacements || !block->shape->extent ? 1 : block->shape->extent;
        side->counts[i] = (int)block->count;
        side->displacements[i] = (int)(block->displacement / scale);
        side->types[i] = block->shape->type;
    }
}

void call_lay_out(struct call *call)
{
    const struct spec *spec = &call->spec;
    struct side *input = &call->input;
    struct side *output = &call->output;
    bool reduces = spec_has(spec, SPARSE_REDUCES);
    bool scatters = spec->collective == SPARSE_SCATTER || spec->collective == SPARSE_SCATTERV;
    input->type = output->type = MPI_DATATYPE_NULL;
    add_sides(call);
    place(call, input);
    place(call, output);
    if (spec->in_place && !scatters && input->blocks && output->blocks) {
        move_in(call);
    } else {
        if (input->blocks)
            reserve(call, input, NULL);
        if (output->blocks)
            reserve(call, output, NULL);
        else if (scatters)
            output->buffer = MPI_IN_PLACE;
    }

    bool bottom = spec->bottom && (!reduces || predefined_op(spec->op) == MPI_OP_NULL);
    bool in_bytes = spec->collective == SPARSE_ALLTOALLW;
    const char *input_origin = reduces && output->blocks ? output->base : input->base;
    if (reduces || input->memory)
        publish(input, bottom ? input_origin : NULL, in_bytes);
    publish(output, bottom ? output->base : NULL, in_bytes);
}
