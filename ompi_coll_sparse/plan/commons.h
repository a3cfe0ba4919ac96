/* Scratch that the other ranks of the node can read where it lies, which saves them a copy. */
#ifndef SPARSE_COMMONS_H
#define SPARSE_COMMONS_H

#include <stddef.h>

/* Where blocks of such memory come from. All zeros if there are none. */
struct sparse_commons {
    size_t block_bytes;
    void *(*take)(void); /* NULL if it has none to spare */
    void (*give)(void *block);
    /* By member: where this rank sees the start of its memory. NULL in one address space. */
    char *const *origins;
};

/* The blocks that one plan holds. Starts as all zeros. */
struct sparse_plot {
    char **blocks;
    size_t count, current, used; /* `used` is of the current block */
};

/* Unaligned, and next to what was taken before where the block allows it. May be NULL. */
char *sparse_plot_take(struct sparse_plot *plot, const struct sparse_commons *commons,
                       size_t bytes);
/* For when nobody reads what was taken any more. */
void sparse_plot_rewind(struct sparse_plot *plot);
void sparse_plot_clear(struct sparse_plot *plot, const struct sparse_commons *commons);

#endif
