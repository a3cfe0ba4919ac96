/* Floating-point reductions whose result depends on the order. All ranks and repeats of a
 * call must agree. Prints a digest of each collective's results, to compare between jobs. */
#include "harness/scenario.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The first element is the classic 1e16 + 1 - 1e16 + 1. */
static void fill(const struct call *call)
{
    static const double classic[] = {1e16, 1, -1e16, 1};
    double *numbers = (double *)call->input.base;
    for (int i = 0; i < call->input.blocks * call->spec.count; i++) {
        uint64_t dice = mix(call->rank, i);
        double scale = (double)(1L << roll(&dice, 50));
        numbers[i] = i ? (roll(&dice, 2000001) - 1000000) / 7.0 * scale : classic[call->rank % 4];
    }
}

static uint64_t digest_of_run(struct call *call)
{
    uint64_t digest = 0;
    fill(call);
    if (call->spec.form == PERSISTENT)
        MPI_Start(&call->request);
    else
        call_invoke(call);
    MPI_Wait(&call->request, MPI_STATUS_IGNORE);
    bool has_result = call->output.blocks && call->output.block->last >= 0;
    for (int i = 0; has_result && i < call->spec.count; i++) {
        uint64_t bits;
        memcpy(&bits, call->output.base + i * sizeof bits, sizeof bits);
        digest = mix(digest, bits);
    }
    return digest;
}

/* A new communicator, so that the repeats span its move from point-to-point to shared memory. */
static uint64_t steady_digest(const struct spec *spec)
{
    MPI_Comm comm = duplicate(WORLD);
    set_context("%s", spec_text(spec));
    struct call *call = call_new(spec, comm);
    uint64_t digest = digest_of_run(call);
    for (int repeat = 0; repeat < (spec->count == 1 ? CALLS_TO_ATTACH : 1); repeat++)
        REQUIRE(digest_of_run(call) == digest, "repeat %d gave other bits", repeat + 1);
    call_free(call);
    MPI_Comm_free(&comm);
    uint64_t first = digest;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, WORLD);
    REQUIRE(spec->collective != SPARSE_ALLREDUCE || digest == first, "rank 0 has other bits");
    return digest;
}

static void digests(void)
{
    const int counts[] = {1, 300, 20000};
    for (int i = 0; i < LENGTH(counts); i++) {
        struct spec spec = {.count = counts[i], .unit = UNIT_DOUBLE};
        FOR_VARIANTS (spec, SPARSE_REDUCES) {
            uint64_t digest = mix(steady_digest(&spec), rank_in(WORLD));
            MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_BXOR, WORLD);
            if (rank_in(WORLD) == 0)
                printf("digest %016" PRIx64 " %s\n", digest, spec_text(&spec));
        }
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(digests)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
