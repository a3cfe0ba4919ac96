/* Arguments that collective components are known to get wrong, in every collective and form. */
#include "harness/scenario.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL = 3, LARGE = 20011 };

/* Small and large, in place and not. */
static void check_sizes(struct spec spec, unsigned traits)
{
    for (int i = 0; i < 4; i++) {
        spec.count = i & 1 ? LARGE / (spec.group + 1) : SMALL;
        spec.in_place = i & 2;
        spec.root = i;
        check_variants(spec, traits, WORLD);
    }
}

static void equal_signatures(void)
{
    struct spec spec = {.count = 1, .layout = LAYOUT_ALTERNATING};
    FOR_VARIANTS (spec, 0) {
        spec.group = spec.collective == SPARSE_BCAST ? 1000003 : 100003;
        if (!spec_has(&spec, SPARSE_REDUCES))
            call_check(&spec, WORLD, 1);
    }
}

static void lower_bounds(void)
{
    const enum layout layouts[] = {LAYOUT_SHIFTED, LAYOUT_NEGATIVE, LAYOUT_STRADDLING};
    for (int i = 0; i < LENGTH(layouts); i++)
        check_sizes((struct spec){.layout = layouts[i], .group = 3, .op = OP_USER_SUM}, 0);
    check_sizes((struct spec){.unit = UNIT_LONG_DOUBLE_INT, .op = OP_MAXLOC}, SPARSE_REDUCES);
}

static void negative_extent(void)
{
    check_sizes((struct spec){.layout = LAYOUT_DESCENDING, .group = 2, .op = OP_USER_SUM}, 0);
}

static void bottom(void)
{
    check_sizes((struct spec){.bottom = true, .op = OP_USER_SUM}, 0);
}

/* The harness always passes NULL, 0 and MPI_DATATYPE_NULL for the arguments that MPI ignores. */
static void in_place(void)
{
    struct spec spec = {.counts = COUNTS_UNEVEN, .placing = PLACING_REVERSED, .in_place = true};
    for (spec.count = 1; spec.count <= 65536; spec.count *= 256)
        check_variants(spec, 0, WORLD);
}

static void short_last_segment(void)
{
    const int multiples[] = {1 << 10, 3 << 10, 1 << 15, 1 << 16, 3 << 16};
    for (int i = 0; i < 2 * LENGTH(multiples); i++) {
        struct spec spec = {.count = multiples[i / 2] / 8 + (i % 2 ? 1 : -1), .unit = UNIT_LONG};
        spec.root = i;
        check_variants(spec, 0, WORLD);
    }
}

static void fewer_elements_than_ranks(void)
{
    for (int count = 1; count <= size_of(WORLD) + 1; count++)
        check_variants((struct spec){.count = count}, 0, WORLD);
}

static void large_elements(void)
{
    struct spec spec = {.count = 2, .group = 9001, .unit = UNIT_MATRIX, .layout = LAYOUT_VECTOR};
    spec.op = OP_USER_PRODUCT;
    check_variants(spec, SPARSE_REDUCES, WORLD);
}

static void empty(void)
{
    for (int i = 0; i < 8; i++) {
        struct spec spec = {.count = i / 4, .empty_types = true, .op = OP_USER_SUM};
        spec.counts = i % 2 ? COUNTS_IDLE_RANKS : COUNTS_SPARSE;
        spec.seed = 100 * i;
        FOR_VARIANTS (spec, i / 4 ? SPARSE_VARIES : 0) {
            struct spec next = {.collective = spec.collective, .form = spec.form, .count = 1};
            call_check(&spec, WORLD, 1);
            call_check(&next, WORLD, 1);
        }
    }
}

static void non_commutative(void)
{
    check_sizes((struct spec){.unit = UNIT_MATRIX, .op = OP_USER_PRODUCT}, SPARSE_REDUCES);
}

static void freed_early(void)
{
    check_sizes((struct spec){.layout = LAYOUT_VECTOR, .op = OP_USER_SUM, .free_early = true}, 0);
}

static void every_root(void)
{
    for (int root = 0; root < size_of(WORLD); root++)
        check_variants((struct spec){.root = root, .count = 7}, SPARSE_ROOTED, WORLD);
}

/* Swaps a side's arrays with these, which keep their addresses from call to call. */
static void swap_arrays(struct side *side, int *arrays[2])
{
    int **own[] = {&side->counts, &side->displacements};
    for (int i = 0; i < 2 && side->counts; i++) {
        int *other = arrays[i];
        arrays[i] = *own[i];
        *own[i] = memcpy(other, arrays[i], side->blocks * sizeof(int));
    }
}

