/* In gatherv, scatterv, alltoallv, alltoallw and the neighbour collectives, only the two ends of a
 * block know its length. So a header of a fixed size goes first, by the same way, and tells the
 * ranks in between. A short block travels inside its header. */
#ifndef SPARSE_HEADER_H
#define SPARSE_HEADER_H

#include "plan/builder/lengths.h"
#include "plan/teams/blocks.h"

struct sparse_header {
    uint64_t length : 48;
    /* In an alltoallv, size codes of its source's blocks. In a neighbour collective, the code of
     * its pieces, and whether its source has blocks that no header holds. */
    uint64_t largest : 8, mean : 8;
    char inside[];
};

struct sparse_headers {
    char *memory; /* lasts as long as the builder */
    size_t each;
};

/* Tuning constant: a block that ranks know nothing about is taken to be this long. */
enum { SPARSE_USUAL_BLOCK = 4 << 10 };

/* A size code has an exponent, and two bits of mantissa. */
static inline size_t sparse_size_of_code(unsigned code)
{
    return code ? (size_t)(4 + code % 4) << code / 4 : 0;
}

/* Rounds up. */
unsigned sparse_code_of_size(size_t bytes);

/* The least size of a header that holds a block of `inside` bytes. */
static inline size_t sparse_header_bytes(size_t inside)
{
    size_t word = sizeof(struct sparse_header);
    return word + sparse_divide_up(inside, word) * word;
}

/* `count` headers of length 0, of a size that suits `traffic` of them passing a port. They hold
 * blocks of `inside` bytes at least. */
struct sparse_headers sparse_new_headers(struct sparse_builder *builder, size_t count,
                                         size_t traffic, size_t inside);

/* The second part of the plan depends on the lengths in the first `count`. */
static inline void sparse_watch_headers(struct sparse_builder *builder,
                                        struct sparse_headers headers, size_t count)
{
    sparse_watch_lengths(builder, headers.memory, count, headers.each);
}

static inline struct sparse_header *sparse_header_at(struct sparse_headers headers, size_t index)
{
    return (struct sparse_header *)(headers.memory + index * headers.each);
}

/* The bytes that follow the header. */
static inline size_t sparse_payload_bytes(struct sparse_headers headers, size_t index)
{
    size_t length = sparse_header_at(headers, index)->length;
    return length > headers.each - sizeof(struct sparse_header) ? length : 0;
}

void sparse_write_header(struct sparse_builder *builder, struct sparse_headers headers,
                         size_t index, struct sparse_block block);
/* Delivers a block that is inside. Fails if the block is longer than `room`. */
void sparse_read_header(struct sparse_builder *builder, struct sparse_headers headers, size_t index,
                        int source, struct sparse_block room);
/* The same for a header from every position. */
void sparse_read_headers(struct sparse_builder *builder, struct sparse_headers headers);

#endif
