/* Non-blocking and persistent calls: the making and freeing of their requests. */
#ifndef SPARSE_REQUEST_H
#define SPARSE_REQUEST_H

#include "engine/dispatch/lane.h"

/* Starts the call at the end of the lane, or gives it to the module that the rules name.
 * `signature` is as in a request. */
int sparse_request_start(struct sparse_lane *lane, const struct sparse_call *call,
                         const struct sparse_key *key, const struct sparse_signature *signature,
                         ompi_request_t **handle);

int sparse_request_persist(struct sparse_context *context, const struct sparse_call *call,
                           const struct sparse_key *key, struct ompi_info_t *info,
                           ompi_request_t **handle);
/* For a call that moves nothing on any rank. */
int sparse_request_persist_empty(ompi_communicator_t *comm, const struct sparse_call *call,
                                 const struct sparse_key *key, ompi_request_t **handle);

void sparse_requests_open(void);
void sparse_requests_close(void);

#endif
