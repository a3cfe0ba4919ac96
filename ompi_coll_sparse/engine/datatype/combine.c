/* Copies and reductions that need Open MPI's datatype engine or ops. */
#include "engine/run/steps.h"

/* Tuning constant: staging works on this much at a time, to stay in the cache. */
enum { CHUNK_BYTES = 16 << 10, STACK_BYTES = 2 << 10 };

static int copy_view(struct sparse_run *run, struct sparse_data data, bool writing, char *packed,
                     size_t bytes)
{
    return sparse_view_copy(data.view, &run->indexes, writing, data.offset, packed, bytes);
}

static int copy_between_views(struct sparse_run *run, struct sparse_data target,
                              struct sparse_data source, size_t bytes)
{
    _Alignas(SPARSE_LINE) char chunk[CHUNK_BYTES];
    int status = OMPI_SUCCESS;
    for (size_t done = 0, part; done < bytes && status == OMPI_SUCCESS; done += part) {
        part = sparse_view_mirror(&run->indexes, target.view, target.offset + done, source.view,
                                  source.offset + done, bytes - done);
        if (part)
            continue;
        part = sparse_min(bytes - done, sizeof chunk);
        status = copy_view(run, sparse_data_plus(source, done), false, chunk, part);
        if (status == OMPI_SUCCESS)
            status = copy_view(run, sparse_data_plus(target, done), true, chunk, part);
    }
    return status;
}

int sparse_move_slowly(struct sparse_run *run, struct sparse_data target, struct sparse_data source,
                       size_t bytes)
{
    int status = target.pointer   ? copy_view(run, source, false, target.pointer, bytes)
                 : source.pointer ? copy_view(run, target, true, source.pointer, bytes)
                                  : copy_between_views(run, target, source, bytes);
    run->borrowed = run->borrowed || run->indexes.by_body;
    return status;
}

/* right = left op right, on arrays of the type. */
static void apply(const struct sparse_run *run, char *left, char *right, size_t bytes)
{
    if (run->kernel)
        run->kernel(right, left, right, bytes);
    else
        ompi_op_reduce(run->op, left, right, bytes / run->type->super.size, run->type);
}

/* Room for operands that are no arrays of the type. */
struct staging {
    size_t span;     /* of an array */
    ptrdiff_t start; /* from its room to its address */
    _Alignas(SPARSE_LINE) char small[SPARSE_STAGED_KINDS][STACK_BYTES];
};

/* An array of a type with wide gaps is too large for the pool to keep, and fresh memory costs a
 * page fault for each block. So it stays until the run ends. NULL when out of memory. */
static char *room_for(struct sparse_run *run, struct staging *room, enum sparse_staged stage,
                      size_t bytes)
{
    struct sparse_kept *kept = &run->staged[stage];
    if (bytes <= STACK_BYTES)
        return room->small[stage];
    if (bytes > kept->bytes) {
        sparse_pool_give(kept->memory);
        kept->memory = sparse_pool_take(bytes);
        kept->bytes = kept->memory ? bytes : 0;
        run->borrowed = true;
    }
    return kept->memory;
}

static bool new_array(struct sparse_run *run, struct staging *room, enum sparse_staged stage,
                      char **array)
{
    char *memory = room_for(run, room, stage, room->span);
    *array = sparse_displace(memory, room->start);
    return memory;
}

/* The operand as an array of the type, if it is one as it stands; else false. */
static bool as_array(const struct sparse_run *run, struct sparse_data operand, char **array)
{
    const opal_datatype_t *type = &run->type->super;
    if (operand.pointer) {
        *array = sparse_displace(operand.pointer, -type->true_lb);
        return sparse_is_contiguous(run->type);
    }
    uintptr_t start = (uintptr_t)operand.view->side->buffer;
    *array = (char *)(start + operand.offset / type->size * sparse_extent(run->type));
    return operand.view->blocks->in_a_row &&
           !sparse_on_device(sparse_displace(*array, type->true_lb));
}

