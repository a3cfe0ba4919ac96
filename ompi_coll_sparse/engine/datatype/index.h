/* Finds the entry of a datatype's description that holds a given packed byte.
 *
 * The description is Open MPI's optimised one. It is a list of entries, each of which is either
 * equal blocks at equal distances, or a loop over the entries up to its end mark. An irregular type
 * has up to an entry for each block, so a long list gets an index of checkpoints. */
#ifndef SPARSE_INDEX_H
#define SPARSE_INDEX_H

#include "compat/compat.h"

/* The indexes of the types that one call has met. Starts as all zeros; needs clearing before any of
 * those types is freed. */
struct sparse_indexes {
    opal_hash_table_t *by_body;
};

/* The entries of the whole type, or those inside a loop. */
struct sparse_body {
    const dt_elem_desc_t *first, *end;
};

static inline bool sparse_is_loop(const dt_elem_desc_t *entry)
{
    return entry->elem.common.type == OPAL_DATATYPE_LOOP;
}

static inline struct sparse_body sparse_type_body(const opal_datatype_t *type)
{
    return (struct sparse_body){type->opt_desc.desc, type->opt_desc.desc + type->opt_desc.used};
}

static inline struct sparse_body sparse_loop_body(const dt_elem_desc_t *loop)
{
    return (struct sparse_body){loop + 1, loop + loop->loop.items};
}

static inline const dt_elem_desc_t *sparse_next_entry(const dt_elem_desc_t *entry)
{
    return entry + 1 + (sparse_is_loop(entry) ? entry->loop.items : 0);
}

/* The packed bytes of one of the entry's blocks, or of one turn of its loop. */
static inline size_t sparse_turn_bytes(const dt_elem_desc_t *entry)
{
    return sparse_is_loop(entry)
               ? sparse_loop_body(entry).end->end_loop.size
               : entry->elem.blocklen * opal_datatype_local_sizes[entry->elem.common.type];
}

static inline size_t sparse_turns(const dt_elem_desc_t *entry)
{
    return sparse_is_loop(entry) ? entry->loop.loops : entry->elem.count;
}

/* Takes an offset into the body's packed bytes, and leaves the offset into the entry's. */
const dt_elem_desc_t *sparse_find_entry(struct sparse_indexes *indexes, struct sparse_body body,
                                        size_t *offset);

void sparse_indexes_clear(struct sparse_indexes *indexes);

#endif
