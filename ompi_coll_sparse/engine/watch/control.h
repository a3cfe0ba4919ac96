/* Control messages between any two processes, outside all collectives. They are sent only after a
 * long wait, and taken whenever the receiver calls Open MPI's progress. Any thread may call these
 * functions, also from inside progress; none of them waits. */
#ifndef SPARSE_CONTROL_H
#define SPARSE_CONTROL_H

#include "compat/compat.h"
#include "engine/run/ranks.h"

enum { SPARSE_CONTROL_BYTES = 2048 };

/* Every message starts with this. */
enum sparse_control_kind { SPARSE_QUESTION, SPARSE_ANSWER, SPARSE_FINDINGS };

typedef void sparse_control_handler(int process, const void *message);

/* `comm` has all processes of the job, in order. */
void sparse_control_open(ompi_communicator_t *comm, sparse_control_handler *handler);
void sparse_control_close(void);
/* NULL while it is closed. */
ompi_communicator_t *sparse_control_comm(void);

/* Queues a copy, which leaves with the next poll. When out of memory it is dropped. */
void sparse_control_send(int process, const void *message, size_t bytes);
void sparse_control_poll(void);

/* Adds, nearest first, the ranks at powers of two from this one on its node, and on other nodes
 * where it carries the link. So they keep the bound on connections, and join all ranks by many
 * paths. */
void sparse_nearby_ranks(ompi_communicator_t *comm, struct sparse_ranks *set);

#endif