/* Copies between an operand and an array of the type. */
static int convert(struct sparse_run *run, struct staging *room, char *array, bool filling,
                   struct sparse_data operand, size_t bytes)
{
    bool contiguous = sparse_is_contiguous(run->type);
    char *packed = contiguous ? sparse_displace(array, run->type->super.true_lb) : operand.pointer;
    if (!packed && !(packed = room_for(run, room, SPARSE_STAGED_PACKED, bytes)))
        return OMPI_ERR_OUT_OF_RESOURCE;
    int status = OMPI_SUCCESS;
    if (filling && packed != operand.pointer)
        status = sparse_move(run, sparse_plain(packed), operand, bytes);
    if (!contiguous && status == OMPI_SUCCESS)
        status = sparse_array_copy(array, run->type, filling, packed, bytes);
    if (!filling && packed != operand.pointer && status == OMPI_SUCCESS)
        status = sparse_move(run, operand, sparse_plain(packed), bytes);
    return status;
}

/* Works in the user's own arrays wherever the operands are there. */
static int combine_staged(struct sparse_run *run, struct staging *room, struct sparse_data target,
                          struct sparse_data left, struct sparse_data right, size_t bytes)
{
    char *from, *to, *second;
    int status = OMPI_SUCCESS;
    if (!as_array(run, left, &from))
        status = new_array(run, room, SPARSE_STAGED_LEFT, &from)
                     ? convert(run, room, from, true, left, bytes)
                     : OMPI_ERR_OUT_OF_RESOURCE;
    bool in_target = as_array(run, target, &to) && to != from;
    if (!in_target && !new_array(run, room, SPARSE_STAGED_RIGHT, &to))
        return OMPI_ERR_OUT_OF_RESOURCE;
    bool mirrored = as_array(run, right, &second) &&
                    (second == to ||
                     sparse_spot_mirror(NULL, (struct sparse_spot){to, run->type, 0, bytes},
                                        (struct sparse_spot){second, run->type, 0, bytes}, bytes));
    if (status == OMPI_SUCCESS && !mirrored)
        status = convert(run, room, to, true, right, bytes);
    if (status != OMPI_SUCCESS)
        return status;
    apply(run, from, to, bytes);
    return in_target ? OMPI_SUCCESS : convert(run, room, to, false, target, bytes);
}

void sparse_forget_datatypes(struct sparse_run *run)
{
    sparse_indexes_clear(&run->indexes);
    for (struct sparse_kept *kept = run->staged; kept < run->staged + SPARSE_STAGED_KINDS; kept++) {
        sparse_pool_give(kept->memory);
        *kept = (struct sparse_kept){0};
    }
}

int sparse_combine_slowly(struct sparse_run *run, struct sparse_data target,
                          struct sparse_data left, struct sparse_data right, size_t bytes)
{
    const opal_datatype_t *type = &run->type->super;
    size_t stride = sparse_max(type->size, labs(type->ub - type->lb));
    size_t count = bytes == type->size ? 1 : bytes / type->size;
    if (count > 1 && !run->uncut)
        count = sparse_min(count, sparse_divide_up(CHUNK_BYTES, stride));
    size_t chunk = count * type->size;
    int status = OMPI_SUCCESS;

    if (sparse_is_contiguous(run->type) && target.pointer && left.pointer &&
        target.pointer != left.pointer) {
        for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += chunk) {
            size_t part = sparse_min(bytes - done, chunk);
            if (target.pointer != right.pointer)
                status = sparse_move(run, sparse_data_plus(target, done),
                                     sparse_data_plus(right, done), part);
            apply(run, sparse_displace(left.pointer + done, -type->true_lb),
                  sparse_displace(target.pointer + done, -type->true_lb), part);
        }
        return status;
    }

    struct staging room;
    room.span = sparse_array_room(run->type, count, &room.start);
    for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += chunk)
        status =
            combine_staged(run, &room, sparse_data_plus(target, done), sparse_data_plus(left, done),
                           sparse_data_plus(right, done), sparse_min(bytes - done, chunk));
    return status;
}
