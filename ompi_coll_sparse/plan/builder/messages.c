#include "plan/builder/messages.h"

void sparse_deliver(struct sparse_builder *builder, struct sparse_delivery delivery,
                    struct sparse_ref message, size_t bytes)
{
    if (delivery.how == SPARSE_STORE)
        sparse_emit_copy(builder, delivery.target, message, bytes);
    else if (delivery.how == SPARSE_FROM_LEFT)
        sparse_emit_combine(builder, delivery.target, message, delivery.other, bytes);
    else
        sparse_emit_combine(builder, delivery.target, delivery.other, message, bytes);
}

static uint32_t start(struct sparse_builder *builder, enum sparse_step_kind kind, int position,
                      struct sparse_ref at, size_t bytes)
{
    struct sparse_step *step = sparse_emit(builder, kind, bytes);
    step->peer = sparse_layout_rank(builder->problem->layout, position);
    if (bytes)
        *(kind == SPARSE_SEND ? &step->source : &step->target) = at;
    return (uint32_t)builder->segment->count - 1;
}

uint32_t sparse_remote_start(struct sparse_builder *builder, enum sparse_step_kind kind, int node,
                             int rail, struct sparse_ref at, size_t bytes)
{
    const struct sparse_links *links = &builder->links;
    bool spares = sparse_has_trait(builder->problem->collective, SPARSE_NEIGHBORS);
    if (!sparse_linked(links, builder->node, node) ||
        rail >= (spares ? sparse_rails_with_spares : sparse_rails)(links, builder->node, node) ||
        sparse_carrier(links, builder->node, node, rail) != builder->me)
        sparse_fail(builder, sparse_off_the_overlay);
    int position =
        sparse_node_start(links->layout, node) + sparse_carrier(links, node, builder->node, rail);
    uint32_t transfer = start(builder, kind, position, at, bytes);
    builder->segment->steps[transfer].flags = SPARSE_ACROSS_NODES;
    return transfer;
}

void sparse_wait(struct sparse_builder *builder, uint32_t transfer)
{
    struct sparse_step *step = sparse_emit(builder, SPARSE_WAIT, 0);
    step->first = transfer;
    step->count = 1;
}

static void publish(struct sparse_builder *builder, const int *readers, int count,
                    struct sparse_ref source, size_t bytes)
{
    const struct sparse_problem *problem = builder->problem;
    struct sparse_step *step = sparse_emit(builder, SPARSE_PUBLISH, bytes);
    step->source = source;
    step->peer = readers[0];
    step->count = count;
    if (count > 1)
        step->first = sparse_list_peers(builder, readers, count);
    if (problem->choice[SPARSE_INTRA_NODE].algorithm == SPARSE_CMA)
        step->flags |= SPARSE_BY_REFERENCE;
    if (problem->unit > 1 && problem->unit <= SPARSE_LARGEST_SLOT_ELEMENT)
        step->flags |= SPARSE_ELEMENTS;
}

void sparse_local_send(struct sparse_builder *builder, const int *readers, int count,
                       struct sparse_ref source, size_t bytes)
{
    bool shared = builder->problem->shared_memory;
    for (int i = 0; i < count; i += shared ? SPARSE_MOST_READERS : 1) {
        if (shared)
            publish(builder, readers + i, sparse_smaller(count - i, SPARSE_MOST_READERS), source,
                    bytes);
        else
            start(builder, SPARSE_SEND, builder->node_start + readers[i], source, bytes);
    }
}

static void receive(struct sparse_builder *builder, int writer, struct sparse_delivery delivery,
                    size_t bytes)
{
    if (!builder->problem->shared_memory) {
        sparse_wait(builder, start(builder, SPARSE_RECEIVE, builder->node_start + writer,
                                   delivery.target, bytes));
        return;
    }
    bool combines = delivery.how != SPARSE_STORE;
    struct sparse_step *step =
        sparse_emit(builder, combines ? SPARSE_READ_COMBINE : SPARSE_READ, bytes);
    step->peer = writer;
    step->target = delivery.target;
    if (combines)
        step->other = delivery.other;
    step->flags = delivery.how == SPARSE_FROM_RIGHT ? SPARSE_SWAPPED : 0;
}

void sparse_local_receive(struct sparse_builder *builder, int writer,
                          struct sparse_delivery delivery, size_t bytes)
{
    const struct sparse_problem *problem = builder->problem;
    if (!bytes)
        delivery = sparse_store(sparse_nowhere());
    if (delivery.how == SPARSE_STORE ||
        (problem->shared_memory && problem->unit <= SPARSE_LARGEST_SLOT_ELEMENT)) {
        receive(builder, writer, delivery, bytes);
        return;
    }
    /* One at a time, so that scratch does not grow with the node. */
    if (bytes > builder->landing_bytes) {
        builder->landing = sparse_scratch(builder, bytes);
        builder->landing_bytes = bytes;
    }
    receive(builder, writer, sparse_store(builder->landing), bytes);
    sparse_deliver(builder, delivery, builder->landing, bytes);
}
