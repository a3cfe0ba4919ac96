#include "irregular.h"

#include <stdlib.h>

const char *const irregular_names[IRREGULAR_KINDS] = {"indexed", "hindexed", "struct", "column"};

static struct irregular made;

static void sum(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (size_t element = 0; element < (size_t)*count; element++)
        for (int block = 0; block < made.blocks; block++) {
            size_t start = element * made.extent + made.starts[block];
            for (size_t word = start; word < start + made.lengths[block]; word++)
                ((uint32_t *)right)[word] += ((const uint32_t *)left)[word];
        }
}

static MPI_Datatype in_bytes(enum irregular_kind kind)
{
    const MPI_Datatype words[] = {MPI_UINT32_T, MPI_INT32_T, MPI_FLOAT};
    MPI_Datatype type, *types = allocate(made.blocks, sizeof(MPI_Datatype));
    MPI_Aint *starts = allocate(made.blocks, sizeof *starts);
    for (int i = 0; i < made.blocks; i++) {
        starts[i] = 4L * made.starts[i];
        types[i] = words[mix(1, i) % LENGTH(words)];
    }
    if (kind == IRREGULAR_STRUCT)
        MPI_Type_create_struct(made.blocks, made.lengths, starts, types, &type);
    else
        MPI_Type_create_hindexed(made.blocks, made.lengths, starts, MPI_UINT32_T, &type);
    free(types);
    free(starts);
    return type;
}

const struct irregular *irregular_new(enum irregular_kind kind, int blocks)
{
    made = (struct irregular){.blocks = blocks,
                              .starts = allocate(blocks, sizeof(int)),
                              .lengths = allocate(blocks, sizeof(int))};
    bool column = kind == IRREGULAR_COLUMN;
    uint64_t dice = kind;
    for (int i = 0; i < blocks; i++) {
        made.starts[i] = column ? i * blocks : (int)made.extent + 1 + roll(&dice, 2);
        made.lengths[i] = column ? 1 : 1 + roll(&dice, 4);
        made.extent = column ? 1 : made.starts[i] + made.lengths[i];
    }
    MPI_Datatype unbounded;
    if (column)
        MPI_Type_vector(blocks, 1, blocks, MPI_UINT32_T, &unbounded);
    else if (kind == IRREGULAR_INDEXED)
        MPI_Type_indexed(blocks, made.lengths, made.starts, MPI_UINT32_T, &unbounded);
    else
        unbounded = in_bytes(kind);
    MPI_Type_create_resized(unbounded, 0, 4 * (MPI_Aint)made.extent, &made.type);
    MPI_Type_free(&unbounded);
    MPI_Type_commit(&made.type);
    MPI_Op_create(sum, true, &made.sum);
    return &made;
}

void irregular_free(void)
{
    MPI_Type_free(&made.type);
    MPI_Op_free(&made.sum);
    free(made.starts);
    free(made.lengths);
}
