/* Every collective, in every form, with buffers that the host must not touch.
 *
 *   device          on the root only, on the odd ranks, and on all
 *   device blind    without telling Open MPI of the device, which must crash
 */
#include "../mpi/harness/call.h"
#include "device_memory.h"

#include <stdio.h>

enum holders { ROOT, ODD, ALL, HOLDERS };
static const char *const holder_names[HOLDERS] = {"the root", "odd ranks", "all ranks"};

/* The counts give a message that fits a cell, one that needs a slot, and one of several rounds. */
static const struct spec samples[] = {
    {.count = 3},
    {.count = 2, .group = 3, .layout = LAYOUT_VECTOR, .op = OP_USER_SUM},
    {.count = 301, .unit = UNIT_DOUBLE_INT, .op = OP_MAXLOC, .counts = COUNTS_IDLE_RANKS},
    {.count = 17001, .unit = UNIT_DOUBLE},
    {.count = 1501,
     .group = 3,
     .unit = UNIT_MATRIX,
     .layout = LAYOUT_RESIZED,
     .op = OP_USER_PRODUCT,
     .counts = COUNTS_UNEVEN,
     .placing = PLACING_SHUFFLED},
    /* Segments end inside the basic elements of this one. */
    {.count = 701, .group = 7, .unit = UNIT_MIXED, .layout = LAYOUT_VECTOR, .op = OP_USER_SUM},
};

/* The harness goes on filling and checking its own memory, which becomes the shadow. */
static void move_to_device(struct side *side)
{
    if (!side->memory)
        return;
    char *device = device_map(side->memory, side->bytes);
    REQUIRE(device, "no device memory");
    side->buffer = device + (side->base - side->memory);
}

/* Returns the bytes that went through the device's copy functions. */
static size_t check(struct spec spec, enum holders holders)
{
    enum form form = spec.form;
    set_context("%s, on the device of %s", spec_text(&spec), holder_names[holders]);
    spec.form = BLOCKING; /* a persistent request must not be made before the buffers have moved */
    struct call *call = call_new(&spec, MPI_COMM_WORLD);
    call->spec.form = form;
    if (holders == ALL || (holders == ODD ? call->rank % 2 : call->rank == call->spec.root)) {
        move_to_device(&call->input);
        move_to_device(&call->output);
    }
    if (form == PERSISTENT)
        REQUIRE(call_invoke(call) == MPI_SUCCESS, "cannot make the request");
    call_start(call);
    call_finish(call);
    call_free(call);
    device_unmap_all();
    return device_take_traffic();
}

static void check_collective(enum sparse_collective collective, enum form form, uint64_t *dice)
{
    size_t traffic = 0;
    for (int sample = 0; sample < LENGTH(samples); sample++) {
        for (enum holders holders = ROOT; holders < HOLDERS; holders++) {
            struct spec spec = samples[sample];
            spec.collective = collective;
            spec.form = form;
            spec.root = roll(dice, size_of(MPI_COMM_WORLD));
            spec.in_place = one_in(dice, 3);
            spec.seed = *dice;
            traffic += check(spec, holders);
        }
    }
    REQUIRE(traffic > 0 || collective == SPARSE_BARRIER, "the device was never used");
}

int main(int argc, char **argv)
{
    uint64_t dice = 1;
    MPI_Init(&argc, &argv);
    report_context_on_signals();
    REQUIRE(argc > 1 || device_install(), "this Open MPI has no accelerator to replace");
    for (int collective = 0; collective < SPARSE_DENSE_COLLECTIVES; collective++)
        for (enum form form = BLOCKING; form < FORMS; form++)
            check_collective(collective, form, &dice);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        puts("passed");
    return MPI_Finalize();
}
