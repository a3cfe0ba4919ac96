#include "plan/build.h"

#include <stdlib.h>
#include <string.h>

enum { SCRATCH_ALIGNMENT = 64 };

const char sparse_no_memory[] = "out of memory";
const char sparse_off_the_overlay[] = "a step would leave the overlay";
const char sparse_block_too_long[] = "a block is longer than its receive count";

void sparse_fail(struct sparse_plan *plan, const char *why)
{
    plan->failure = why;
    longjmp(*plan->escape, 1);
}

void *sparse_take(struct sparse_plan *plan, struct sparse_arena *arena, size_t bytes)
{
    void *memory = sparse_arena_take(arena, bytes);
    if (!memory)
        sparse_fail(plan, sparse_no_memory);
    return memory;
}

void *sparse_keep(struct sparse_plan *plan, size_t bytes)
{
    return memset(sparse_take(plan, &plan->lasting, bytes), 0, bytes);
}

void *sparse_grow(struct sparse_plan *plan, void *items, size_t count, size_t *room, size_t size)
{
    if (count < *room)
        return items;
    items = reallocarray(items, 2 * count + 8, size);
    if (!items)
        sparse_fail(plan, sparse_no_memory);
    *room = 2 * count + 8;
    return items;
}

struct sparse_step *sparse_emit(struct sparse_plan *plan, enum sparse_step_kind kind, size_t bytes)
{
    plan->steps =
        sparse_grow(plan, plan->steps, plan->step_count, &plan->step_room, sizeof *plan->steps);
    struct sparse_step *step = &plan->steps[plan->step_count++];
    *step = (struct sparse_step){.kind = kind, .bytes = bytes};
    return step;
}

struct sparse_ref sparse_scratch(struct sparse_plan *plan, size_t bytes)
{
    size_t bank = plan->round % SPARSE_BANKS;
    if (!bytes)
        return sparse_ref(SPARSE_ADDRESS, 0);
    if (!plan->used_bank[bank]) {
        plan->used_bank[bank] = true;
        plan->reserve_step = plan->step_count;
        sparse_emit(plan, SPARSE_RESERVE, 0)->target = sparse_ref(SPARSE_BANK + bank, 0);
    }
    struct sparse_step *reserve = &plan->steps[plan->reserve_step];
    size_t alignment = bytes < SCRATCH_ALIGNMENT ? _Alignof(max_align_t) : SCRATCH_ALIGNMENT;
    size_t offset = sparse_divide_up(reserve->bytes, alignment) * alignment;
    reserve->bytes = offset + bytes;
    return sparse_plus(reserve->target, offset);
}

void sparse_copy(struct sparse_plan *plan, struct sparse_ref target, struct sparse_ref source,
                 size_t bytes)
{
    if (!bytes || sparse_same(target, source))
        return;
    struct sparse_step *step = sparse_emit(plan, SPARSE_COPY, bytes);
    step->target = sparse_wrapped(plan, target);
    step->source = sparse_wrapped(plan, source);
}

void sparse_reduce(struct sparse_plan *plan, struct sparse_ref target, struct sparse_ref left,
                   struct sparse_ref right, size_t bytes)
{
    if (!bytes)
        return;
    struct sparse_step *step = sparse_emit(plan, SPARSE_COMBINE, bytes);
    step->target = target;
    step->source = left;
    step->other = right;
}

void sparse_delegate(struct sparse_plan *plan, const struct sparse_team *team,
                     struct sparse_delegation delegation)
{
    /* Nothing of ours moves while the other component waits. */
    sparse_settle(plan);
    struct sparse_delegation *kept = sparse_take(plan, &plan->batch, sizeof *kept);
    *kept = delegation;
    kept->level = team->level;
    kept->input.at = sparse_wrapped(plan, kept->input.at);
    kept->output.at = sparse_wrapped(plan, kept->output.at);
    if (plan->problem.collective == SPARSE_BARRIER)
        kept->collective = SPARSE_BARRIER;
    sparse_emit(plan, SPARSE_CALL, 0)->delegation = kept;
}
