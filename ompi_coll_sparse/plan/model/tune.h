/* Settles what the rules leave open: the algorithm for `fastest`, the radix, the rails, and a
 * segment that keeps the scratch within its bound. It works only from what all ranks share. */
#ifndef SPARSE_TUNE_H
#define SPARSE_TUNE_H

#include "plan/builder/pipeline.h"

/* Tuning constant, for rules that give no `fanin`. */
enum { SPARSE_FANIN = 8 };

/* What a composition is going to ask of its teams. */
struct sparse_demand {
    enum sparse_collective stage; /* between the nodes, as for sparse_stage_cost */
    size_t bytes;                 /* what is cut into segments: the vector, or the largest part */
    size_t unit;
    size_t node_copies; /* how many segments of scratch the stages inside a node may take */
    bool unknown_size;  /* `bytes` is only a guess */
    bool one_segment;
    double vacant; /* the share of the parts' room, at the largest size, that they leave empty */
};

struct sparse_tuning {
    struct sparse_choice between;
    size_t stripe; /* as in a team */
    struct sparse_schedule schedule;
    bool fits; /* false if even one element a segment needs too much scratch */
};

struct sparse_tuning sparse_tune(const struct sparse_problem *problem,
                                 const struct sparse_links *links, struct sparse_demand demand);

/* The size of pieces inside a node, where scratch does not limit it. */
size_t sparse_node_piece(const struct sparse_problem *problem, size_t unit);

/* A schedule whose segments are at most `wanted` long, and take `copies` times their size in
 * scratch. Sets `fits` as above. */
struct sparse_schedule sparse_fit(const struct sparse_problem *problem, struct sparse_demand demand,
                                  size_t wanted, size_t copies, int lags, bool *fits);

#endif
