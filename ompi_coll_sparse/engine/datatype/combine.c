/* Copies and reductions that need Open MPI's datatype engine or ops. */
#include "engine/run/steps.h"

/* Tuning constant: staging works on this much at a time, to stay in the cache. */
enum { CHUNK_BYTES = 16 << 10, STACK_BYTES = 4 << 10 };

int sparse_move_slowly(struct sparse_run *run, struct sparse_data target, struct sparse_data source,
                       size_t bytes)
{
    if (target.pointer)
        return sparse_view_copy(source.view, &run->cursors, false, source.offset, target.pointer,
                                bytes);
    if (source.pointer)
        return sparse_view_copy(target.view, &run->cursors, true, target.offset, source.pointer,
                                bytes);
    _Alignas(SPARSE_LINE) char chunk[CHUNK_BYTES];
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += sizeof chunk) {
        size_t part = sparse_min(bytes - done, sizeof chunk);
        status =
            sparse_view_copy(source.view, &run->cursors, false, source.offset + done, chunk, part);
        if (status == OMPI_SUCCESS)
            status = sparse_view_copy(target.view, &run->cursors, true, target.offset + done, chunk,
                                      part);
    }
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

struct staging {
    char *packed, *left, *right;
};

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
static int convert(struct sparse_run *run, const struct staging *room, char *array, bool filling,
                   struct sparse_data operand, size_t bytes)
{
    bool contiguous = sparse_is_contiguous(run->type);
    char *packed = contiguous        ? sparse_displace(array, run->type->super.true_lb)
                   : operand.pointer ? operand.pointer
                                     : room->packed;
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
static int combine_staged(struct sparse_run *run, const struct staging *room,
                          struct sparse_data target, struct sparse_data left,
                          struct sparse_data right, size_t bytes)
{
    char *from, *to, *second;
    int status = OMPI_SUCCESS;
    if (!as_array(run, left, &from))
        status = convert(run, room, from = room->left, true, left, bytes);
    bool in_target = as_array(run, target, &to) && to != from;
    if (!in_target)
        to = room->right;
    if (status == OMPI_SUCCESS && !(as_array(run, right, &second) && second == to))
        status = convert(run, room, to, true, right, bytes);
    if (status != OMPI_SUCCESS)
        return status;
    apply(run, from, to, bytes);
    return in_target ? OMPI_SUCCESS : convert(run, room, to, false, target, bytes);
}

int sparse_combine_slowly(struct sparse_run *run, struct sparse_data target,
                          struct sparse_data left, struct sparse_data right, size_t bytes)
{
    const opal_datatype_t *type = &run->type->super;
    size_t stride = sparse_max(type->size, labs(type->ub - type->lb));
    size_t count = bytes == type->size
                       ? 1
                       : sparse_min(bytes / type->size, sparse_divide_up(CHUNK_BYTES, stride));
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

    _Alignas(SPARSE_LINE) char small[STACK_BYTES];
    ptrdiff_t start;
    size_t span = sparse_array_room(run->type, count, &start);
    char *memory = 2 * span + chunk <= sizeof small ? small : sparse_pool_take(2 * span + chunk);
    if (!memory)
        return OMPI_ERR_OUT_OF_RESOURCE;
    struct staging room = {memory + 2 * span, sparse_displace(memory, start),
                           sparse_displace(memory + span, start)};
    for (size_t done = 0; done < bytes && status == OMPI_SUCCESS; done += chunk)
        status =
            combine_staged(run, &room, sparse_data_plus(target, done), sparse_data_plus(left, done),
                           sparse_data_plus(right, done), sparse_min(bytes - done, chunk));
    if (memory != small)
        sparse_pool_give(memory);
    return status;
}
