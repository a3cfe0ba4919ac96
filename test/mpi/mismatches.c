/* One rank differs from the others in each way, in every collective and form. Errors return, so
 * that one job gets through all cases. Each has a communicator of its own, which bears its name.
 *
 *     mismatches ODD_RANK COUNT WARM_CALLS EVERY [FORM]
 *
 * It takes one case in EVERY. A call that succeeds must have the right data. For a case in which
 * some call fails, rank 0 prints "failed NAME".
 */
#include "harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>

enum way {
    SKIPS,
    REPEATS,
    COLLECTIVE,
    ROOT,
    OWN_ROOT,
    OP,
    MORE,
    FAR_MORE,
    LESS,
    SENDS_MORE,
    SENDS_LESS,
    WAYS
};
static const char *const way_names[WAYS] = {"skips",    "repeats",    "collective", "root",
                                            "own_root", "op",         "more",       "far_more",
                                            "less",     "sends_more", "sends_less"};
enum { CALLS = 3, LONGEST_UNCUT = 100 };

static int odd_rank, warm_calls;

/* Open MPI itself compares the two sizes of an alltoall. */
static bool has_two_sizes(const struct spec *spec)
{
    return spec->collective == SPARSE_ALLGATHER || spec->collective == SPARSE_ALLGATHERV ||
           spec->collective == SPARSE_GATHER ||
           (spec->collective == SPARSE_SCATTER && spec->root == odd_rank);
}

/* Long blocks of the v forms that differ can show only as waiting, which stalls.c has. */
static bool applies(const struct spec *spec, enum way way)
{
    switch (way) {
    case ROOT:
        return spec_has(spec, SPARSE_ROOTED);
    case OWN_ROOT:
        return spec_has(spec, SPARSE_ROOTED) && spec->root != odd_rank;
    case OP:
        return spec_has(spec, SPARSE_REDUCES);
    case MORE:
    case LESS:
        return spec->collective != SPARSE_BARRIER &&
               (!spec_has(spec, SPARSE_UNSIZED) || spec->count <= LONGEST_UNCUT);
    case FAR_MORE:
        return !spec_has(spec, SPARSE_UNSIZED) && spec->count <= LONGEST_UNCUT;
    case SENDS_MORE:
    case SENDS_LESS:
        return has_two_sizes(spec);
    default:
        return true;
    }
}

static struct spec odd_spec(struct spec spec, enum way way)
{
    if (way == COLLECTIVE)
        spec.collective = (spec.collective + 1) % SPARSE_DENSE_COLLECTIVES;
    if (way == ROOT || way == OWN_ROOT)
        spec.root = way == ROOT ? spec.root + 1 : odd_rank;
    if (way == OP)
        spec.op = OP_MAX;
    if (way == MORE || way == LESS)
        spec.count = way == MORE ? 2 * spec.count : spec.count / 2;
    if (way == FAR_MORE) /* enough for another algorithm, and for shared memory at once */
        spec.count = 70000;
    return spec;
}

/* Correct calls follow, in which a mismatch must show at the latest. All ranks make equally many.
 */
static struct spec spec_of(struct spec spec, enum way way, bool odd, int turn)
{
    if (odd && way == SKIPS)
        turn++;
    if (odd && way == REPEATS && turn > 0)
        turn--;
    if (turn > 0)
        return (struct spec){.collective = SPARSE_ALLREDUCE, .form = spec.form, .count = 20 + turn};
    return odd ? odd_spec(spec, way) : spec;
}

/* In the v forms, a block that is shorter than its room is right if the rest stays as it was. */
static void expect_short_blocks(struct call *call, const struct spec *usual, enum way way)
{
    for (int i = 0; spec_has(usual, SPARSE_UNSIZED) && i < call->output.blocks; i++) {
        struct block *block = &call->output.block[i];
        int sender = usual->collective == SPARSE_SCATTERV ? usual->root : block->from;
        size_t sent = sender == odd_rank ? odd_spec(*usual, way).count : usual->count;
        if ((way == MORE || way == LESS) && sent < block->count)
            block->count = sent;
    }
}

/* A call is never freed: after an error, sends may still read its buffers. */
static bool succeeds(const struct spec *usual, enum way way, int turn, MPI_Comm comm)
{
    bool odd = rank_in(comm) == odd_rank;
    struct spec spec = spec_of(*usual, way, odd, turn);
    bool sends_otherwise = odd && turn == 0 && (way == SENDS_MORE || way == SENDS_LESS);
    enum form form = spec.form;
    spec.form = BLOCKING; /* so that it makes no request yet */
    struct call *call = call_new(&spec, comm);
    call->spec.form = form;
    call_fill(call);
    if (sends_otherwise)
        call->input.count += way == SENDS_MORE ? 1 : -1;
    int error = call_invoke(call);
    if (error == MPI_SUCCESS && form == PERSISTENT)
        error = MPI_Start(&call->request);
    if (error == MPI_SUCCESS)
        error = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
    if (turn == 0)
        expect_short_blocks(call, usual, way);
    if (error == MPI_SUCCESS && !sends_otherwise)
        call_verify(call);
    return error == MPI_SUCCESS;
}

/* A persistent request shares nothing with later calls, so it fails only if data would go wrong. */
static bool must_fail(const struct spec *spec, enum way way)
{
    return spec->form != PERSISTENT && !(spec_has(spec, SPARSE_UNSIZED) && way >= MORE);
}

static void try_case(const struct spec *spec, enum way way)
{
    char name[MPI_MAX_OBJECT_NAME];
    snprintf(name, sizeof name, "%s-%s-%s", form_names[spec->form],
             sparse_collectives[spec->collective].name, way_names[way]);
    MPI_Comm comm = duplicate(WORLD);
    MPI_Comm_set_name(comm, name);
    struct spec warm = {.collective = SPARSE_ALLREDUCE, .form = spec->form, .count = 1};
    if (warm_calls)
        call_check(&warm, comm, warm_calls);
    set_context("%s", name);
    int failed = false;
    for (int turn = 0; turn < CALLS && (!failed || spec->form == PERSISTENT); turn++)
        failed = !succeeds(spec, way, turn, comm) || failed;
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, WORLD);
    REQUIRE(failed || !must_fail(spec, way), "no rank has seen the mismatch");
    if (failed && rank_in(WORLD) == 0)
        printf("failed %s\n", name);
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 5, "give the odd rank, the count, the warm calls and the step");
    MPI_Init(NULL, NULL);
    report_context_on_signals();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    odd_rank = (int)strtol(argv[1], NULL, 10);
    warm_calls = (int)strtol(argv[3], NULL, 10);
    struct spec spec = {.count = (int)strtol(argv[2], NULL, 10)};
    int every = (int)strtol(argv[4], NULL, 10), cases = 0;
    FOR_VARIANTS (spec, 0) {
        spec.root %= size_of(WORLD);
        if (argc > 5 && (int)spec.form != find_name(argv[5], form_names, FORMS))
            continue;
        for (enum way way = SKIPS; way < WAYS; way++)
            if (applies(&spec, way) && cases++ % every == 0)
                try_case(&spec, way);
    }
    report_passed("mismatches");
    return MPI_Finalize();
}
