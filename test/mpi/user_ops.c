/* What a user's op gets to see, and what it costs in memory. */
#include "harness/plain.h"
#include "harness/scenario.h"

#include <stdlib.h>
#include <string.h>

/* The scripts set these as the segment and as max_scratch. */
enum { SEGMENT = 8 * KIB, MAX_SCRATCH = 2 * MIB };

/* x -> scale * x + shift. Composing these is associative, but does not commute. */
struct map {
    uint32_t scale, shift;
};

static struct map compose(struct map first, struct map then)
{
    return (struct map){first.scale * then.scale, first.shift * then.scale + then.shift};
}

/* Maps without a shift commute. */
static struct map operand(int rank, size_t index, bool commutes)
{
    uint32_t bits = (uint32_t)(index + 1) * 0x9e3779b9U * (2 * rank + 3);
    return (struct map){bits | 1, commutes ? 0 : (bits >> 7) + rank};
}

/* What the op has seen since the last call began. A map stands at the start of each `stride`. */
static struct {
    size_t stride;
    int shortest, longest;
} seen;

static void compose_all(void *left, void *right, int *count, MPI_Datatype *type)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(*type, &lower, &extent);
    seen.shortest = *count < seen.shortest ? *count : seen.shortest;
    seen.longest = *count > seen.longest ? *count : seen.longest;
    for (size_t at = 0; at + sizeof(struct map) <= (size_t)*count * extent; at += seen.stride) {
        struct map *then = (struct map *)((char *)right + at);
        *then = compose(*(struct map *)((char *)left + at), *then);
    }
}

/* Checks the result, and returns by how much the resident set grew during the call. */
static long check(const struct spec *spec, MPI_Datatype type, bool commutes)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Op op;
    MPI_Op_create(compose_all, commutes, &op);
    seen.stride = type == MPI_DOUBLE_INT ? (size_t)extent : sizeof(struct map);
    seen.shortest = spec->count;
    seen.longest = 0;
    int rank = rank_in(WORLD), blocks = spec_is_one_block(spec) ? 1 : size_of(WORLD);
    size_t bytes = spec->count * extent, maps = bytes / seen.stride;
    char *input = allocate(blocks, bytes), *output = allocate(1, bytes);
    for (size_t i = 0; i < blocks * maps; i++)
        *(struct map *)(input + i * seen.stride) = operand(rank, i, commutes);
    memcpy(output, input, bytes);
    bool in_place = spec->in_place &&
                    (spec->collective != SPARSE_REDUCE || spec->root % size_of(WORLD) == rank);

    MPI_Barrier(WORLD);
    usage_reset_peak();
    long growth = -usage_now().resident;
    plain_call(spec, (struct plain){in_place ? MPI_IN_PLACE : input, output, type, op});
    growth += usage_now().peak_resident;

    struct origin origin;
    for (size_t i = 0, due = plain_origin(spec, 0, &origin) ? maps : 0; i < due; i++) {
        struct map expected = {1, 0};
        for (int from = origin.first; from <= origin.last; from++)
            expected = compose(expected, operand(from, origin.block * maps + i, commutes));
        REQUIRE(memcmp(output + i * seen.stride, &expected, sizeof expected) == 0,
                "map %zu is wrong", i);
    }
    MPI_Op_free(&op);
    free(input);
    free(output);
    return growth;
}

/* In reduce, allreduce and the scans, the op must get from `least` to `most` elements at a time. */
static void check_lengths(MPI_Datatype type, int count, int least, int most)
{
    static struct spec spec;
    spec.count = count;
    FOR_VARIANTS (spec, SPARSE_REDUCES) {
        if (spec_reduces_and_scatters(&spec))
            continue;
        bool commutes = mix(spec.seed, 0) % 2;
        spec.in_place = mix(spec.seed, 1) % 3 == 0;
        set_context("%s, commutes=%d", spec_text(&spec), commutes);
        check(&spec, type, commutes);
        REQUIRE(seen.shortest >= least && seen.longest <= most,
                "the op got from %d to %d of %d elements", seen.shortest, seen.longest, count);
    }
}

/* With MPI_UINT32_T, a map is a record of two elements that MPI knows nothing of. */
static void whole_vectors(void)
{
    static const int counts[] = {1026, 1026, 4098, 33334, 300002, 1100002};
    for (int i = 0; i < LENGTH(counts); i++) {
        check_lengths(MPI_UINT32_T, counts[i], counts[i], counts[i]);
        warm_up(WORLD); /* only the first size goes without shared memory */
    }
    check_lengths(MPI_DOUBLE_INT, 20001, 20001, 20001);
}

static void cut_by_a_rule(void)
{
    warm_up(WORLD);
    check_lengths(MPI_UINT64_T, 20001, 1, SEGMENT / sizeof(uint64_t));
}

static void beyond_max_scratch(void)
{
    enum { COUNT = 2 * MAX_SCRATCH / sizeof(uint64_t) };
    warm_up(WORLD);
    check_lengths(MPI_UINT64_T, COUNT, 1, COUNT - 1);
}

static void one_huge_element(void)
{
    /* The slack is for shared memory and Open MPI's buffers. */
    enum { ELEMENT = MIB, FEW = 6, SLACK = 4 * MIB };
    MPI_Datatype type;
    MPI_Type_contiguous(ELEMENT / sizeof(uint64_t), MPI_UINT64_T, &type);
    MPI_Type_commit(&type);
    warm_up(WORLD);
    struct spec spec = {.count = 1};
    FOR_VARIANTS (spec, SPARSE_REDUCES) {
        if ((int)spec.form != (int)spec.collective % FORMS)
            continue;
        set_context("%s", spec_text(&spec));
        long growth = check(&spec, type, false);
        REQUIRE(growth <= MAX_SCRATCH + FEW * ELEMENT + SLACK, "it took %ld MiB", growth / MIB);
    }
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(whole_vectors), SCENARIO(cut_by_a_rule),
                                                SCENARIO(beyond_max_scratch),
                                                SCENARIO(one_huge_element)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
