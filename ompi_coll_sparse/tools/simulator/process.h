/* The ranks of a simulation. Each has a clock, and runs its plan until it has to wait. */
#ifndef SPARSE_PROCESS_H
#define SPARSE_PROCESS_H

#include "tools/simulator/simulator.h"
#include "tools/simulator/symmetry.h"
#include "tools/simulator/wire.h"

struct sparse_ticket {
    struct sparse_message *message; /* NULL once it is complete */
    char *target;
    bool sending;
};

struct sparse_process {
    struct sparse_plan *plan;
    const struct sparse_step *step; /* NULL after the last */
    int rank, node, member;
    uint32_t hops, turn;
    double clock, busy;

    struct sparse_ticket *tickets;
    uint32_t ticket_count, ticket_room, waited; /* `waited` in the present step */
    struct sparse_message *reading;
    /* By space. Bytes really move while the plan has yet to read the headers that they hold. */
    char **memory;
};

struct sparse_simulation {
    const struct sparse_layout *layout;
    const struct sparse_cluster *cluster;
    struct sparse_symmetry *symmetry; /* NULL where every node is played */
    struct sparse_process *processes; /* by position; with a symmetry, by index on the node */
    struct sparse_port (*ports)[2];   /* by node: out and in */
    struct sparse_matching matching;
    struct sparse_events events;
    double messages, steps_left;
};

/* Runs the first `count` processes until none can go on. */
void sparse_simulation_run(struct sparse_simulation *simulation, int count);
void sparse_process_free(struct sparse_process *process);

#endif
