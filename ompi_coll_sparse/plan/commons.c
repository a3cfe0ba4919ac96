#include "plan/commons.h"

#include <stdlib.h>

char *sparse_plot_take(struct sparse_plot *plot, const struct sparse_commons *commons, size_t bytes)
{
    if (bytes > commons->block_bytes)
        return NULL;
    if (plot->used + bytes > commons->block_bytes) {
        plot->current++;
        plot->used = 0;
    }
    if (plot->current == plot->count) {
        char **blocks = reallocarray(plot->blocks, plot->count + 1, sizeof *blocks);
        if (!blocks)
            return NULL;
        plot->blocks = blocks;
        if (!(blocks[plot->count] = commons->take()))
            return NULL;
        plot->count++;
    }
    plot->used += bytes;
    return plot->blocks[plot->current] + plot->used - bytes;
}

void sparse_plot_rewind(struct sparse_plot *plot)
{
    plot->current = plot->used = 0;
}

void sparse_plot_clear(struct sparse_plot *plot, const struct sparse_commons *commons)
{
    while (plot->count)
        commons->give(plot->blocks[--plot->count]);
    free(plot->blocks);
    *plot = (struct sparse_plot){0};
}
