/* Random ranges of random nested datatypes, against packing and unpacking them whole. */
#include "engine/datatype/pack.h"

#include <stdlib.h>

enum { TYPES = 2000, LONGEST_LIST = 600, MOST_ELEMENTS = 4 };

static unsigned seed = 1;

static int draw(int limit)
{
    return rand_r(&seed) % limit;
}

/* Blocks never overlap, and the lower bound is 0. */
static MPI_Datatype wrap(MPI_Datatype inner, bool long_list)
{
    /* 5.0 copies the padding of a long double or leaves it, depending on its alignment. */
    const MPI_Datatype basic[] = {MPI_CHAR,
                                  MPI_SHORT,
                                  MPI_INT,
                                  MPI_DOUBLE,
                                  OMPI_MAJOR_VERSION < 5 ? MPI_LONG_DOUBLE : MPI_FLOAT,
                                  OMPI_MAJOR_VERSION < 5 ? MPI_C_LONG_DOUBLE_COMPLEX : MPI_INT64_T};
    MPI_Datatype type, types[LONGEST_LIST];
    MPI_Aint offsets[LONGEST_LIST], end = 0;
    int lengths[LONGEST_LIST], count = long_list ? LONGEST_LIST : 1 + draw(5), length = 1 + draw(3);
    switch (long_list ? 4 : draw(6)) {
    case 0:
        MPI_Type_vector(count, length, length + draw(3), inner, &type);
        break;
    case 1:
        MPI_Type_create_resized(inner, 0, sparse_extent(inner) + 8L * draw(3), &type);
        break;
    case 2:
        for (int i = 0; i < count; i++) { /* backwards */
            lengths[count - 1 - i] = draw(3) + (i == 0);
            offsets[count - 1 - i] = end;
            end += (lengths[count - 1 - i] + draw(2)) * sparse_extent(inner);
        }
        MPI_Type_create_hindexed(count, lengths, offsets, inner, &type);
        break;
    case 3:
        MPI_Type_create_subarray(2, (int[]){count + 1, length + 2}, (int[]){count, length},
                                 (int[]){draw(2), draw(3)}, MPI_ORDER_C, inner, &type);
        break;
    default:
        for (int i = 0; i < count; i++) {
            types[i] = i == 0 || draw(2) ? inner : basic[draw(6)];
            lengths[i] = 1 + draw(3);
            offsets[i] = end;
            end += lengths[i] * sparse_extent(types[i]) + 4L * draw(3);
        }
        MPI_Datatype unbounded;
        MPI_Type_create_struct(count, lengths, offsets, types, &unbounded);
        MPI_Type_create_resized(unbounded, 0, end, &type);
        MPI_Type_free(&unbounded);
    }
    if (!ompi_datatype_is_predefined(inner))
        MPI_Type_free(&inner);
    return type;
}

/* Now and then gives the type a negative stride, a negative extent, or elements that interleave. */
static MPI_Datatype turn_around(MPI_Datatype inner)
{
    MPI_Datatype type, column;
    switch (draw(8)) {
    case 0:
        MPI_Type_vector(3, 1, -2, inner, &type);
        break;
    case 1:
        MPI_Type_create_resized(inner, 0, -sparse_extent(inner), &type);
        break;
    case 2:
        MPI_Type_vector(3, 1, MOST_ELEMENTS, inner, &column);
        MPI_Type_create_resized(column, 0, sparse_extent(inner), &type);
        MPI_Type_free(&column);
        break;
    default:
        return inner;
    }
    MPI_Type_free(&inner);
    return type;
}

/* Goes through the array in pieces, from a random point round to it again. */
static bool copy_in_pieces(struct sparse_indexes *indexes, struct sparse_spot spot, bool writing,
                           char *packed)
{
    size_t most = 1 + spot.bytes / (1 + draw(40));
    spot.offset = draw((int)spot.bytes);
    for (size_t left = spot.bytes, piece; left;
         left -= piece, spot.offset = (spot.offset + piece) % spot.bytes) {
        piece = 1 + draw((int)most);
        piece = piece < left ? piece : left;
        piece = piece < spot.bytes - spot.offset ? piece : spot.bytes - spot.offset;
        if (sparse_spot_copy(indexes, spot, writing, packed + spot.offset, piece) != OMPI_SUCCESS)
            return false;
    }
    return true;
}

/* Goes backwards. */
static bool mirror_in_pieces(struct sparse_indexes *indexes, char *target, char *source,
                             MPI_Datatype type, size_t bytes)
{
    for (size_t end = bytes, start; end; end = start) {
        start = draw((int)end);
        if (!sparse_spot_mirror(indexes, (struct sparse_spot){target, type, start, bytes},
                                (struct sparse_spot){source, type, start, bytes}, end - start))
            return false;
    }
    return true;
}

static bool round_trip(MPI_Datatype type, int count)
{
    struct sparse_indexes indexes = {0};
    ptrdiff_t start;
    size_t span = sparse_array_room(type, count, &start), bytes = count * type->super.size;
    char *memory = calloc(3 * span + 2 * bytes, 1);
    char *source = memory, *ours = source + span, *theirs = ours + span, *whole = theirs + span,
         *pieces = whole + bytes;
    for (size_t i = 0; i < span; i++)
        source[i] = (char)(1 + draw(255));
    int packed = 0, unpacked = 0;
    MPI_Pack(source + start, count, type, whole, (int)bytes, &packed, MPI_COMM_SELF);
    MPI_Unpack(whole, (int)bytes, &unpacked, theirs + start, count, type, MPI_COMM_SELF);
    bool right =
        copy_in_pieces(&indexes, (struct sparse_spot){source + start, type, 0, bytes}, false,
                       pieces) &&
        copy_in_pieces(&indexes, (struct sparse_spot){ours + start, type, 0, bytes}, true, whole) &&
        memcmp(whole, pieces, bytes) == 0 && memcmp(ours, theirs, span) == 0;
    memset(ours, 0, span);
    right = right && mirror_in_pieces(&indexes, ours + start, source + start, type, bytes) &&
            memcmp(ours, theirs, span) == 0;
    sparse_indexes_clear(&indexes);
    free(memory);
    return right;
}

int main(int argc, char **argv)
{
    int wrong = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < TYPES; i++) {
        MPI_Datatype type = draw(2) ? MPI_DOUBLE : MPI_SHORT;
        for (int depth = 1 + draw(4); depth > 0; depth--)
            type = wrap(type, depth <= 2 && type->super.size < 100 && draw(8) == 0);
        type = turn_around(type);
        MPI_Type_commit(&type);
        if (!round_trip(type, 1 + draw(MOST_ELEMENTS)) && wrong++ < 5)
            printf("type %d of %zu bytes is wrong\n", i, type->super.size);
        MPI_Type_free(&type);
    }
    MPI_Finalize();
    printf("%d of %d types were wrong\n", wrong, TYPES);
    return wrong > 0;
}
