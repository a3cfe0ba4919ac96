/* The state of planning, and the steps that involve no other rank.
 *
 * A call moves in segments. Each is planned whole, into a list of its own, and pipeline.c then
 * interleaves the lists into the plan.
 */
#ifndef SPARSE_BUILDER_H
#define SPARSE_BUILDER_H

#include "plan/program.h"

#include <setjmp.h>

/* The most rounds by which a segment's last steps can trail its first. */
enum { SPARSE_MOST_LAG = SPARSE_BANKS - 2 };

/* Here the `first` of a SPARSE_WAIT is the index of the step that it waits for, and a `count` of 0
 * stands for all transfers so far. */
struct sparse_segment {
    struct sparse_step *steps;
    size_t count, room;
    size_t lag_ends[SPARSE_MOST_LAG + 1]; /* where the steps of each lag end */
    size_t scratch, most_scratch;
    enum sparse_space bank;
};

struct sparse_builder {
    struct sparse_plan *plan;
    const struct sparse_problem *problem;
    struct sparse_links links;
    int node, node_start, node_size;
    int me; /* this rank's index on its node */

    struct sparse_segment *segment; /* the one being planned */
    size_t next_segment;            /* may be set to say that those before it have no steps */
    int lag, most_lag;
    struct sparse_ref landing; /* scratch that this segment's reductions inside the node share */
    size_t landing_bytes;
    bool scratch_lasts; /* it comes from `lasting`, for later planning to read */

    struct sparse_started {
        uint32_t tickets, waited; /* of the plan's transfers: all, and those known to be complete */
        bool published;           /* since the plan's last SPARSE_DRAIN */
    } started, after_first_part;

    /* If set, plans the second part once the first has run, and again whenever `lengths` change.
     * What it takes from `lasting` is gone the next time. */
    void (*resume)(void *context);
    /* If set: the first adds each call's lengths to a history, and the second says whether the
     * first part still suits that. */
    void (*remember)(void *context);
    bool (*still_suits)(const void *context);
    void *context;
    struct sparse_lengths *lengths;
    struct sparse_arena lasting, temporary, of_first_part;
    jmp_buf *escape;
};

/* NULL when out of memory. */
struct sparse_builder *sparse_builder_new(struct sparse_plan *plan);
void sparse_builder_free(struct sparse_builder *builder);

_Noreturn void sparse_fail(struct sparse_builder *builder, const char *why);
void *sparse_take(struct sparse_builder *builder, struct sparse_arena *arena, size_t bytes);
/* Zeroed memory that lasts as long as the builder. */
void *sparse_keep(struct sparse_builder *builder, size_t count, size_t size);
/* Memory that lasts until the present segment is planned. */
void *sparse_temporary(struct sparse_builder *builder, size_t count, size_t size);
/* Makes room for one more item, in an array that lasts as long as the builder. */
void *sparse_grow(struct sparse_builder *builder, void *items, size_t count, size_t *room,
                  size_t size);

static inline struct sparse_step sparse_step(enum sparse_step_kind kind, size_t bytes)
{
    struct sparse_ref none = sparse_nowhere();
    return (struct sparse_step){kind, .bytes = bytes, .target = none, .source = none,
                                .other = none};
}

/* Adds a step to the plan itself; and to the present segment. */
void sparse_append(struct sparse_builder *builder, struct sparse_step step);
struct sparse_step *sparse_emit(struct sparse_builder *builder, enum sparse_step_kind kind,
                                size_t bytes);

/* Where the plan's peers have this list. */
uint32_t sparse_list_peers(struct sparse_builder *builder, const int *peers, size_t count);

/* Scratch that lasts until the segment's last step. */
struct sparse_ref sparse_scratch(struct sparse_builder *builder, size_t bytes);

void sparse_emit_copy(struct sparse_builder *builder, struct sparse_ref target,
                      struct sparse_ref source, size_t bytes);
void sparse_emit_combine(struct sparse_builder *builder, struct sparse_ref target,
                         struct sparse_ref left, struct sparse_ref right, size_t bytes);

/* Waits for every transfer and publication so far. */
void sparse_wait_for_all(struct sparse_builder *builder);
/* The same; and the scratch taken since `segment->scratch` was `mark` is free again. */
void sparse_release_scratch(struct sparse_builder *builder, size_t mark);

/* The segment's further steps run `lag` rounds after its first, or as late as the pipeline allows.
 * The two ends of a message must start it at the same lag. */
void sparse_defer(struct sparse_builder *builder, int lag);

#endif
