#include "plan/builder/builder.h"

#include <stdlib.h>
#include <string.h>

enum { SCRATCH_ALIGNMENT = 64 };

const char sparse_no_memory[] = "out of memory";
const char sparse_off_the_overlay[] = "a step would leave the overlay";
const char sparse_block_too_long[] = "a block is longer than its receive count";

struct sparse_builder *sparse_builder_new(struct sparse_plan *plan)
{
    const struct sparse_problem *problem = &plan->problem;
    struct sparse_builder *builder = calloc(1, sizeof *builder);
    if (!builder)
        return NULL;
    builder->plan = plan;
    builder->problem = problem;
    builder->links = sparse_links_of(problem->overlay, problem->layout, problem->max_peers);
    builder->node = sparse_layout_node_at(problem->layout, problem->position);
    builder->node_start = sparse_node_start(problem->layout, builder->node);
    builder->node_size = sparse_node_size(problem->layout, builder->node);
    builder->me = problem->position - builder->node_start;
    return builder;
}

void sparse_builder_free(struct sparse_builder *builder)
{
    sparse_arena_clear(&builder->lasting);
    sparse_arena_clear(&builder->temporary);
    sparse_arena_clear(&builder->of_first_part);
    free(builder);
}

void sparse_fail(struct sparse_builder *builder, const char *why)
{
    builder->plan->failure = why;
    longjmp(*builder->escape, 1);
}

void *sparse_take(struct sparse_builder *builder, struct sparse_arena *arena, size_t bytes)
{
    void *memory = sparse_arena_take(arena, bytes);
    if (!memory)
        sparse_fail(builder, sparse_no_memory);
    return memory;
}

void *sparse_keep(struct sparse_builder *builder, size_t count, size_t size)
{
    return memset(sparse_take(builder, &builder->lasting, count * size), 0, count * size);
}

void *sparse_temporary(struct sparse_builder *builder, size_t count, size_t size)
{
    return sparse_take(builder, &builder->temporary, count * size);
}

void *sparse_grow(struct sparse_builder *builder, void *items, size_t count, size_t *room,
                  size_t size)
{
    if (count < *room)
        return items;
    *room = 2 * count + 16;
    void *larger = sparse_take(builder, &builder->lasting, *room * size);
    return count ? memcpy(larger, items, count * size) : larger;
}

/* The plan's own arrays outlive the builder. */
static void *enlarge(struct sparse_builder *builder, void *items, size_t needed, size_t *room,
                     size_t size)
{
    if (needed <= *room)
        return items;
    items = reallocarray(items, needed + needed / 2 + 4, size);
    if (!items)
        sparse_fail(builder, sparse_no_memory);
    *room = needed + needed / 2 + 4;
    return items;
}

void sparse_append(struct sparse_builder *builder, struct sparse_step step)
{
    struct sparse_plan *plan = builder->plan;
    plan->steps =
        enlarge(builder, plan->steps, plan->step_count + 1, &plan->step_room, sizeof step);
    plan->steps[plan->step_count++] = step;
}

struct sparse_step *sparse_emit(struct sparse_builder *builder, enum sparse_step_kind kind,
                                size_t bytes)
{
    struct sparse_segment *segment = builder->segment;
    segment->steps = sparse_grow(builder, segment->steps, segment->count, &segment->room,
                                 sizeof *segment->steps);
    segment->steps[segment->count] = sparse_step(kind, bytes);
    return &segment->steps[segment->count++];
}

/* A list is stored once, so that the steps of different segments can be equal. */
uint32_t sparse_list_peers(struct sparse_builder *builder, const int *peers, size_t count)
{
    struct sparse_plan *plan = builder->plan;
    for (size_t at = 0; at + count <= plan->peer_count; at++)
        if (memcmp(plan->peers + at, peers, count * sizeof *peers) == 0)
            return (uint32_t)at;
    plan->peers =
        enlarge(builder, plan->peers, plan->peer_count + count, &plan->peer_room, sizeof *peers);
    memcpy(plan->peers + plan->peer_count, peers, count * sizeof *peers);
    plan->peer_count += count;
    return (uint32_t)(plan->peer_count - count);
}

struct sparse_ref sparse_scratch(struct sparse_builder *builder, size_t bytes)
{
    struct sparse_segment *segment = builder->segment;
    if (!bytes)
        return sparse_nowhere();
    if (builder->scratch_lasts)
        return sparse_address(sparse_take(builder, &builder->lasting, bytes));
    size_t alignment = bytes < SCRATCH_ALIGNMENT ? _Alignof(max_align_t) : SCRATCH_ALIGNMENT;
    size_t offset = sparse_divide_up(segment->scratch, alignment) * alignment;
    segment->scratch = offset + bytes;
    segment->most_scratch = sparse_max(segment->most_scratch, segment->scratch);
    return sparse_ref(segment->bank, offset);
}

/* Joins a copy to the one before if it goes on from it, directly or at even strides: transposing
 * small blocks would otherwise take a step for each. */
static bool extends(struct sparse_step *last, struct sparse_ref target, struct sparse_ref source,
                    size_t bytes)
{
    if (last->kind != SPARSE_COPY || last->target.space != target.space ||
        last->source.space != source.space)
        return false;
    int64_t to = target.offset - last->target.offset, from = source.offset - last->source.offset;
    /* As one copy, the second could not read what the first has written. */
    bool apart = target.space != source.space ||
                 (size_t)llabs(target.offset - source.offset) >= last->bytes + bytes;
    if (last->count == 1 && to == (int64_t)last->bytes && from == to && apart) {
        last->bytes += bytes;
        return true;
    }
    if (last->bytes != bytes)
        return false;
    if (last->count == 1 && to > 0 && to <= UINT32_MAX && from > 0) {
        last->first = (uint32_t)to;
        last->other.offset = from;
    }
    if (!last->first || to != (int64_t)last->first * last->count ||
        from != (int64_t)last->other.offset * last->count)
        return false;
    last->count++;
    return true;
}

void sparse_emit_copy(struct sparse_builder *builder, struct sparse_ref target,
                      struct sparse_ref source, size_t bytes)
{
    struct sparse_segment *segment = builder->segment;
    size_t lag_start = builder->lag ? segment->lag_ends[builder->lag - 1] : 0;
    if (!bytes || sparse_same(target, source) ||
        (segment->count > lag_start &&
         extends(&segment->steps[segment->count - 1], target, source, bytes)))
        return;
    struct sparse_step *step = sparse_emit(builder, SPARSE_COPY, bytes);
    step->target = target;
    step->source = source;
    step->count = 1;
}

void sparse_emit_combine(struct sparse_builder *builder, struct sparse_ref target,
                         struct sparse_ref left, struct sparse_ref right, size_t bytes)
{
    if (!bytes)
        return;
    struct sparse_step *step = sparse_emit(builder, SPARSE_COMBINE, bytes);
    step->target = target;
    step->source = left;
    step->other = right;
}

void sparse_wait_for_all(struct sparse_builder *builder)
{
    sparse_emit(builder, SPARSE_WAIT, 0);
    sparse_emit(builder, SPARSE_DRAIN, 0);
}

void sparse_release_scratch(struct sparse_builder *builder, size_t mark)
{
    sparse_wait_for_all(builder);
    builder->segment->scratch = mark;
    builder->landing_bytes = 0;
}

void sparse_defer(struct sparse_builder *builder, int lag)
{
    while (builder->lag < sparse_smaller(lag, builder->most_lag))
        builder->segment->lag_ends[builder->lag++] = builder->segment->count;
}
