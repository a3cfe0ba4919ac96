/* The module of one communicator. */
#ifndef SPARSE_MODULE_H
#define SPARSE_MODULE_H

#include "compat/sanitizer.h"
#include "engine/arrivals.h"
#include "engine/request/lanes.h"

typedef struct sparse_module {
    mca_coll_base_module_t super;
    struct sparse_lane *blocking, *_Atomic internal; /* made on first use */
    struct sparse_lanes nonblocking;
    mca_coll_base_module_t *taker[SPARSE_COLLECTIVES]; /* running a blocking call for us just now */
    bool unchecked; /* the ranks have yet to compare their rules */
    struct sparse_own_rules *own_rules;
    struct sparse_arrivals arrivals;
    struct sparse_context context;
} sparse_module_t;

/* NULL when out of memory. */
mca_coll_base_module_t *sparse_module_new(void);

/* Sets the functions of all collectives. */
void sparse_install_entry_points(mca_coll_base_module_t *module);

/* Follows the communicator's info key `coll_sparse_rules`. */
void sparse_own_rules_follow(sparse_module_t *module);
/* Stops the job if the ranks' rules are wrong or differ. Collective. */
int sparse_own_rules_check(sparse_module_t *module);
/* Stops the job if this rank's are wrong; for calls that cannot wait for the others. */
void sparse_own_rules_check_alone(const sparse_module_t *module);
void sparse_own_rules_free(sparse_module_t *module);

#endif
