#include "units.h"

#include <stdalign.h>
#include <string.h>

/* Kind, C type, MPI type, and the bits of a whole number that it holds exactly. */
#define FOR_FIELD_KINDS(X)                                                                         \
    X(UCHAR, unsigned char, MPI_UNSIGNED_CHAR, 8)                                                  \
    X(SHORT, short, MPI_SHORT, 15)                                                                 \
    X(INT, int, MPI_INT, 31)                                                                       \
    X(UNSIGNED, unsigned, MPI_UNSIGNED, 32)                                                        \
    X(LONG, int64_t, MPI_INT64_T, 63)                                                              \
    X(FLOAT, float, MPI_FLOAT, 24)                                                                 \
    X(DOUBLE, double, MPI_DOUBLE, 53)                                                              \
    X(LONG_DOUBLE, long double, MPI_LONG_DOUBLE, 53)

static const struct {
    int bytes, bits;
    MPI_Datatype type;
} kinds[] = {
#define DESCRIBE(KIND, c_type, mpi_type, bits) [KIND] = {sizeof(c_type), bits, mpi_type},
    FOR_FIELD_KINDS(DESCRIBE)
#undef DESCRIBE
};

enum { LOG_MAX_RANKS = 6, TIED_VALUES = 4 };

const struct unit_info units[UNITS] = {
    [UNIT_INT] = {"int", 4, 1, {{INT, 0}}},
    [UNIT_CHAR] = {"char", 1, 1, {{UCHAR, 0}}},
    [UNIT_SHORT] = {"short", 2, 1, {{SHORT, 0}}},
    [UNIT_LONG] = {"long", 8, 1, {{LONG, 0}}},
    [UNIT_FLOAT] = {"float", 4, 1, {{FLOAT, 0}}},
    [UNIT_DOUBLE] = {"double", 8, 1, {{DOUBLE, 0}}},
    [UNIT_2INT] = {"2int", 8, 2, {{INT, 0}, {INT, 4}}},
    [UNIT_SHORT_INT] = {"short_int", 8, 2, {{SHORT, 0}, {INT, 4}}},
    [UNIT_DOUBLE_INT] = {"double_int", 8 + alignof(double), 2, {{DOUBLE, 0}, {INT, 8}}},
    [UNIT_LONG_DOUBLE_INT] = {"long_double_int",
                              sizeof(long double) + alignof(long double),
                              2,
                              {{LONG_DOUBLE, 0}, {INT, sizeof(long double)}}},
    [UNIT_MIXED] = {"mixed", 24, 4, {{UCHAR, 0}, {DOUBLE, 8}, {SHORT, 16}, {INT, 20}}},
    [UNIT_MATRIX] = {"matrix",
                     16,
                     4,
                     {{UNSIGNED, 0}, {UNSIGNED, 4}, {UNSIGNED, 8}, {UNSIGNED, 12}}},
};

const char *const op_names[OPS] = {"sum",  "prod",   "max",    "min",      "bxor",
                                   "band", "maxloc", "minloc", "user_sum", "user_product"};

MPI_Datatype field_type(enum field_kind kind)
{
    return kinds[kind].type;
}

MPI_Datatype predefined_type(enum unit unit)
{
    static const MPI_Datatype pairs[] = {MPI_2INT, MPI_SHORT_INT, MPI_DOUBLE_INT,
                                         MPI_LONG_DOUBLE_INT};
    if (units[unit].fields == 1)
        return field_type(units[unit].field[0].kind);
    return units[unit].fields == 2 ? pairs[unit - UNIT_2INT] : MPI_DATATYPE_NULL;
}

MPI_Op predefined_op(enum op op)
{
    static const MPI_Op ops[] = {MPI_SUM,  MPI_PROD, MPI_MAX,    MPI_MIN,
                                 MPI_BXOR, MPI_BAND, MPI_MAXLOC, MPI_MINLOC};
    return op < OP_USER_SUM ? ops[op] : MPI_OP_NULL;
}

int unit_bytes(enum unit unit)
{
    int bytes = 0;
    for (int i = 0; i < units[unit].fields; i++)
        bytes += kinds[units[unit].field[i].kind].bytes;
    return bytes;
}

bool op_applies(enum op op, enum unit unit)
{
    switch (op) {
    case OP_BXOR:
    case OP_BAND:
        return unit <= UNIT_LONG;
    case OP_MAXLOC:
    case OP_MINLOC:
        return units[unit].fields == 2;
    case OP_USER_SUM:
        return true;
    case OP_USER_PRODUCT:
        return unit == UNIT_MATRIX;
    default:
        return units[unit].fields == 1;
    }
}

