/* A finished plan: one rank's steps for one call. Running it does not change it.
 *
 * A plan is `whole` at any size, and can then run any number of times. Only where lengths arrive
 * with the data does it have two parts. The first ends in SPARSE_MORE, and the plan keeps its
 * builder to go on from there.
 *
 * Plans cannot deadlock even if no send or publication completes before it is received.
 */
#ifndef SPARSE_PROGRAM_H
#define SPARSE_PROGRAM_H

#include "plan/pool.h"
#include "plan/problem.h"

/* The values of a plan's `failure`. */
extern const char sparse_no_memory[], sparse_off_the_overlay[], sparse_block_too_long[];

struct sparse_plan {
    struct sparse_step *steps;
    int *peers; /* the readers of publications */
    bool whole;
    size_t step_count, peer_count;
    const char *failure; /* why planning stopped */
    int long_sender;     /* with sparse_block_too_long: the position of that block's source */
    struct sparse_problem problem;
    struct sparse_choice between; /* the choice between nodes, with every option settled */
    size_t segments;              /* of the whole call, even if the plan is a sample */

    size_t step_room, peer_room;
    struct sparse_arena delegations;
    struct sparse_builder *builder; /* unless it is whole */
    bool in_second_part;
    struct sparse_part {
        struct sparse_step *steps;
        size_t count, room;
    } idle_part; /* the one that `steps` is not */
};

#endif
