/* The kinds of value that parameters have, and how their text is read. */
#ifndef SPARSE_VALUES_H
#define SPARSE_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sparse_kind {
    bool (*read)(const char *text, void *setting); /* false if the text is wrong */
    size_t bytes;                                  /* of the setting, that count */
    const char *wanted;                            /* completes "... is not" */
};

extern const struct sparse_kind sparse_boolean;                   /* bool */
extern const struct sparse_kind sparse_integer, sparse_count;     /* int */
extern const struct sparse_kind sparse_size, sparse_size_from_1k; /* size_t */
extern const struct sparse_kind sparse_seconds;                   /* uint64_t, in nanoseconds */
extern const struct sparse_kind sparse_overlay_kind;              /* enum sparse_overlay */
extern const struct sparse_kind sparse_count_or_auto;             /* int; 0 for auto */
extern const struct sparse_kind sparse_network_kind; /* struct sparse_network; 0 where left out */
extern const struct sparse_kind sparse_text; /* const char *, into the text; NULL if it is empty */

/* Equal for equal settings, however they were spelled. */
uint64_t sparse_value_digest(const struct sparse_kind *kind, const void *setting);

#endif
