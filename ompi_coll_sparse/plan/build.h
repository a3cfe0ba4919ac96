/* What planners emit steps with. The transport follows from the team. */
#ifndef SPARSE_BUILD_H
#define SPARSE_BUILD_H

#include "plan/plan.h"

_Noreturn void sparse_fail(struct sparse_plan *plan, const char *why);
void *sparse_take(struct sparse_plan *plan, struct sparse_arena *arena, size_t bytes);
/* Zeroed memory that lasts as long as the plan. */
void *sparse_keep(struct sparse_plan *plan, size_t bytes);
/* Makes room for one more item in an array that came from malloc. */
void *sparse_grow(struct sparse_plan *plan, void *items, size_t count, size_t *room, size_t size);

struct sparse_step *sparse_emit(struct sparse_plan *plan, enum sparse_step_kind kind, size_t bytes);

/* Scratch for this round. */
struct sparse_ref sparse_scratch(struct sparse_plan *plan, size_t bytes);

void sparse_copy(struct sparse_plan *plan, struct sparse_ref target, struct sparse_ref source,
                 size_t bytes);
void sparse_reduce(struct sparse_plan *plan, struct sparse_ref target, struct sparse_ref left,
                   struct sparse_ref right, size_t bytes);

/* Sends and receives that are longer than this are cut, alike at both ends. */
size_t sparse_message_bytes(const struct sparse_plan *plan, const struct sparse_team *team);

/* The source must stay as it is until sparse_settle, or until an answer shows it was received. */
void sparse_send(struct sparse_plan *plan, const struct sparse_team *team, int member,
                 struct sparse_ref source, size_t bytes);
/* To each of `children`; with NULL, to every other member. */
void sparse_multicast(struct sparse_plan *plan, const struct sparse_team *team,
                      const struct sparse_tree *children, struct sparse_ref source, size_t bytes);

/* These take effect in the order of the calls, and by the next sparse_arrive. */
void sparse_receive(struct sparse_plan *plan, const struct sparse_team *team, int member,
                    struct sparse_ref target, size_t bytes);
/* target = message op other, or other op message if `swapped`. */
void sparse_receive_reduce(struct sparse_plan *plan, const struct sparse_team *team, int member,
                           struct sparse_ref target, struct sparse_ref other, bool swapped,
                           size_t bytes);
void sparse_arrive(struct sparse_plan *plan);

/* Waits for the transfers with a ticket before `ticket`. */
void sparse_wait_until(struct sparse_plan *plan, uint32_t ticket);
/* Waits for old transfers once many bytes are under way: a datatype with gaps needs a copy of them.
 * For points at which the peers can finish those transfers without more from this rank. */
void sparse_pace(struct sparse_plan *plan);
void sparse_drain(struct sparse_plan *plan);
/* Waits for everything so far. */
void sparse_settle(struct sparse_plan *plan);

void sparse_delegate(struct sparse_plan *plan, const struct sparse_team *team,
                     struct sparse_delegation delegation);

static inline struct sparse_ref sparse_wrapped(const struct sparse_plan *plan,
                                               struct sparse_ref ref)
{
    bool past = ref.space <= SPARSE_OUTPUT && plan->wrap && (size_t)ref.offset >= plan->wrap;
    return past ? sparse_minus(ref, plan->wrap) : ref;
}

static inline bool sparse_is_leader(const struct sparse_plan *plan)
{
    return plan->node.me == 0;
}

static inline bool sparse_is_root(const struct sparse_plan *plan)
{
    return plan->problem.position == plan->problem.root;
}

static inline enum sparse_algorithm sparse_network_algorithm(const struct sparse_plan *plan)
{
    return plan->problem.choice[SPARSE_INTER_NODE].algorithm;
}

static inline enum sparse_pattern sparse_node_pattern(const struct sparse_plan *plan)
{
    return plan->problem.choice[SPARSE_INTRA_NODE].pattern;
}

#endif
