#include "plan/teams/blocks.h"

/* Tuning constants: up to these sizes, copying blocks together beats another message. */
enum { JOINED_IN_NODE = 8 << 10, JOINED_BETWEEN_NODES = 32 << 10 };

size_t sparse_row_bytes(struct sparse_row row)
{
    size_t bytes = 0;
    for (int i = 0; i < row.count; i++)
        bytes += sparse_row_at(row, i)->bytes;
    return bytes;
}

static void drop(struct sparse_row *row, int count)
{
    row->first = sparse_around(row->first, count, row->size);
    row->count -= count;
}

static bool follows(struct sparse_block run, struct sparse_block next)
{
    return !run.bytes || !next.bytes || sparse_same(sparse_plus(run.at, run.bytes), next.at);
}

struct sparse_block sparse_next_run(struct sparse_row *row)
{
    struct sparse_block run = {sparse_nowhere(), 0};
    for (; row->count > 0 && follows(run, row->blocks[row->first]); drop(row, 1)) {
        if (!run.bytes)
            run.at = row->blocks[row->first].at;
        run.bytes += row->blocks[row->first].bytes;
    }
    return run;
}

struct sparse_block *sparse_split(const struct sparse_team *team, struct sparse_ref vector,
                                  size_t bytes, int count)
{
    struct sparse_block *parts = sparse_temporary(team->builder, count, sizeof *parts);
    size_t unit = team->unit, elements = sparse_divide_up(bytes, unit), from = 0;
    for (int i = 0; i < count; i++) {
        size_t to = sparse_min(elements * (i + 1) / count * unit, bytes);
        parts[i] = (struct sparse_block){sparse_plus(vector, from), to - from};
        from = to;
    }
    return parts;
}

struct sparse_block *sparse_side_by_side(const struct sparse_team *team,
                                         const struct sparse_block *blocks, int count,
                                         struct sparse_ref at)
{
    struct sparse_block *laid = sparse_temporary(team->builder, count, sizeof *laid);
    for (int i = 0; i < count; i++) {
        laid[i] = (struct sparse_block){at, blocks[i].bytes};
        if (!sparse_is_nowhere(at))
            at = sparse_plus(at, blocks[i].bytes);
    }
    return laid;
}

void sparse_find_room(const struct sparse_team *team, struct sparse_row row)
{
    size_t bytes = 0;
    for (int i = 0; i < row.count; i++)
        if (sparse_is_nowhere(sparse_row_at(row, i)->at))
            bytes += sparse_row_at(row, i)->bytes;
    struct sparse_ref at = sparse_team_scratch(team, bytes);
    for (int i = 0; team->holds && i < row.count; i++) {
        struct sparse_block *block = sparse_row_at(row, i);
        if (sparse_is_nowhere(block->at)) {
            block->at = at;
            at = sparse_plus(at, block->bytes);
        }
    }
}

static bool is_one_run(struct sparse_row row)
{
    sparse_next_run(&row);
    return row.count == 0;
}

struct sparse_block sparse_room_for(const struct sparse_team *team, struct sparse_row row)
{
    size_t bytes = sparse_row_bytes(row);
    return is_one_run(row) ? sparse_next_run(&row)
                           : (struct sparse_block){sparse_team_scratch(team, bytes), bytes};
}

struct sparse_block sparse_packed(const struct sparse_team *team, struct sparse_row row)
{
    struct sparse_block packed = sparse_room_for(team, row), run;
    for (size_t done = 0; (run = sparse_next_run(&row)).bytes; done += run.bytes)
        sparse_copy(team, sparse_plus(packed.at, done), run.at, run.bytes);
    return packed;
}

void sparse_unpack(const struct sparse_team *team, struct sparse_row row, struct sparse_ref packed)
{
    for (struct sparse_block run; (run = sparse_next_run(&row)).bytes;) {
        sparse_copy(team, run.at, packed, run.bytes);
        packed = sparse_plus(packed, run.bytes);
    }
}

/* Takes the blocks of the next message off the row. Only their sizes decide, since the two ends
 * may have them in different places. */
static struct sparse_row next_message(const struct sparse_team *team, struct sparse_row *row)
{
    size_t small = team->level == SPARSE_INTRA_NODE ? JOINED_IN_NODE : JOINED_BETWEEN_NODES;
    struct sparse_row message = *row;
    message.count = 1;
    if (row->blocks[row->first].bytes <= small)
        while (message.count < row->count && sparse_row_at(*row, message.count)->bytes <= small)
            message.count++;
    drop(row, message.count);
    return message;
}

void sparse_send_row(const struct sparse_team *team, int member, struct sparse_row row)
{
    while (row.count > 0) {
        struct sparse_block message = sparse_packed(team, next_message(team, &row));
        if (message.bytes)
            sparse_send(team, member, message.at, message.bytes);
    }
}

/* Takes the next blocks off the row that can be delivered in one step. */
static size_t next_delivery(struct sparse_row *row, struct sparse_block *operands,
                            struct sparse_delivery *delivery)
{
    struct sparse_block run = {sparse_nowhere(), 0}, others = run;
    for (; row->count > 0; drop(row, 1)) {
        struct sparse_block next = row->blocks[row->first];
        if (!follows(run, next) || (operands && !follows(others, operands[row->first])))
            break;
        if (!run.bytes) {
            run.at = next.at;
            others.at = operands ? operands[row->first].at : others.at;
        }
        others.bytes = run.bytes += next.bytes;
    }
    *delivery = operands ? (struct sparse_delivery){SPARSE_FROM_LEFT, run.at, others.at}
                         : sparse_store(run.at);
    return run.bytes;
}

static void receive_message(const struct sparse_team *team, int member, struct sparse_row row,
                            struct sparse_block *operands)
{
    struct sparse_delivery delivery;
    size_t total = sparse_row_bytes(row), bytes = next_delivery(&row, operands, &delivery);
    if (bytes == total) {
        if (total)
            sparse_receive(team, member, delivery, total);
        return;
    }
    struct sparse_ref landing = sparse_team_scratch(team, total);
    sparse_receive(team, member, sparse_store(landing), total);
    for (; bytes; bytes = next_delivery(&row, operands, &delivery)) {
        sparse_then_deliver(team, delivery, landing, bytes);
        landing = sparse_plus(landing, bytes);
    }
}

void sparse_receive_row(const struct sparse_team *team, int member, struct sparse_row row,
                        struct sparse_block *operands)
{
    while (row.count > 0)
        receive_message(team, member, next_message(team, &row), operands);
}
