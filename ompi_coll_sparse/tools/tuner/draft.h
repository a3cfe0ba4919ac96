/* Files that appear whole or not at all. Any failure ends the program, with its cause. */
#ifndef SPARSE_DRAFT_H
#define SPARSE_DRAFT_H

#include <stdio.h>

struct sparse_draft {
    FILE *out;
    char *path, *temporary;
};

struct sparse_draft sparse_draft_open(const char *path);
/* Each of these closes the draft. */
void sparse_draft_publish(struct sparse_draft draft);
void sparse_draft_discard(struct sparse_draft draft);

#endif
