/* What the calls on one communicator share, and the decisions that they take from it. */
#ifndef SPARSE_CONTEXT_H
#define SPARSE_CONTEXT_H

#include "engine/counters.h"
#include "engine/dispatch/describe.h"
#include "engine/run/levels.h"
#include "plan/program.h"
#include "rules/decide.h"

struct sparse_context {
    ompi_communicator_t *comm;
    struct sparse_map *_Atomic map; /* made on first use */
    struct sparse_rules *rules;     /* from the communicator's info, or NULL */
    uint16_t edition;               /* counts the changes of `rules` */
    struct sparse_levels levels;
    mca_coll_base_comm_coll_t previous;
};

/* A decision, as a call needs it. It points into rules that last as long as the communicator. */
struct sparse_verdict {
    struct sparse_target target; /* if another module takes the whole call */
    bool planned;
    bool portable;  /* it holds for every communicator of the same group */
    uint64_t bytes; /* as the rules saw them */
    struct sparse_decision decision;
    const struct sparse_network *network; /* from the communicator's own rules, or NULL */
    char name[SPARSE_TALLY_NAME];
    struct sparse_sample sample; /* what its calls have in common */
};

/* NULL when out of memory. */
const struct sparse_map *sparse_context_map(struct sparse_context *context);

/* Warns and traces as the settings ask. Open MPI's own calls are `internal`: they come at no fixed
 * point of the program, so they never see the communicator's own rules. */
int sparse_context_decide(struct sparse_context *context, const struct sparse_key *key,
                          enum sparse_form form, bool internal, struct sparse_verdict *verdict);

/* Says, once, what the cost model has chosen for `fastest`. */
void sparse_trace_settled(const struct sparse_plan *plan);

void sparse_context_free(struct sparse_context *context);

#endif
