#include "plan/builder/repeat.h"

/* How far each space has moved between two turns. */
struct shifts {
    int64_t bytes[SPARSE_SPACES];
    bool known[SPARSE_SPACES];
};

static bool moved_alike(struct shifts *shifts, struct sparse_ref before, struct sparse_ref after)
{
    int64_t shift = after.offset - before.offset;
    enum sparse_space space = before.space;
    if (space != after.space || shift < 0)
        return false;
    if (!shifts->known[space] && (space <= SPARSE_OUTPUT || space == SPARSE_KEPT))
        shifts->bytes[space] = shift;
    shifts->known[space] = true;
    return shift == shifts->bytes[space];
}

static bool repeats(struct shifts *shifts, const struct sparse_step *before,
                    const struct sparse_step *after)
{
    return before->kind == after->kind && before->kind != SPARSE_CALL &&
           before->flags == after->flags && before->peer == after->peer &&
           before->first == after->first && before->count == after->count &&
           before->bytes == after->bytes && moved_alike(shifts, before->target, after->target) &&
           moved_alike(shifts, before->source, after->source) &&
           moved_alike(shifts, before->other, after->other);
}

static bool goes_on(const struct sparse_step *repeat, const struct shifts *shifts)
{
    int64_t turns = (int64_t)repeat->count + 1;
    return repeat->count < UINT32_MAX &&
           shifts->bytes[SPARSE_INPUT] == turns * repeat->source.offset &&
           shifts->bytes[SPARSE_OUTPUT] == turns * repeat->target.offset &&
           shifts->bytes[SPARSE_KEPT] == turns * repeat->other.offset;
}

void sparse_roll_up(struct sparse_builder *builder, struct sparse_loop *loop)
{
    struct sparse_plan *plan = builder->plan;
    size_t length = plan->step_count - loop->end;
    bool same = length > 0 && length == loop->length;
    bool has_repeat = loop->start + loop->length < loop->end;
    struct shifts shifts = {0};
    for (size_t i = 0; same && i < length; i++)
        same = repeats(&shifts, &plan->steps[loop->start + i], &plan->steps[loop->end + i]);
    if (!same || (has_repeat && !goes_on(&plan->steps[loop->end - 1], &shifts))) {
        *loop = (struct sparse_loop){loop->end, length, plan->step_count};
        return;
    }
    plan->step_count = loop->end;
    if (!has_repeat) {
        struct sparse_step repeat = sparse_step(SPARSE_REPEAT, 0);
        repeat.first = (uint32_t)length;
        repeat.source.offset = shifts.bytes[SPARSE_INPUT];
        repeat.target.offset = shifts.bytes[SPARSE_OUTPUT];
        repeat.other.offset = shifts.bytes[SPARSE_KEPT];
        sparse_append(builder, repeat);
        loop->end++;
    }
    plan->steps[loop->end - 1].count++;
}
