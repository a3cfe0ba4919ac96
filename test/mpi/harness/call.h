/* Any collective, in any form and with any layout, checked against values worked out locally. */
#ifndef HARNESS_CALL_H
#define HARNESS_CALL_H

#include "rules/tables.h"
#include "shapes.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
enum counts { COUNTS_EQUAL, COUNTS_UNEVEN, COUNTS_SPARSE, COUNTS_IDLE_RANKS, COUNT_PATTERNS };
enum placing { PLACING_PACKED, PLACING_GAPPED, PLACING_REVERSED, PLACING_SHUFFLED, PLACINGS };
extern const char *const form_names[FORMS];

/* The same on all ranks. Fields left at zero give ints, summed. A field that the collective has
 * no use for is ignored, and so is the layout under a predefined op. */
struct spec {
    enum sparse_collective collective;
    enum form form;
    int root;  /* modulo the communicator's size */
    int count; /* groups in a block; the most, where counts vary */
    int group; /* units in a group, which is one element of any layout but the plain one */
    enum unit unit;
    enum layout layout;
    enum op op;
    enum counts counts;
    enum placing placing;
    bool in_place;
    bool bottom;      /* buffers are MPI_BOTTOM, and datatypes hold their addresses */
    bool empty_types; /* some ranks say "nothing" as one element of an empty type */
    bool free_early;  /* datatypes and op are freed once there is a request: call it only once */
    uint64_t seed;    /* for counts, layouts and data */
};

/* Holds the reduction, over the ranks `from` to `last`, of what they send `to`.
 * Data that is only moved has one such rank. */
struct block {
    struct shape *shape;
    size_t count;
    ptrdiff_t displacement;
    int from, last, to;
};

/* The send or the receive arguments. Those that MPI ignores stay null. */
struct side {
    void *buffer;
    int count, *counts, *displacements;
    MPI_Datatype type, *types;

    int blocks, shapes;
    struct block *block;
    struct shape *shape;
    char *memory, *base; /* base is where displacements count from */
    size_t bytes;
};

struct call {
    struct spec spec;
    MPI_Comm comm;
    int rank, ranks;
    struct side input, output;
    MPI_Op op;
    MPI_Request request;
    uint64_t data_seed;
};

static inline bool spec_has(const struct spec *spec, enum sparse_trait trait)
{
    return sparse_has_trait(spec->collective, trait);
}

static inline bool spec_reduces_and_scatters(const struct spec *spec)
{
    return spec->collective == SPARSE_REDUCE_SCATTER ||
           spec->collective == SPARSE_REDUCE_SCATTER_BLOCK;
}

/* Whether no buffer has a block for each rank. */
static inline bool spec_is_one_block(const struct spec *spec)
{
    return spec->collective == SPARSE_BCAST ||
           (spec_has(spec, SPARSE_REDUCES) && !spec_reduces_and_scatters(spec));
}

enum sparse_collective collective_named(const char *name);
/* Valid until this thread's next call. */
const char *spec_text(const struct spec *spec);

/* Collective only in the persistent form, whose request it makes. */
struct call *call_new(const struct spec *spec, MPI_Comm comm);
/* Fills the buffers with new data, and calls or starts. */
void call_start(struct call *call);
/* Waits, checks every byte of both buffers, and overwrites them. */
void call_finish(struct call *call);
void call_free(struct call *call);
/* All four, starting it `repeats` times. */
void call_check(const struct spec *spec, MPI_Comm comm, int repeats);

/* The parts of the above. */
void call_lay_out(struct call *call);
void call_blank(struct call *call);
void call_fill(struct call *call);
int call_invoke(struct call *call);
void call_verify(struct call *call);

#endif
