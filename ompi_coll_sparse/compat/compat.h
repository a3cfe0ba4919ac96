/* Open MPI's headers, and everything in which its series 4.1, 5.0 and 6.0 differ. */
#ifndef SPARSE_COMPAT_H
#define SPARSE_COMPAT_H

#include "compat/counts.h"

#include "ompi/attribute/attribute.h"
#include "ompi/communicator/communicator.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/errhandler/errcode-internal.h"
#include "ompi/errhandler/errcode.h"
#include "ompi/mca/coll/base/base.h"
#include "ompi/mca/coll/base/coll_base_util.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/mca/pml/pml.h"
#include "ompi/op/op.h"
#include "ompi/proc/proc.h"
#include "ompi/request/request.h"
#include "ompi/runtime/mpiruntime.h"
#include "ompi/runtime/params.h"
#include "opal/class/opal_hash_table.h"
#include "opal/datatype/opal_datatype_internal.h"
#include "opal/mca/base/mca_base_pvar.h"
#include "opal/mca/hwloc/base/base.h"
#include "opal/runtime/opal_progress.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if OMPI_MAJOR_VERSION >= 5
#include "opal/mca/accelerator/base/base.h"
#include "opal/mca/pmix/pmix-internal.h"
#define SPARSE_COLL_VERSION SPARSE_FROM_6(MCA_COLL_BASE_VERSION_3_0_0, MCA_COLL_BASE_VERSION_2_4_0)
typedef const char *sparse_info_text;
#else
#include "opal/mca/pmix/pmix.h"
#if OPAL_CUDA_SUPPORT
#include "opal/datatype/opal_datatype_cuda.h"
#endif
#define SPARSE_COLL_VERSION MCA_COLL_BASE_VERSION_2_0_0
typedef char *sparse_info_text;
#endif

/* What processes publish: a uint64_t, or a string. */
#if OMPI_MAJOR_VERSION >= 5
enum sparse_modex_type { SPARSE_MODEX_NUMBER = PMIX_UINT64, SPARSE_MODEX_TEXT = PMIX_STRING };
#define SPARSE_HOST_KEY PMIX_HOSTNAME
#else
enum sparse_modex_type { SPARSE_MODEX_NUMBER = OPAL_UINT64, SPARSE_MODEX_TEXT = OPAL_STRING };
#define SPARSE_HOST_KEY OPAL_PMIX_HOSTNAME
#endif

/* A failure shows when others ask for the value. */
static inline void sparse_modex_put(const char *key, enum sparse_modex_type type, const void *value)
{
    int status;
#if OMPI_MAJOR_VERSION >= 5
    OPAL_MODEX_SEND_VALUE(status, PMIX_GLOBAL, key, value, type);
#else
    if (!opal_pmix.put)
        return;
    OPAL_MODEX_SEND_VALUE(status, OPAL_PMIX_GLOBAL, (char *)key, (void *)value, type);
#endif
    (void)status;
}

/* A number goes to where `*value` points; for text, `*value` becomes a string to free. Only with
 * `from_afar` does it wait for the launcher to ask another node. It may then wait for ever for a
 * key that the process has not published. */
static inline bool sparse_modex_get(opal_process_name_t name, const char *key, bool from_afar,
                                    enum sparse_modex_type type, void **value)
{
    int status;
    if (from_afar) {
        OPAL_MODEX_RECV_VALUE(status, key, &name, value, type);
    } else {
        OPAL_MODEX_RECV_VALUE_IMMEDIATE(status, key, &name, value, type);
    }
    return status == OPAL_SUCCESS;
}

/* The launcher's name for a process's host, to free; or NULL. */
static inline char *sparse_launcher_host(opal_process_name_t name)
{
    char *text = NULL;
    int status;
    OPAL_MODEX_RECV_VALUE_OPTIONAL(status, SPARSE_HOST_KEY, &name, &text, SPARSE_MODEX_TEXT);
    return status == OPAL_SUCCESS ? text : NULL;
}

/* What tells a process's node from others, to free; or NULL. 4.1 knows the ids of its own node
 * only. */
static inline char *sparse_launcher_node(opal_process_name_t name)
{
#if OMPI_MAJOR_VERSION >= 5
    uint32_t id, *where = &id;
    char *text;
    int status;
    OPAL_MODEX_RECV_VALUE_OPTIONAL(status, PMIX_NODEID, &name, &where, PMIX_UINT32);
    return status == OPAL_SUCCESS && asprintf(&text, "%u", id) > 0 ? text : NULL;
#else
    return sparse_launcher_host(name);
#endif
}

/* NULL if hwloc cannot load it. */
static inline hwloc_topology_t sparse_topology(void)
{
    return opal_hwloc_base_get_topology() == OPAL_SUCCESS ? opal_hwloc_topology : NULL;
}

/* 4.1 walks the caller's arrays of types when an ialltoallw starts, and again when it completes. By
 * then its Fortran binding has freed them; and on a communicator with a topology it takes the
 * number of neighbours for their length. A request on a communicator without ranks keeps it from
 * both, and must then hold the types itself. */
static inline void sparse_hide_type_arrays(ompi_request_t *request)
{
    if (OMPI_MAJOR_VERSION < 5)
        request->req_mpi_object.comm = MPI_COMM_NULL;
}

/* 5.0's Fortran bindings list in the request the arrays that they have allocated, but it frees them
 * only beside a derived type or a user's op, and never for an alltoallw. For a reduce_scatter they
 * list the program's own counts, which must not be `owned`. */