struct value value_draw(enum unit unit, enum op op, uint64_t seed)
{
    struct value value = {{0}};
    int headroom = op == OP_SUM || op == OP_USER_SUM ? LOG_MAX_RANKS : 0;
    for (int i = 0; i < units[unit].fields; i++) {
        int bits = kinds[units[unit].field[i].kind].bits - headroom;
        value.field[i] = (int64_t)(seed >> (64 - bits));
        seed = mix(seed, 0);
    }
    if (op == OP_PROD)
        value.field[0] = value.field[0] & 1 ? 1 : -1;
    if (op == OP_MAXLOC || op == OP_MINLOC)
        value.field[0] %= TIED_VALUES;
    if (op == OP_USER_PRODUCT) { /* an odd determinant, so that long products stay telling */
        value.field[0] |= 1;
        value.field[1] &= ~1;
        value.field[3] |= 1;
    }
    return value;
}

static void multiply_matrices(const int64_t *left, int64_t *right)
{
    for (int column = 0; column < 2; column++) {
        uint32_t top = (uint32_t)right[column];
        uint32_t bottom = (uint32_t)right[column + 2];
        right[column] = (uint32_t)left[0] * top + (uint32_t)left[1] * bottom;
        right[column + 2] = (uint32_t)left[2] * top + (uint32_t)left[3] * bottom;
    }
}

void value_combine(enum op op, const struct value *left, struct value *right)
{
    int64_t a = left->field[0];
    int64_t b = right->field[0];
    switch (op) {
    case OP_PROD:
        right->field[0] = a * b;
        break;
    case OP_BXOR:
        right->field[0] = a ^ b;
        break;
    case OP_BAND:
        right->field[0] = a & b;
        break;
    case OP_MAX:
    case OP_MAXLOC:
    case OP_MIN:
    case OP_MINLOC:
        if (a == b ? left->field[1] < right->field[1]
                   : (a > b) == (op == OP_MAX || op == OP_MAXLOC))
            *right = *left;
        break;
    case OP_USER_PRODUCT:
        multiply_matrices(left->field, right->field);
        break;
    default:
        for (int i = 0; i < MAX_FIELDS; i++)
            right->field[i] = (int64_t)((uint64_t)left->field[i] + (uint64_t)right->field[i]);
    }
}

/* Runs ACTION with `number`, of the field's own C type, and `at`, the field's address. */
#define FOR_EACH_FIELD(unit, place, ACTION)                                                        \
    for (int i = 0; i < units[unit].fields; i++) {                                                 \
        __typeof__(place) at = (place) + units[unit].field[i].offset;                              \
        switch (units[unit].field[i].kind) {                                                       \
            FOR_FIELD_KINDS(ACTION)                                                                \
        }                                                                                          \
    }
#define WITH_NUMBER(KIND, c_type, ...)                                                             \
    case KIND: {                                                                                   \
        c_type number;                                                                             \
        __VA_ARGS__;                                                                               \
    } break;

struct value value_load(enum unit unit, const char *place)
{
    struct value value = {{0}};
#define LOAD(KIND, c_type, ...)                                                                    \
    WITH_NUMBER(KIND, c_type, memcpy(&number, at, sizeof number); value.field[i] = (int64_t)number)
    FOR_EACH_FIELD(unit, place, LOAD)
    return value;
}

void value_store(enum unit unit, char *place, const struct value *value)
{
#define STORE(KIND, c_type, ...)                                                                   \
    WITH_NUMBER(KIND, c_type, number = (c_type)value->field[i]; memcpy(at, &number, sizeof number))
    FOR_EACH_FIELD(unit, place, STORE)
}

bool value_is_at(enum unit unit, const char *place, const struct value *value)
{
    bool same = true;
#define COMPARE(KIND, c_type, ...)                                                                 \
    WITH_NUMBER(KIND, c_type, memcpy(&number, at, sizeof number);                                  \
                same &= number == (c_type)value->field[i])
    FOR_EACH_FIELD(unit, place, COMPARE)
    return same;
}

void value_erase(enum unit unit, char *place, int byte)
{
#define ERASE(KIND, c_type, ...) WITH_NUMBER(KIND, c_type, memset(at, byte, sizeof number))
    FOR_EACH_FIELD(unit, place, ERASE)
}
