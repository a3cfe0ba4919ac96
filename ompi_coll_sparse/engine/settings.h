/* What the parameters and the rules say, fixed from MPI_Init on; and messages to the user. */
#ifndef SPARSE_SETTINGS_H
#define SPARSE_SETTINGS_H

#include "rules/rules.h"
#include "topology/network.h"
#include "topology/overlay.h"

#define SPARSE_SECOND UINT64_C(1000000000) /* times are in nanoseconds */

/* A set of component names, by hash, that ranks can intersect. */
struct sparse_components {
    uint64_t bits[8];
};

extern struct sparse_settings {
    struct sparse_rules *forced; /* by parameters */
    struct sparse_rules *rules;  /* the file's, else the built-in ones */
    struct sparse_rules *built_in;
    char **loaded;                       /* the names of this process's components */
    struct sparse_components everywhere; /* those that every process has */
    const char *error;                   /* what is wrong with them, or NULL */
    const char *report;                  /* NULL for none */
    bool agreed;                         /* the job has compared its settings */
    bool in_use; /* a communicator has taken them before that, as under MPI sessions */
    enum sparse_overlay overlay;
    int max_peers; /* 0 for the default */
    struct sparse_network network;
    size_t max_scratch, max_shm;
    uint64_t stall_warning, stall_abort; /* 0 for never */
    int max_dynamic_errors, jitter;
    int startup_timeout; /* in seconds; 0 for none */
    bool reproducible, progress_thread, trace;
} sparse_settings;

void sparse_components_add(struct sparse_components *set, const char *name);
bool sparse_components_have(const struct sparse_components *set, const char *name);

/* Whether the layout needs more than `max_peers`. If so, `why` says what would do. */
bool sparse_exceeds_max_peers(const struct sparse_layout *layout, const char *whose,
                              struct sparse_error *why);

/* One line on standard error, in one piece. */
__attribute__((format(printf, 1, 2))) void sparse_say(const char *format, ...);
/* The same, unless this text was said before. Returns whether it was new. */
bool sparse_is_new(const char *text);
/* Counts against max_dynamic_errors. */
void sparse_warn_about(const struct sparse_rule *rule, enum sparse_collective collective,
                       const char *why);
void sparse_forget_messages(void);

#endif
