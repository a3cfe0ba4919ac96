/* Long irregular datatypes, and the columns of a matrix, in every collective. */
#include "harness/irregular.h"
#include "harness/plain.h"
#include "harness/scenario.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { GAP = 0xa5 };

struct buffers {
    const struct irregular *made;
    size_t words;
    uint32_t *input, *output, *expected;
};

static uint32_t value(int rank, size_t word)
{
    return (uint32_t)(rank + 1) * 0x9e3779b9U + (uint32_t)word * (2 * rank + 1);
}

static struct buffers buffers_new(enum irregular_kind kind, int blocks)
{
    struct buffers made = {.made = irregular_new(kind, blocks)};
    made.words =
        kind == IRREGULAR_COLUMN ? (size_t)blocks * blocks : made.made->extent * size_of(WORLD);
    made.input = allocate(3 * made.words, sizeof(uint32_t));
    made.output = made.input + made.words;
    made.expected = made.output + made.words;
    for (size_t word = 0, rank = rank_in(WORLD); word < made.words; word++)
        made.input[word] = value((int)rank, word);
    return made;
}

static void buffers_free(const struct buffers *buffers)
{
    free(buffers->input);
    irregular_free();
}

static void expect(const struct spec *spec, const struct buffers *buffers, uint32_t *output)
{
    const struct irregular *made = buffers->made;
    size_t stride = spec->count * made->extent;
    struct origin origin;
    for (int index = 0; plain_origin(spec, index, &origin); index++)
        for (int block = 0; block < made->blocks; block++)
            for (size_t start = made->starts[block]; start < made->starts[block] + stride;
                 start += made->extent)
                for (size_t word = start; word < start + made->lengths[block]; word++) {
                    uint32_t sum = 0;
                    for (int rank = origin.first; rank <= origin.last; rank++)
                        sum += value(rank, origin.block * stride + word);
                    output[index * stride + word] = sum;
                }
}

/* Returns the page faults that the call took. */
static long check(const struct spec *spec, const struct buffers *buffers)
{
    size_t bytes = buffers->words * sizeof(uint32_t);
    memset(buffers->output, GAP, bytes);
    memset(buffers->expected, GAP, bytes);
    expect(spec, buffers, buffers->expected);
    if (spec->collective == SPARSE_BCAST && spec->root % size_of(WORLD) == rank_in(WORLD))
        expect(spec, buffers, buffers->output);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    plain_call(spec, (struct plain){buffers->input, buffers->output, buffers->made->type,
                                    buffers->made->sum});
    getrusage(RUSAGE_SELF, &after);
    REQUIRE(memcmp(buffers->output, buffers->expected, bytes) == 0, "a wrong result or gap");
    return after.ru_minflt - before.ru_minflt;
}

/* Each type is freed before the next is made, and so may get its addresses. */
static void check_lists(int blocks)
{
    warm_up(WORLD);
    for (enum irregular_kind kind = 0; kind < IRREGULAR_COLUMN; kind++) {
        struct buffers buffers = buffers_new(kind, blocks);
        struct spec spec = {.count = 1};
        FOR_VARIANTS (spec, 0) {
            set_context("%s of %s", spec_text(&spec), irregular_names[kind]);
            if ((spec.form + spec.collective) % FORMS == kind)
                check(&spec, &buffers);
        }
        buffers_free(&buffers);
    }
}

static void long_lists(void)
{
    check_lists(30000);
}

static void very_long_lists(void)
{
    check_lists(250000);
}

/* An op needs columns where the matrix has them, a page for each row. Fresh memory for each piece
 * of the vector would fault on all of them again. */
static void columns(void)
{
    enum { ROWS = 1200, FAULTS_PER_ROW = 8 };
    warm_up(WORLD);
    struct buffers buffers = buffers_new(IRREGULAR_COLUMN, ROWS);
    for (struct spec spec = {0}; spec.collective < SPARSE_DENSE_COLLECTIVES; spec.collective++) {
        spec.count = spec_is_one_block(&spec) ? ROWS : ROWS / size_of(WORLD);
        set_context("%s of columns", spec_text(&spec));
        long faults = check(&spec, &buffers);
        REQUIRE(faults <= (long)FAULTS_PER_ROW * ROWS, "%ld page faults", faults);
    }
    buffers_free(&buffers);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(long_lists), SCENARIO(very_long_lists),
                                                SCENARIO(columns)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
