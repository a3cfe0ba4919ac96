/* Point-to-point for a lane whose calls are under way together. What they have for one peer at one
 * moment travels in one message of the PML: a batch.
 *
 * Only the packaging depends on timing. Each call keeps its own plan, and so its bits.
 */
#ifndef SPARSE_COALESCER_H
#define SPARSE_COALESCER_H

#include "engine/multiplex/mailbox.h"

/* `window` is the bytes that may be sent to a peer before it has to answer. NULL when out of
 * memory. */
struct sparse_coalescer *sparse_coalescer_new(ompi_communicator_t *comm, int tag, size_t window);
/* After a failure, it leaves behind what the PML may still use. */
void sparse_coalescer_free(struct sparse_coalescer *coalescer);

/* Starts a SPARSE_SEND or a SPARSE_RECEIVE. The request can be tested, cancelled and freed like one
 * of the PML's, and completes in sparse_coalescer_poll. A send leaves with the next flush. */
int sparse_coalescer_start(struct sparse_coalescer *coalescer, const struct sparse_step *step,
                           char *buffer, uint64_t signature, ompi_request_t **request);

/* Whether a message has come that no receive has asked for. */
bool sparse_coalescer_holds(const struct sparse_coalescer *coalescer, int peer, uint64_t signature);

int sparse_coalescer_flush(struct sparse_coalescer *coalescer);

/* Adds the number of batches that have come or gone to `events`. */
int sparse_coalescer_poll(struct sparse_coalescer *coalescer, int *events);

#endif
