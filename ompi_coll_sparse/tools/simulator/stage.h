/* The ranks of one simulation, each with a clock of its own.
 *
 * A rank's clock depends only on its own steps and on the times that its messages carry. So ranks
 * may run in any order, each until it lacks a message, and no queue of events is needed. */
#ifndef SPARSE_STAGE_H
#define SPARSE_STAGE_H

#include "tools/simulator/links.h"
#include "tools/simulator/simulator.h"

struct sparse_ticket {
    struct sparse_message *message; /* of a receive that is still open */
    double done;
};

struct sparse_actor {
    struct sparse_plan plan;
    const struct sparse_step *step;
    int rank, node;
    bool ended, met_network;
    double clock, sending_until, receiving_until;
    double bandwidth; /* its share of the node's */
    double lead_in;   /* how long it waited for its node before it first used the network */
    uint32_t hops, turn;

    struct sparse_ticket *tickets;
    size_t ticket_count, ticket_room, next_ticket;
    struct sparse_message *reading;
    struct sparse_actor *next_ready;
};

struct sparse_stage {
    const struct sparse_query *query;
    const struct sparse_model *model;
    bool mirrored;
    struct sparse_actor **actors; /* by rank; NULL for one that is not played */
    struct sparse_actor *first_ready, *last_ready;
    struct sparse_pairs links;
    struct sparse_way mirror;
    double messages, steps_left;
};

void sparse_stage_wake(struct sparse_stage *stage, struct sparse_actor *actor);
/* Runs the actors that are awake, and those that they wake, until none can go on. */
void sparse_stage_run(struct sparse_stage *stage);

#endif
