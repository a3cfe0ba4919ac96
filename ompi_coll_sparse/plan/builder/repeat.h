/* Keeps plans short at any size. Once a pipeline is full, each turn through the banks has the same
 * steps as the one before, further on in the buffers. One SPARSE_REPEAT stands for all of those. */
#ifndef SPARSE_REPEAT_H
#define SPARSE_REPEAT_H

#include "plan/builder/builder.h"

/* Starts with `end` at the plan's step count, and the rest 0. */
struct sparse_loop {
    size_t start, length; /* the latest turn that is written out */
    size_t end;           /* behind it, and behind its SPARSE_REPEAT if it has one */
};

/* The steps from `loop->end` on are a new turn. Takes them back if they repeat the one before. */
void sparse_roll_up(struct sparse_builder *builder, struct sparse_loop *loop);

#endif
