/* What the buffers hold before a call, and must hold after it. */
#include "call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum action { STORE = 1, COMPARE = 2, ERASE = 4 };

/* Differs between ranks and buffers, so that a gap copied from elsewhere shows. */
static int gap_byte(const struct call *call, const struct side *side)
{
    return 0x80 + (2 * call->rank + (side == &call->output || !side->memory)) % 0x7f;
}

static const char *name_of(const struct call *call, const struct side *side)
{
    return side == &call->input ? "send" : "receive";
}

static struct value expected(const struct spec *spec, const uint64_t *seeds, int sources,
                             size_t index)
{
    enum op op = spec_has(spec, SPARSE_REDUCES) ? spec->op : OP_NONE;
    struct value result = value_draw(spec->unit, op, mix(seeds[sources - 1], index));
    for (int source = sources - 2; source >= 0; source--) {
        struct value left = value_draw(spec->unit, op, mix(seeds[source], index));
        value_combine(op, &left, &result);
    }
    return result;
}

static void visit_block(const struct call *call, const struct side *side, const struct block *block,
                        unsigned actions)
{
    const struct shape *shape = block->shape;
    int gap = gap_byte(call, side);
    int sources = block->last - block->from + 1;
    uint64_t *seeds = allocate(sources, sizeof *seeds);
    for (int i = 0; i < sources; i++)
        seeds[i] = mix(mix(call->data_seed, block->from + i), block->to);
    for (size_t element = 0, index = 0; element < block->count && sources; element++)
        for (int unit = 0; unit < shape->units; unit++, index++) {
            char *place = side->base + block->displacement + shape_offset(shape, element, unit);
            struct value value = expected(&call->spec, seeds, sources, index);
            if (actions & STORE)
                value_store(shape->unit, place, &value);
            if (actions & COMPARE && !value_is_at(shape->unit, place, &value))
                fail("rank %d of %d: %s block %d (%zu of layout %s): unit %zu starts with %" PRId64
                     ", not %" PRId64 "\n  %s",
                     call->rank, call->ranks, name_of(call, side), (int)(block - side->block),
                     block->count, layout_names[shape->layout], index,
                     value_load(shape->unit, place).field[0], value.field[0],
                     spec_text(&call->spec));
            if (actions & ERASE)
                value_erase(shape->unit, place, gap);
        }
    free(seeds);
}

static void visit(const struct call *call, const struct side *side, unsigned actions)
{
    for (int i = 0; i < side->blocks; i++)
        visit_block(call, side, &side->block[i], actions);
}

void call_fill(struct call *call)
{
    call->data_seed = mix(call->data_seed, 0);
    visit(call, &call->input, STORE);
}

void call_blank(struct call *call)
{
    if (call->input.memory)
        memset(call->input.memory, gap_byte(call, &call->input), call->input.bytes);
    if (call->output.memory)
        memset(call->output.memory, gap_byte(call, &call->output), call->output.bytes);
}

static void require_blank(const struct call *call, const struct side *side)
{
    const unsigned char *bytes = (const unsigned char *)side->memory;
    int gap = gap_byte(call, side);
    if (!bytes || (bytes[0] == gap && memcmp(bytes, bytes + 1, side->bytes - 1) == 0))
        return;
    while (*bytes == gap)
        bytes++;
    fail("rank %d of %d: stray write at byte %td of the %s buffer (layout %s)\n  %s", call->rank,
         call->ranks, (const char *)bytes - side->base, name_of(call, side),
         layout_names[side->shape->layout], spec_text(&call->spec));
}

/* The send buffer goes first: a peer that still reads it must get the old values. */
void call_verify(struct call *call)
{
    bool has_result = call->spec.collective != SPARSE_EXSCAN || call->rank > 0;
    bool input_stays = call->input.memory || !has_result;
    if (input_stays)
        visit(call, &call->input, COMPARE | ERASE);
    visit(call, &call->output, COMPARE | ERASE);
    if (!input_stays)
        visit(call, &call->input, ERASE);
    require_blank(call, &call->input);
    require_blank(call, &call->output);
}
