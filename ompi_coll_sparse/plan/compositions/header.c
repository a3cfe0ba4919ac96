#include "plan/compositions/header.h"

#include "plan/compositions/pairwise.h"

/* Tuning constants: all headers together should cost much less than a latency. */
enum { ALL_HEADERS = 4 << 10, SMALLEST_HEADER = 16, LARGEST_HEADER = 256 };

unsigned sparse_code_of_size(size_t bytes)
{
    unsigned code = 0;
    while (sparse_size_of_code(code) < bytes)
        code++;
    return code;
}

struct sparse_headers sparse_new_headers(struct sparse_builder *builder, size_t count,
                                         size_t traffic, size_t inside)
{
    size_t each = sparse_max(sparse_min(ALL_HEADERS / traffic, LARGEST_HEADER), SMALLEST_HEADER);
    each = sparse_max(each - each % sizeof(struct sparse_header), sparse_header_bytes(inside));
    return (struct sparse_headers){sparse_keep(builder, count, each), each};
}

void sparse_write_header(struct sparse_builder *builder, struct sparse_headers headers,
                         size_t index, struct sparse_block block)
{
    struct sparse_header *header = sparse_header_at(headers, index);
    header->length = block.bytes;
    if (!sparse_payload_bytes(headers, index))
        sparse_emit_copy(builder, sparse_address(header->inside), block.at, block.bytes);
}

void sparse_read_header(struct sparse_builder *builder, struct sparse_headers headers, size_t index,
                        int source, struct sparse_block room)
{
    const struct sparse_header *header = sparse_header_at(headers, index);
    if (header->length > room.bytes) {
        builder->plan->long_sender = source;
        sparse_fail(builder, sparse_block_too_long);
    }
    if (!sparse_payload_bytes(headers, index))
        sparse_emit_copy(builder, room.at, sparse_address(header->inside), header->length);
}

void sparse_read_headers(struct sparse_builder *builder, struct sparse_headers headers)
{
    for (int position = 0; position < builder->problem->layout->ranks; position++)
        sparse_read_header(builder, headers, position, position,
                           sparse_incoming(builder->problem, position));
}
