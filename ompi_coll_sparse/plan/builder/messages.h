/* Steps that move data between two ranks. Those of this node are named by their index on it. */
#ifndef SPARSE_PLAN_MESSAGES_H
#define SPARSE_PLAN_MESSAGES_H

#include "plan/builder/builder.h"

/* What becomes of a message at its receiver. */
struct sparse_delivery {
    enum {
        SPARSE_STORE,     /* target = message */
        SPARSE_FROM_LEFT, /* target = message op other */
        SPARSE_FROM_RIGHT /* target = other op message */
    } how;
    struct sparse_ref target, other;
};

static inline struct sparse_delivery sparse_store(struct sparse_ref target)
{
    return (struct sparse_delivery){SPARSE_STORE, target, sparse_nowhere()};
}

static inline struct sparse_delivery sparse_delivery_plus(struct sparse_delivery delivery,
                                                          size_t bytes)
{
    return (struct sparse_delivery){delivery.how, sparse_plus(delivery.target, bytes),
                                    sparse_plus(delivery.other, bytes)};
}

/* Delivers a message that this rank has already. */
void sparse_deliver(struct sparse_builder *builder, struct sparse_delivery delivery,
                    struct sparse_ref message, size_t bytes);

/* Does not wait. The source must stay as it is until an answer shows that it was received. */
void sparse_local_send(struct sparse_builder *builder, const int *readers, int count,
                       struct sparse_ref source, size_t bytes);
/* Complete before the next step. */
void sparse_local_receive(struct sparse_builder *builder, int writer,
                          struct sparse_delivery delivery, size_t bytes);

/* The gate: every message between nodes passes here, and none but on a rail that this rank
 * carries. Starts a SPARSE_SEND or a SPARSE_RECEIVE, and returns what sparse_wait takes. */
uint32_t sparse_remote_start(struct sparse_builder *builder, enum sparse_step_kind kind, int node,
                             int rail, struct sparse_ref at, size_t bytes);
void sparse_wait(struct sparse_builder *builder, uint32_t transfer);

#endif
