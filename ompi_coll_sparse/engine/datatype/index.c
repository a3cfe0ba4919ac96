#include "engine/datatype/index.h"

#include <stdlib.h>

/* Tuning constants: the entries from one checkpoint to the next, and those of a body that is short
 * enough to search from its start. */
enum { SPACING = 64, SHORT_BODY = 4 * SPACING };

struct checkpoint {
    const dt_elem_desc_t *entry;
    size_t offset;
};

/* The checkpoints of one body, as far as it has been searched. */
struct index {
    size_t count;
    struct checkpoint checkpoints[];
};

/* NULL when out of memory, which costs only time. */
static struct index *index_of(struct sparse_indexes *indexes, struct sparse_body body)
{
    if (!indexes->by_body) {
        indexes->by_body = OBJ_NEW(opal_hash_table_t);
        if (indexes->by_body && opal_hash_table_init(indexes->by_body, 8) != OPAL_SUCCESS)
            OBJ_RELEASE(indexes->by_body);
        if (!indexes->by_body)
            return NULL;
    }
    void *known;
    uint64_t key = (uintptr_t)body.first;
    if (opal_hash_table_get_value_uint64(indexes->by_body, key, &known) == OPAL_SUCCESS)
        return known;
    size_t most = (size_t)(body.end - body.first) / SPACING + 1;
    struct index *index = malloc(sizeof *index + most * sizeof *index->checkpoints);
    if (!index || opal_hash_table_set_value_uint64(indexes->by_body, key, index) != OPAL_SUCCESS) {
        free(index);
        return NULL;
    }
    index->count = 1;
    index->checkpoints[0] = (struct checkpoint){body.first, 0};
    return index;
}

/* The last one at or before the offset. */
static size_t nearest_checkpoint(const struct index *index, size_t offset)
{
    size_t low = 0;
    for (size_t count = index->count; count > 1; count -= count / 2)
        low += index->checkpoints[low + count / 2].offset <= offset ? count / 2 : 0;
    return low;
}

const dt_elem_desc_t *sparse_find_entry(struct sparse_indexes *indexes, struct sparse_body body,
                                        size_t *offset)
{
    struct index *index = body.end - body.first > SHORT_BODY ? index_of(indexes, body) : NULL;
    struct checkpoint at = index ? index->checkpoints[nearest_checkpoint(index, *offset)]
                                 : (struct checkpoint){body.first, 0};
    for (size_t passed = 1;; passed++) {
        size_t bytes = sparse_turns(at.entry) * sparse_turn_bytes(at.entry);
        if (*offset < at.offset + bytes)
            break;
        at = (struct checkpoint){sparse_next_entry(at.entry), at.offset + bytes};
        /* Only a search from the last checkpoint gets this far. */
        if (passed % SPACING == 0 && index)
            index->checkpoints[index->count++] = at;
    }
    *offset -= at.offset;
    return at.entry;
}

void sparse_indexes_clear(struct sparse_indexes *indexes)
{
    if (!indexes->by_body)
        return;
    uint64_t key;
    void *index, *node;
    int status = opal_hash_table_get_first_key_uint64(indexes->by_body, &key, &index, &node);
    while (status == OPAL_SUCCESS) {
        free(index);
        status = opal_hash_table_get_next_key_uint64(indexes->by_body, &key, &index, node, &node);
    }
    OBJ_RELEASE(indexes->by_body);
    indexes->by_body = NULL;
}
