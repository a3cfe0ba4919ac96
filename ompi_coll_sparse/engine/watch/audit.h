/* A mismatch shows when data next passes between the ranks that differ. After a lane's last calls
 * none may pass, as when two ranks each take themselves for the root. So the job ends by adding up
 * a checksum of all lanes that it has had. */
#ifndef SPARSE_AUDIT_H
#define SPARSE_AUDIT_H

#include "topology/layout.h"

/* Collective over MPI_COMM_WORLD. Ends the job if the ranks' calls differed. */
int sparse_audit(const struct sparse_layout *world);

#endif
