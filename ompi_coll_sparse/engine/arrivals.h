/* How much of a blocking call's time went on waiting for the last rank, and which rank that was.
 *
 * Each process notes when its calls begin and end. Now and then a communicator's ranks compare
 * their notes, but only after a call that has held them all up anyway: a program must not hang
 * because it has a report. What is left over is compared in MPI_Finalize.
 */
#ifndef SPARSE_ARRIVALS_H
#define SPARSE_ARRIVALS_H

#include "engine/bootstrap/map.h"
#include "rules/tables.h"

/* Of one communicator. Starts as all zeros. */
struct sparse_arrivals {
    uint64_t name; /* the same on its ranks, and unlike that of any other; 0 until its first call */
    uint64_t calls, compared, batch;
    uint64_t since; /* the time of the last comparison */
};

/* The calls that others had to wait for this process in, and for how long. */
struct sparse_lateness {
    uint64_t calls, nanoseconds;
};

/* These two are collective over MPI_COMM_WORLD. Nothing is noted outside them. */
int sparse_arrivals_start(const struct sparse_layout *world);
int sparse_arrivals_finish(const struct sparse_layout *world);

/* For a call that ends now, and has that place among the sizes. Collective. */
int sparse_arrivals_note(struct sparse_arrivals *arrivals, ompi_communicator_t *comm,
                         const struct sparse_layout *layout, enum sparse_collective collective,
                         int place, uint64_t entered);

struct sparse_lateness sparse_own_lateness(void);

#endif
