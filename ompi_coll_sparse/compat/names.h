/* What ranks call a communicator or a host when they speak of it to each other or to the user. */
#ifndef SPARSE_NAMES_H
#define SPARSE_NAMES_H

#include "compat/compat.h"

/* The same on all members. Communicators without a common member may share it. */
struct sparse_comm_id {
    uint64_t base, sub;
};

static inline struct sparse_comm_id sparse_comm_id(const ompi_communicator_t *comm)
{
#if OMPI_MAJOR_VERSION >= 5
    return (struct sparse_comm_id){comm->c_contextid.cid_base, comm->c_contextid.cid_sub.u64};
#else
    return (struct sparse_comm_id){0, comm->c_contextid};
#endif
}

/* A rank's number in the job, and so in MPI_COMM_WORLD. */
static inline int sparse_process_of(const ompi_communicator_t *comm, int rank)
{
    return (int)ompi_group_get_proc_name(comm->c_local_group, rank).vpid;
}

enum { SPARSE_HOST_BYTES = 64 };

/* May ask the launcher. */
static inline void sparse_host_of(ompi_communicator_t *comm, int rank, char host[SPARSE_HOST_BYTES])
{
    bool own = rank == ompi_comm_rank(comm);
    char *name = own ? ompi_process_info.nodename
                     : opal_get_proc_hostname(&ompi_comm_peer_lookup(comm, rank)->super);
    snprintf(host, SPARSE_HOST_BYTES, "%.*s", SPARSE_HOST_BYTES - 1, name ? name : "unknown");
    if (OMPI_MAJOR_VERSION >= 5 && !own)
        free(name);
}

#endif
