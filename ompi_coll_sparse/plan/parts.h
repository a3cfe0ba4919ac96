/* A vector cut into one part for each member of a team, and the ways to move the parts. */
#ifndef SPARSE_PARTS_H
#define SPARSE_PARTS_H

#include "plan/compose.h"

struct sparse_parts {
    enum { SPARSE_EVEN, SPARSE_OF_RANKS, SPARSE_OF_NODES } kind;
    int count;
    size_t bytes; /* SPARSE_EVEN: of all parts together */
    size_t shift; /* added to every offset */
    /* If `window` is not 0, only that many bytes of each part count, after the first `skip`. */
    size_t skip, window;
    size_t stride; /* if not 0, the windows lie this far apart, from offset 0 */
};

static inline struct sparse_parts sparse_even_parts(const struct sparse_team *team, size_t bytes)
{
    return (struct sparse_parts){.kind = SPARSE_EVEN, .count = team->size, .bytes = bytes};
}

/* The blocks of each member, in the user's buffer that has a block for every rank. */
static inline struct sparse_parts sparse_block_parts(const struct sparse_team *team)
{
    return (struct sparse_parts){.kind = team->level == SPARSE_INTRA_NODE ? SPARSE_OF_RANKS
                                                                          : SPARSE_OF_NODES,
                                 .count = team->size};
}

static inline size_t sparse_block_start(const struct sparse_problem *problem, int position)
{
    const size_t *starts = problem->output_starts ? problem->output_starts : problem->input_starts;
    return starts ? starts[position] : problem->bytes * position;
}

/* Whole parts in a row. Past the last part they repeat, at offsets past the end. */
struct sparse_span sparse_row(const struct sparse_plan *plan, const struct sparse_parts *parts,
                              int first, int count);
/* The window of one part. */
struct sparse_span sparse_part(const struct sparse_plan *plan, const struct sparse_parts *parts,
                               int index);
size_t sparse_largest_part(const struct sparse_plan *plan, const struct sparse_parts *parts);
/* Restricts `parts` to the window of round `index`, if there are several. */
struct sparse_parts sparse_parts_in_round(const struct sparse_plan *plan, struct sparse_parts parts,
                                          size_t index);

/* Walks the stretches of adjacent bytes in the windows of `count` parts from `first`. */
struct sparse_runs {
    const struct sparse_parts *parts;
    int first, count;
    struct sparse_span run;
};
bool sparse_next_run(const struct sparse_plan *plan, struct sparse_runs *runs);

/* Along a tree whose subtrees are rows, for the bytes in `window`. Byte x of this member's own part
 * is at own + x. Byte x of the others' is at place + x; only the root need give a place. */
struct sparse_transport {
    const struct sparse_team *team;
    const struct sparse_tree *tree;
    const struct sparse_parts *parts;
    int root;
    struct sparse_span window;
    struct sparse_ref own;
    const struct sparse_ref *place;
};
void sparse_collect(struct sparse_plan *plan, struct sparse_transport how);
void sparse_spread(struct sparse_plan *plan, struct sparse_transport how);
/* The bytes of this member's subtree. */
struct sparse_span sparse_subtree(const struct sparse_plan *plan, const struct sparse_parts *parts,
                                  const struct sparse_tree *tree);
/* Describes the window, cut by the parts, to another component; `even` says if they are equal. */
struct sparse_share sparse_share_of(struct sparse_plan *plan, const struct sparse_parts *parts,
                                    struct sparse_span window, struct sparse_ref place, bool *even);

/* Each member starts with its own part, at `own`, and ends with all of them at `place`. Member
 * `full` (or -1) has them already. With doubling or a ring, `own` is `place`. */
void sparse_share_parts(struct sparse_plan *plan, const struct sparse_team *team,
                        enum sparse_algorithm algorithm, const struct sparse_parts *parts,
                        struct sparse_ref own, struct sparse_ref place, int full);
/* Each member starts with an operand of all parts, and ends with its own part reduced, at `result`.
 * Except with SPARSE_DIRECT, the other parts of `result` are working space. */
void sparse_reduce_parts(struct sparse_plan *plan, const struct sparse_team *team,
                         enum sparse_algorithm algorithm, const struct sparse_parts *parts,
                         struct sparse_ref operand, struct sparse_ref result);

#endif