/* Calls of equal size in a row, whose new types, ops and buffers malloc puts where the old were. */
static void stale_caches(void)
{
    const enum layout layouts[] = {LAYOUT_CONTIGUOUS, LAYOUT_REVERSED, LAYOUT_VECTOR};
    struct spec spec = {.count = 4, .group = 2, .unit = UNIT_MATRIX};
    int *arrays[4];
    for (int i = 0; i < LENGTH(arrays); i++)
        arrays[i] = allocate(size_of(WORLD), sizeof(int));
    FOR_VARIANTS (spec, 0)
        for (int i = 0; i < 12 && spec.form != PERSISTENT; i++) {
            spec.layout = layouts[i / 2 % LENGTH(layouts)];
            spec.op = i % 2 ? OP_USER_PRODUCT : OP_USER_SUM;
            spec.counts = i < 6 ? COUNTS_EQUAL : COUNTS_UNEVEN;
            spec.placing = PLACING_SHUFFLED;
            spec.seed++;
            set_context("%s", spec_text(&spec));
            struct call *call = call_new(&spec, WORLD);
            for (int pass = 0; pass < 2; pass++) {
                swap_arrays(&call->input, arrays);
                swap_arrays(&call->output, arrays + 2);
                if (pass == 0) {
                    call_start(call);
                    call_finish(call);
                }
            }
            call_free(call);
        }
    for (int i = 0; i < LENGTH(arrays); i++)
        free(arrays[i]);
}

/* On four ranks, for the collective that HUGE names. In place, so that 11 GiB are enough. */
static void over_2_gib(void)
{
    const char *name = getenv("HUGE");
    struct spec spec = {collective_named(name ? name : "gather"), .unit = UNIT_LONG, .op = OP_BXOR,
                        .in_place = true};
    bool spreads = spec_has(&spec, SPARSE_ROOTED) && !spec_has(&spec, SPARSE_REDUCES);
    long bytes = spec_is_one_block(&spec) ? (2L << 30) + 8 : spreads ? 1L << 30 : (1L << 29) + 8;
    spec.count = (int)(bytes / 8);
    call_check(&spec, WORLD, 1);
}

static void attach(void)
{
    warm_up(WORLD);
}

/* Send blocks may start at the same address, and yet differ in length. */
static void overlapping_blocks(void)
{
    enum { MOST_RANKS = 8, LONGEST = 1 << 17 };
    static int sent[LONGEST][3], received[MOST_RANKS * LONGEST];
    int ranks, counts[2][MOST_RANKS], offsets[2][MOST_RANKS] = {0};
    MPI_Datatype pair, spaced;
    MPI_Comm_size(WORLD, &ranks);
    MPI_Type_vector(2, 1, 2, MPI_SHORT, &pair);
    MPI_Type_create_resized(pair, 0, sizeof *sent, &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < LONGEST; i++)
        sent[i][0] = sent[i][1] = (i & 0x7fff) * 0x10001;
    for (int count = 1 << 10; count < LONGEST / 2; count *= 2) {
        for (int rank = 0; rank < ranks; rank++) {
            counts[0][rank] = rank == ranks - 1 ? 4 * count : count;
            counts[1][rank] = 2 * (rank_in(WORLD) == ranks - 1 ? 4 * count : count);
            offsets[1][rank] = 2 * rank * LONGEST;
        }
        MPI_Alltoallv(sent, counts[0], offsets[0], spaced, received, counts[1], offsets[1],
                      MPI_SHORT, WORLD);
        for (int rank = 0; rank < ranks; rank++)
            for (int i = 0; i < counts[1][rank] / 2; i++)
                REQUIRE(received[rank * LONGEST + i] == sent[i][0], "element %d from %d", i, rank);
    }
    MPI_Type_free(&pair);
    MPI_Type_free(&spaced);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(attach),
                                                SCENARIO(equal_signatures),
                                                SCENARIO(lower_bounds),
                                                SCENARIO(negative_extent),
                                                SCENARIO(bottom),
                                                SCENARIO(overlapping_blocks),
                                                SCENARIO(in_place),
                                                SCENARIO(short_last_segment),
                                                SCENARIO(fewer_elements_than_ranks),
                                                SCENARIO(large_elements),
                                                SCENARIO(empty),
                                                SCENARIO(non_commutative),
                                                SCENARIO(freed_early),
                                                SCENARIO(every_root),
                                                SCENARIO(stale_caches),
                                                SCENARIO(over_2_gib)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
