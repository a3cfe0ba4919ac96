#include "plan/builder/lengths.h"

#include <string.h>

struct sparse_lengths {
    struct sparse_lengths *next;
    const char *first;
    size_t count, stride;
    uint64_t seen[];
};

void sparse_watch_lengths(struct sparse_builder *builder, const void *first, size_t count,
                          size_t stride)
{
    struct sparse_lengths *lengths =
        sparse_keep(builder, 1, sizeof *lengths + count * sizeof *lengths->seen);
    *lengths = (struct sparse_lengths){builder->lengths, first, count, stride};
    builder->lengths = lengths;
}

bool sparse_lengths_changed(struct sparse_builder *builder)
{
    bool changed = false;
    for (struct sparse_lengths *lengths = builder->lengths; lengths; lengths = lengths->next) {
        for (size_t i = 0; i < lengths->count; i++) {
            uint64_t before = lengths->seen[i];
            memcpy(&lengths->seen[i], lengths->first + i * lengths->stride, sizeof before);
            changed |= lengths->seen[i] != before;
        }
    }
    return changed;
}
