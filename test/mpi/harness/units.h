/* Units, the type signatures of which test data is made, and the operations on their values. */
#ifndef HARNESS_UNITS_H
#define HARNESS_UNITS_H

#include "check.h"

enum unit {
    UNIT_INT,
    UNIT_CHAR,
    UNIT_SHORT,
    UNIT_LONG,
    UNIT_FLOAT,
    UNIT_DOUBLE,
    UNIT_2INT,
    UNIT_SHORT_INT,
    UNIT_DOUBLE_INT,
    UNIT_LONG_DOUBLE_INT,
    UNIT_MIXED,  /* a struct of 15 bytes, with gaps */
    UNIT_MATRIX, /* 2 by 2 */
    UNITS
};

enum op {
    OP_SUM,
    OP_PROD,
    OP_MAX,
    OP_MIN,
    OP_BXOR,
    OP_BAND,
    OP_MAXLOC,
    OP_MINLOC,
    OP_USER_SUM,
    OP_USER_PRODUCT, /* of matrices: does not commute */
    OPS,
    OP_NONE = OPS
};

enum field_kind { UCHAR, SHORT, INT, UNSIGNED, LONG, FLOAT, DOUBLE, LONG_DOUBLE };
enum { MAX_FIELDS = 4 };

struct unit_info {
    const char *name;
    int extent, fields;
    struct field {
        enum field_kind kind;
        int offset;
    } field[MAX_FIELDS];
};
extern const struct unit_info units[UNITS];
extern const char *const op_names[OPS];

/* Every field holds a whole number, so that any order of reduction is exact. */
struct value {
    int64_t field[MAX_FIELDS];
};

/* MPI_DATATYPE_NULL and MPI_OP_NULL for those that MPI does not define. */
MPI_Datatype predefined_type(enum unit unit);
MPI_Op predefined_op(enum op op);
MPI_Datatype field_type(enum field_kind kind);
int unit_bytes(enum unit unit);
bool op_applies(enum op op, enum unit unit);

/* Values that 64 ranks can reduce with `op` without overflow. */
struct value value_draw(enum unit unit, enum op op, uint64_t seed);
/* right = left op right */
void value_combine(enum op op, const struct value *left, struct value *right);
struct value value_load(enum unit unit, const char *place);
void value_store(enum unit unit, char *place, const struct value *value);
bool value_is_at(enum unit unit, const char *place, const struct value *value);
/* Sets the fields' bytes, and not those between them. */
void value_erase(enum unit unit, char *place, int byte);

#endif
