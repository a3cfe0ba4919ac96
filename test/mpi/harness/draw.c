#include "draw.h"

#include <stdio.h>

enum {
    SMALL_BYTES = 2048,
    LARGE_ELEMENT_BYTES = 66000, /* more than a slot or an eager message holds */
    MANY_REPEATS = 24,           /* enough for a request to earn its shared memory */
};

static int draw_member(uint64_t *dice, uint32_t set, int count)
{
    int member;
    do
        member = roll(dice, count);
    while (set && !(set & SPARSE_BIT(member)));
    return member;
}

/* Spread evenly over the powers of two, and often right beside one. */
static int draw_count(uint64_t *dice, long max_bytes, long group_bytes)
{
    int top = 0;
    while (max_bytes >> (top + 1))
        top++;
    long bytes = 1L << roll(dice, top + 1);
    if (one_in(dice, 16))
        return 0;
    if (one_in(dice, 2))
        return (int)(bytes / group_bytes) + roll(dice, 3) - (bytes >= 2 * group_bytes);
    return (int)((bytes - roll(dice, (int)(bytes + 1) / 2)) / group_bytes) + 1;
}

static void draw_op(uint64_t *dice, struct spec *spec, bool plain)
{
    do
        spec->op = (enum op)roll(dice, plain ? OP_USER_SUM : OPS);
    while (!op_applies(spec->op, spec->unit));
    if (spec->unit == UNIT_MATRIX && !one_in(dice, 4))
        spec->op = OP_USER_PRODUCT;
}

static void draw_oddities(uint64_t *dice, struct spec *spec, long max_bytes)
{
    spec->unit = one_in(dice, 6) ? UNIT_MATRIX : (enum unit)roll(dice, UNITS);
    spec->layout = one_in(dice, 3) ? LAYOUT_PLAIN : LAYOUT_ANY;
    spec->group = one_in(dice, 2) ? 1 : 1 + roll(dice, 9);
    if (max_bytes > LARGE_ELEMENT_BYTES && one_in(dice, 24))
        spec->group = LARGE_ELEMENT_BYTES / unit_bytes(spec->unit) + roll(dice, 999);
    spec->placing = (enum placing)roll(dice, PLACINGS);
    spec->in_place = one_in(dice, 3);
    spec->bottom = one_in(dice, 12);
    spec->free_early = one_in(dice, 8);
}

static struct spec draw_spec(uint64_t *dice, const struct limits *limits, int ranks)
{
    struct spec spec = {.group = 1, .seed = mix(*dice, 1)};
    spec.collective = draw_member(dice, limits->collectives, SPARSE_DENSE_COLLECTIVES);
    spec.form = draw_member(dice, limits->forms, FORMS);
    if (limits->in_flight && !one_in(dice, 12))
        spec.form = NONBLOCKING;
    spec.root = roll(dice, ranks);
    spec.counts = (enum counts)roll(dice, COUNT_PATTERNS);
    spec.unit = (enum unit)roll(dice, UNIT_2INT);
    long max_bytes = limits->max_bytes / (spec_is_one_block(&spec) ? 1 : ranks) + 1;
    if (!limits->plain)
        draw_oddities(dice, &spec, max_bytes);
    draw_op(dice, &spec, limits->plain);
    spec.count = draw_count(dice, max_bytes, (long)spec.group * unit_bytes(spec.unit));
    return spec;
}

static void change_one_thing(uint64_t *dice, struct spec *spec, bool plain, int ranks)
{
    switch (roll(dice, 5)) {
    case 0:
        spec->root = roll(dice, ranks);
        break;
    case 1:
        spec->in_place = !plain && !spec->in_place;
        break;
    case 2:
        draw_op(dice, spec, plain);
        break;
    case 3:
        spec->count -= roll(dice, spec->count / 2 + 1);
        break;
    default: /* other counts, displacements and layouts */
        spec->seed = mix(*dice, 1);
    }
}

void batch_draw(struct batch *batch, uint64_t seed, const struct limits *limits, int ranks)
{
    /* Open MPI serves a single rank itself, and there gets some derived datatypes wrong and leaks
     * the buffers of persistent reductions. */
    struct limits own = *limits;
    own.plain |= ranks == 1;
    if (ranks == 1)
        own.forms = SPARSE_BIT(BLOCKING) | SPARSE_BIT(NONBLOCKING);
    limits = &own;
    uint64_t dice = batch->seed = seed;
    bool similar = batch->calls && one_in(&dice, 4);
    bool small = true;
    if (!similar && limits->in_flight)
        batch->calls = 1 + roll(&dice, (int)limits->in_flight);
    else if (!similar)
        batch->calls = one_in(&dice, 4) ? 1 + roll(&dice, USUAL_BATCH) : 1;
    for (struct spec *spec = batch->spec; spec < batch->spec + batch->calls; spec++) {
        if (similar)
            change_one_thing(&dice, spec, limits->plain, ranks);
        else if (limits->in_flight && spec > batch->spec && one_in(&dice, 3))
            *spec = spec[-1]; /* the two share a plan */
        else
            *spec = draw_spec(&dice, limits, ranks);
        small &= (long)spec->count * spec->group * unit_bytes(spec->unit) <= SMALL_BYTES;
    }
    batch->repeats = small && one_in(&dice, 12) ? MANY_REPEATS : 1 + one_in(&dice, 3);
    for (int i = 0; i < batch->calls && batch->repeats > 1; i++)
        batch->spec[i].free_early &= batch->spec[i].form == PERSISTENT;
}

const char *batch_text(const struct batch *batch)
{
    static _Thread_local char text[USUAL_BATCH * 300];
    size_t length = 0;
    for (int i = 0; i < batch->calls && i < USUAL_BATCH; i++)
        length += snprintf(text + length, sizeof text - length, "\n  %d times %s", batch->repeats,
                           spec_text(&batch->spec[i]));
    return text;
}

/* Each rank has its own order of starting the persistent requests, and of waiting for all. */
static void run_round(struct call **calls, int count, uint64_t *dice)
{
    int order[MAX_BATCH];
    shuffle(dice, order, count);
    for (int i = 0; i < count; i++) {
        if (calls[order[i]]->spec.form == PERSISTENT)
            call_start(calls[order[i]]);
        if (calls[i]->spec.form != PERSISTENT)
            call_start(calls[i]);
        if (calls[i]->spec.form == BLOCKING)
            call_finish(calls[i]);
    }
    shuffle(dice, order, count);
    for (int i = 0; i < count; i++)
        if (calls[order[i]]->spec.form != BLOCKING)
            call_finish(calls[order[i]]);
}

void batch_check(const struct batch *batch, MPI_Comm comm)
{
    struct call *calls[MAX_BATCH];
    uint64_t dice = mix(batch->seed, rank_in(comm));
    for (int i = 0; i < batch->calls; i++)
        calls[i] = call_new(&batch->spec[i], comm);
    for (int i = 0; i < batch->repeats; i++)
        run_round(calls, batch->calls, &dice);
    for (int i = 0; i < batch->calls; i++)
        call_free(calls[i]);
}