static inline void sparse_clear_fortran_arrays(ompi_coll_base_nbc_request_t *request, bool owned)
{
#if OMPI_MAJOR_VERSION >= 5
    for (int i = 0; owned && i < OMPI_REQ_NB_RELEASE_ARRAYS && request->data.release_arrays[i]; i++)
        free((void *)request->data.release_arrays[i]);
    request->data.release_arrays[0] = 0;
#else
    (void)request, (void)owned;
#endif
}

/* The basic type that a predefined one computes as. Some releases tell long from the integer of its
 * size, and 4.1.4 takes MPI_OFFSET for unsigned. */
static inline int sparse_basic_type(const ompi_datatype_t *type)
{
#ifdef OPAL_DATATYPE_LONG
    if (type->super.id == OPAL_DATATYPE_LONG)
        return sizeof(long) == 8 ? OPAL_DATATYPE_INT8 : OPAL_DATATYPE_INT4;
    if (type->super.id == OPAL_DATATYPE_UNSIGNED_LONG)
        return sizeof(long) == 8 ? OPAL_DATATYPE_UINT8 : OPAL_DATATYPE_UINT4;
#endif
    return type == MPI_OFFSET ? OPAL_DATATYPE_INT8 : type->super.id;
}

/* With acquire, since another thread's progress may have completed it. */
static inline bool sparse_is_complete(const ompi_request_t *request)
{
    return __atomic_load_n((void *const *)&request->req_complete, __ATOMIC_ACQUIRE) ==
           REQUEST_COMPLETED;
}

static inline uint32_t sparse_job_size(void)
{
    return ompi_process_info.num_procs;
}

/* NULL, or a string to free. */
static inline char *sparse_info_value(const ompi_communicator_t *comm, const char *key)
{
    int found = 0;
    if (!comm->super.s_info)
        return NULL;
#if OMPI_MAJOR_VERSION >= 5
    opal_cstring_t *value;
    opal_info_get(comm->super.s_info, key, &value, &found);
    char *text = found ? strdup(value->string) : NULL;
    if (found)
        OBJ_RELEASE(value);
    return text;
#else
    char value[OPAL_MAX_INFO_VAL + 1];
    opal_info_get(comm->super.s_info, key, OPAL_MAX_INFO_VAL, value, &found);
    return found ? strdup(value) : NULL;
#endif
}

static inline bool sparse_tolerates_faults(void)
{
#if OMPI_MAJOR_VERSION >= 5 && OPAL_ENABLE_FT_MPI
    return ompi_ftmpi_enabled;
#else
    return false;
#endif
}

/* 4.1 leaves a communicator's assertions uninitialised unless its PML follows them. */
static inline void sparse_settle_assertions(ompi_communicator_t *comm)
{
    static const char key[] = "mpi_assert_allow_overtaking";
    void *followers;
    if (OMPI_MAJOR_VERSION < 5 &&
        opal_hash_table_get_value_ptr(&comm->super.s_subscriber_table, key, strlen(key),
                                      &followers) != OPAL_SUCCESS)
        comm->c_assertions &= ~OMPI_COMM_ASSERT_ALLOW_OVERTAKE;
}

/* 4.1 applies the assertion to the tags of collectives too. */
static inline bool sparse_messages_may_overtake(const ompi_communicator_t *comm)
{
    return OMPI_MAJOR_VERSION < 5 && OMPI_COMM_CHECK_ASSERT_ALLOW_OVERTAKE(comm);
}

/* A communicator of `group`, without attributes, topology or context id. */
static inline int sparse_comm_set(ompi_communicator_t **comm, ompi_communicator_t *parent,
                                  ompi_group_t *group)
{
#if OMPI_MAJOR_VERSION >= 5
    return ompi_comm_set(comm, parent, 0, NULL, 0, NULL, NULL, parent->error_handler, group, NULL,
                         0);
#else
    return ompi_comm_set(comm, parent, 0, NULL, 0, NULL, NULL, parent->error_handler, false, group,
                         NULL);
#endif
}

static inline uint32_t sparse_comm_index(ompi_communicator_t *comm)
{
#if OMPI_MAJOR_VERSION >= 5
    return ompi_comm_get_local_cid(comm);
#else
    return ompi_comm_get_cid(comm);
#endif
}

/* Whether the host must not touch this address. */
static inline bool sparse_on_device(const void *address)
{
#if OMPI_MAJOR_VERSION >= 5
    int device;
    uint64_t flags;
    return opal_accelerator.check_addr(address, &device, &flags) > 0;
#elif OPAL_CUDA_SUPPORT
    return opal_cuda_check_one_buf((char *)address, NULL);
#else
    (void)address;
    return false;
#endif
}

static inline int sparse_device_copy(void *device, void *host, size_t bytes, bool to_device)
{
    void *target = to_device ? device : host, *source = to_device ? host : device;
#if OMPI_MAJOR_VERSION >= 5
    return opal_accelerator.mem_copy(
        MCA_ACCELERATOR_NO_DEVICE_ID, MCA_ACCELERATOR_NO_DEVICE_ID, target, source, bytes,
        to_device ? MCA_ACCELERATOR_TRANSFER_HTOD : MCA_ACCELERATOR_TRANSFER_DTOH);
#elif OPAL_CUDA_SUPPORT
    opal_cuda_memcpy_sync(target, source, bytes);
    return OMPI_SUCCESS;
#else
    (void)target, (void)source, (void)bytes;
    return OMPI_ERR_NOT_SUPPORTED;
#endif
}

#endif
