/* Runs the steps of one plan. The same code serves blocking and non-blocking calls: it goes as far
 * as it can, and returns rather than wait. */
#ifndef SPARSE_RUN_H
#define SPARSE_RUN_H

#include "engine/shm/channel.h"
#include "engine/datatype/kernels.h"
#include "engine/datatype/view.h"
#include "engine/run/ranks.h"
#include "plan/plan.h"

/* Beside OMPI_SUCCESS and errors. */
enum { SPARSE_BLOCKED = INT32_MAX };

/* For backoff.c. */
struct sparse_backoff {
    bool always_yields;  /* even if Open MPI does not take the node for oversubscribed */
    bool in_background;  /* not a blocking call, so the user may be waiting for something else */
    unsigned idle_turns; /* yields since anything passed through the channel */
    unsigned debt;       /* waits that must pass, for sleeps that timed out */
    const struct sparse_step *polled; /* the last step that progress was called for */
};

/* The copies that a reduction may need, where its operands are no arrays of the type. */
enum sparse_staged {
    SPARSE_STAGED_LEFT,
    SPARSE_STAGED_RIGHT,
    SPARSE_STAGED_PACKED,
    SPARSE_STAGED_KINDS
};

struct sparse_run {
    const struct sparse_step *step;
    const struct sparse_step *unsent; /* the first publication that has not left, or NULL */
    size_t sent, done;                /* bytes of that one, and of the present step */
    struct sparse_plan *plan;
    struct sparse_channel *channel;
    int spins;                      /* looks at a cell before giving up */
    bool borrowed;                  /* the end has something to wait for, or to give back */
    bool watched;                   /* its watch has seen it wait */
    bool lends;                     /* large publications go by reference, whatever the plan says */
    bool is_behind;                 /* an earlier call of its lane is under way */
    struct sparse_sharing *sharing; /* NULL if its lane runs one call at a time */
    uint32_t call;                  /* if it shares: its number on the channel */
    uint64_t signature; /* of its call, as it travels with the data; 0 in service collectives */

    /* Offsets up to `direct` are plain memory from `base`; others go through a view. */
    char *base[SPARSE_SPACES];
    size_t direct[SPARSE_SPACES];
    struct sparse_view views[2];
    size_t shift[2];  /* how far SPARSE_REPEAT has moved the user's buffers; `base` includes it */
    uint32_t repeats; /* the turns that the present SPARSE_REPEAT has added */

    sparse_kernel *kernel;
    ompi_op_t *op;
    ompi_datatype_t *type;
    /* A user's op on a predefined type may take the vector for records of its own, and so gets each
     * step's bytes in one call. */
    bool uncut;

    ompi_communicator_t *comm;
    int tag;
    uint32_t tag_mask;                 /* the bits of the signature that are added to the tag */
    int blocking_peer;                 /* of the transfer that it last had to wait for */
    struct sparse_transfer *transfers; /* by ticket, modulo their number */
    uint32_t transfer_room, oldest_ticket, next_ticket;
    struct opal_hash_table_t *unanswered; /* by peer: bytes sent since it last answered */
    size_t bank_bytes[SPARSE_SPACES - SPARSE_BANK];
    struct sparse_backoff backoff;
    struct sparse_indexes indexes;
    struct sparse_kept {
        char *memory;
        size_t bytes;
    } staged[SPARSE_STAGED_KINDS];
    struct sparse_levels *levels;
    const struct sparse_decision *decision; /* where it delegates */

    struct sparse_watch *watch; /* NULL for a service collective that belongs to no call */
    bool stray;                 /* it has refused data, and can go no further */
    uint64_t stray_signature;   /* its own, if the data was only too long */
};

void sparse_run_construct(struct sparse_run *run, ompi_communicator_t *comm, int tag);
void sparse_run_destruct(struct sparse_run *run);

/* Why the plan failed. */
static inline int sparse_plan_error(const struct sparse_plan *plan)
{
    return plan->failure == sparse_off_the_overlay ? MPI_ERR_INTERN : MPI_ERR_NO_MEM;
}

/* MPI's code for one of its own or of Open MPI's. */
static inline int sparse_error_code(int status)
{
    return status == OMPI_ERR_OUT_OF_RESOURCE ? MPI_ERR_NO_MEM : ompi_errcode_get_mpi_code(status);
}

static inline void sparse_run_begin(struct sparse_run *run, struct sparse_plan *plan)
{
    run->plan = plan;
    run->step = plan->steps;
}

/* After an error the run is of no further use. */
int sparse_run_advance(struct sparse_run *run);
/* Gives up a blocked run, with the same result. */
void sparse_run_abandon(struct sparse_run *run);

#endif
