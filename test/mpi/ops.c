/* Every predefined op on every predefined type that the standard allows it, in every reduction. */
#include "harness/plain.h"
#include "harness/scenario.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <mpi-ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum operation {
    MAX,
    MIN,
    SUM,
    PROD,
    LAND,
    LOR,
    LXOR,
    BAND,
    BOR,
    BXOR,
    MAXLOC,
    MINLOC,
    OPERATIONS
};
static const char *const operation_names[] = {"MAX",  "MIN",  "SUM", "PROD", "LAND",   "LOR",
                                              "LXOR", "BAND", "BOR", "BXOR", "MAXLOC", "MINLOC"};
enum {
    ARITHMETIC = 1 << SUM | 1 << PROD,
    ORDERED = ARITHMETIC | 1 << MAX | 1 << MIN,
    LOGICAL = 1 << LAND | 1 << LOR | 1 << LXOR,
    BITWISE = 1 << BAND | 1 << BOR | 1 << BXOR,
    LOCATING = 1 << MAXLOC | 1 << MINLOC,
};

static MPI_Op mpi_op(enum operation operation)
{
    return (MPI_Op[]){MPI_MAX,  MPI_MIN,  MPI_SUM, MPI_PROD, MPI_LAND,   MPI_LOR,
                      MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC}[operation];
}

/* What the tests do with one element of a C type. */
struct element {
    size_t size;
    void (*draw)(void *element, uint64_t bits);
    void (*combine)(enum operation operation, void *left, const void *right);
    bool (*equal)(const void *a, const void *b);
};

#define ELEMENT(name, T, drawn, combined, same)                                                    \
    static void draw_##name(void *element, uint64_t bits)                                          \
    {                                                                                              \
        *(T *)element = drawn;                                                                     \
    }                                                                                              \
    static void combine_##name(enum operation op, void *left, const void *right)                   \
    {                                                                                              \
        T a = *(T *)left, b = *(const T *)right;                                                   \
        *(T *)left = combined;                                                                     \
    }                                                                                              \
    static bool equal_##name(const void *left, const void *right)                                  \
    {                                                                                              \
        T a = *(const T *)left, b = *(const T *)right;                                             \
        return same;                                                                               \
    }                                                                                              \
    static const struct element name = {sizeof(T), draw_##name, combine_##name, equal_##name}

/* Sums and products wrap around. */
static uint64_t combine_bits(enum operation op, uint64_t a, uint64_t b, bool a_is_less)
{
    return (uint64_t[]){a_is_less ? b : a,
                        a_is_less ? a : b,
                        a + b,
                        a * b,
                        a && b,
                        a || b,
                        !a != !b,
                        a & b,
                        a | b,
                        a ^ b}[op];
}

/* Few and small, so that they tie and any order of reduction is exact. */
static int small(uint64_t bits)
{
    return (int)(bits % 7) - 3;
}

#define INTEGER(name, T)                                                                           \
    ELEMENT(name, T, (T)(bits % 5 ? bits >> 3 ^ bits << 40 : 0), (T)combine_bits(op, a, b, a < b), \
            a == b)
#define TRUTH(name, T) ELEMENT(name, T, bits % 2, (T)combine_bits(op, a, b, false), a == b)
#define REAL(name, T)                                                                              \
    ELEMENT(name, T, (T)small(bits) / 2,                                                           \
            op == SUM                ? a + b                                                       \
            : op == PROD             ? a * b                                                       \
            : (op == MAX) == (a > b) ? a                                                           \
                                     : b,                                                          \
            a == b)
#define COMPLEX(name, T)                                                                           \
    ELEMENT(name, T, small(bits) + small(bits >> 8) * I, op == SUM ? a + b : a * b, a == b)
#define PAIR(name, V, K)                                                                           \
    struct name {                                                                                  \
        V value;                                                                                   \
        K index;                                                                                   \
    };                                                                                             \
    ELEMENT(name, struct name, ((struct name){small(bits), small(bits >> 8)}),                     \
            (a.value == b.value ? a.index < b.index : (op == MAXLOC) == (a.value > b.value)) ? a   \
                                                                                             : b,  \
            a.value == b.value && a.index == b.index)

INTEGER(int8, int8_t);
INTEGER(int16, int16_t);
INTEGER(int32, int32_t);
INTEGER(int64, int64_t);
INTEGER(uint8, uint8_t);
INTEGER(uint16, uint16_t);
INTEGER(uint32, uint32_t);
INTEGER(uint64, uint64_t);
TRUTH(truth8, uint8_t);
TRUTH(truth32, uint32_t);
#ifdef MPIX_C_FLOAT16
REAL(half, _Float16);
#endif
REAL(single, float);
REAL(twice, double);
REAL(extended, long double);
COMPLEX(single_complex, float complex);
COMPLEX(twice_complex, double complex);
COMPLEX(extended_complex, long double complex);
#if defined(__x86_64__) && defined(MPI_REAL16)
typedef float float128 __attribute__((mode(TF)));
typedef float complex complex128 __attribute__((mode(TC)));
REAL(quadruple, float128);
COMPLEX(quadruple_complex, complex128);
#endif
PAIR(short_int, short, int);
PAIR(int_int, int, int);
PAIR(long_int, long, int);
PAIR(single_int, float, int);
PAIR(twice_int, double, int);
PAIR(extended_int, long double, int);
PAIR(single_single, float, float);
PAIR(twice_twice, double, double);

struct type {
    const char *name;
    MPI_Datatype type;
    const struct element *element;
    unsigned operations;
};

#define TYPE(name, element, operations)                                                            \
    {                                                                                              \
#name, name, &(element), operations                                                        \
    }
#define C_INTEGER(name, element)                                                                   \
    {                                                                                              \
#name, name, &(element), ORDERED | LOGICAL | BITWISE                                       \
    }
#define OTHER_INTEGER(name, element)                                                               \
    {                                                                                              \
#name, name, &(element), ORDERED | BITWISE                                                 \
    }

static void for_each_type(void (*test)(const struct type *, enum operation))
{
    MPI_Datatype f90_integer, f90_real, f90_complex;
    MPI_Type_create_f90_integer(4, &f90_integer);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &f90_real);
    MPI_Type_create_f90_complex(10, MPI_UNDEFINED, &f90_complex);
    const struct type types[] = {
        C_INTEGER(MPI_SIGNED_CHAR, int8),
        C_INTEGER(MPI_UNSIGNED_CHAR, uint8),
        C_INTEGER(MPI_SHORT, int16),
        C_INTEGER(MPI_UNSIGNED_SHORT, uint16),
        C_INTEGER(MPI_INT, int32),
        C_INTEGER(MPI_UNSIGNED, uint32),
        C_INTEGER(MPI_LONG, int64),
        C_INTEGER(MPI_UNSIGNED_LONG, uint64),
        C_INTEGER(MPI_LONG_LONG, int64),
        C_INTEGER(MPI_UNSIGNED_LONG_LONG, uint64),
        C_INTEGER(MPI_INT8_T, int8),
        C_INTEGER(MPI_UINT8_T, uint8),
        C_INTEGER(MPI_INT16_T, int16),
        C_INTEGER(MPI_UINT16_T, uint16),
        C_INTEGER(MPI_INT32_T, int32),
        C_INTEGER(MPI_UINT32_T, uint32),
        C_INTEGER(MPI_INT64_T, int64),
        C_INTEGER(MPI_UINT64_T, uint64),
        OTHER_INTEGER(MPI_AINT, int64),
        OTHER_INTEGER(MPI_OFFSET, int64),
        OTHER_INTEGER(MPI_COUNT, int64),
        OTHER_INTEGER(MPI_INTEGER, int32),
        OTHER_INTEGER(MPI_INTEGER1, int8),
        OTHER_INTEGER(MPI_INTEGER2, int16),
        OTHER_INTEGER(MPI_INTEGER4, int32),
        OTHER_INTEGER(MPI_INTEGER8, int64),
        OTHER_INTEGER(f90_integer, int16),
        TYPE(MPI_BYTE, uint8, BITWISE),
        TYPE(MPI_C_BOOL, truth8, LOGICAL),
        TYPE(MPI_CXX_BOOL, truth8, LOGICAL),
        TYPE(MPI_LOGICAL, truth32, LOGICAL),
#ifdef MPIX_C_FLOAT16
        TYPE(MPIX_C_FLOAT16, half, ORDERED),
#endif
        TYPE(MPI_FLOAT, single, ORDERED),
        TYPE(MPI_DOUBLE, twice, ORDERED),
        TYPE(MPI_LONG_DOUBLE, extended, ORDERED),
        TYPE(MPI_REAL, single, ORDERED),
        TYPE(MPI_REAL4, single, ORDERED),
        TYPE(MPI_REAL8, twice, ORDERED),
        TYPE(MPI_DOUBLE_PRECISION, twice, ORDERED),
        TYPE(f90_real, twice, ORDERED),
#if defined(__x86_64__) && defined(MPI_REAL16)
        TYPE(MPI_REAL16, quadruple, ORDERED),
        TYPE(MPI_COMPLEX32, quadruple_complex, ARITHMETIC),
#endif
        TYPE(MPI_C_FLOAT_COMPLEX, single_complex, ARITHMETIC),
        TYPE(MPI_C_DOUBLE_COMPLEX, twice_complex, ARITHMETIC),
        TYPE(MPI_C_LONG_DOUBLE_COMPLEX, extended_complex, ARITHMETIC),
        TYPE(MPI_CXX_FLOAT_COMPLEX, single_complex, ARITHMETIC),
        TYPE(MPI_CXX_DOUBLE_COMPLEX, twice_complex, ARITHMETIC),
        TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, extended_complex, ARITHMETIC),
        TYPE(MPI_COMPLEX, single_complex, ARITHMETIC),
        TYPE(MPI_COMPLEX8, single_complex, ARITHMETIC),
        TYPE(MPI_DOUBLE_COMPLEX, twice_complex, ARITHMETIC),
        TYPE(MPI_COMPLEX16, twice_complex, ARITHMETIC),
        TYPE(f90_complex, twice_complex, ARITHMETIC),
        TYPE(MPI_SHORT_INT, short_int, LOCATING),
        TYPE(MPI_2INT, int_int, LOCATING),
        TYPE(MPI_LONG_INT, long_int, LOCATING),
        TYPE(MPI_FLOAT_INT, single_int, LOCATING),
        TYPE(MPI_DOUBLE_INT, twice_int, LOCATING),
        TYPE(MPI_LONG_DOUBLE_INT, extended_int, LOCATING),
        TYPE(MPI_2INTEGER, int_int, LOCATING),
        TYPE(MPI_2REAL, single_single, LOCATING),
        TYPE(MPI_2DOUBLE_PRECISION, twice_twice, LOCATING),
    };
    warm_up(WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (const struct type *type = types; type < types + LENGTH(types); type++)
        for (enum operation operation = 0; operation < OPERATIONS; operation++) {
            max_align_t operands[2][2] = {0};
            if (!(type->operations & 1U << operation))
                continue;
            /* Open MPI refuses some before any component sees them. */
            if (MPI_Reduce_local(operands[0], operands[1], 1, type->type, mpi_op(operation)) ==
                MPI_SUCCESS)
                test(type, operation);
            else if (rank_in(WORLD) == 0)
                printf("refused: %s of %s\n", operation_names[operation], type->name);
        }
}

static void check_result(const struct spec *spec, const struct type *type, enum operation operation)
{
    const struct element *element = type->element;
    size_t count = spec->count, all = count * size_of(WORLD);
    char *input = allocate(all, element->size), *output = allocate(count, element->size);
    for (size_t i = 0, rank = rank_in(WORLD); i < all; i++)
        element->draw(input + i * element->size, mix(mix(spec->seed, rank), i));
    plain_call(spec, (struct plain){input, output, type->type, mpi_op(operation)});
    struct origin origin;
    for (size_t i = 0; i < count && plain_origin(spec, 0, &origin); i++) {
        max_align_t expected[2], next[2];
        for (int rank = origin.first; rank <= origin.last; rank++) {
            element->draw(rank == origin.first ? expected : next,
                          mix(mix(spec->seed, rank), origin.block * count + i));
            if (rank > origin.first)
                element->combine(operation, expected, next);
        }
        REQUIRE(element->equal(expected, output + i * element->size), "element %zu is wrong", i);
    }
    free(input);
    free(output);
}

static void check_results(const struct type *type, enum operation operation)
{
    static const int counts[] = {3, 131, 2053};
    static struct spec spec;
    static int turn;
    turn++;
    FOR_VARIANTS (spec, SPARSE_REDUCES) {
        if ((spec.form + spec.collective + turn) % FORMS)
            continue;
        spec.count = counts[(spec.collective + turn / FORMS) % LENGTH(counts)];
        set_context("%s of %s in %s", operation_names[operation], type->name, spec_text(&spec));
        check_result(&spec, type, operation);
    }
}

static void against_a_loop(void)
{
    for_each_type(check_results);
}

/* Makes each real part a NaN of the rank's own, an infinity or a zero, of either sign. */
static void draw_special(const struct type *type, char *element, uint64_t dice)
{
    const struct element *kind = type->element;
    bool is_single = kind == &single || kind == &single_complex;
    for (size_t at = 0; at < kind->size; at += is_single ? sizeof(float) : sizeof(double)) {
        const uint64_t magnitudes[] = {0, 0x7ff0000000000000, 0x7ff8000000000000 | dice >> 13};
        uint64_t bits = magnitudes[roll(&dice, LENGTH(magnitudes))];
        bits |= (uint64_t)roll(&dice, 2) << 63;
        double number;
        memcpy(&number, &bits, sizeof number);
        memcpy(element + at, is_single ? (void *)&(float){(float)number} : &number,
               is_single ? sizeof(float) : sizeof(double));
    }
}

/* The vector repeats after a few elements, so its result must too: in the body of a vector loop and
 * in its tail, in any piece, and at any alignment. Returns a digest of the first few. */
static uint64_t check_repeats(const struct spec *spec, const struct type *type,
                              enum operation operation)
{
    enum { PERIOD = 29 };
    size_t size = type->element->size, count = spec->count, shift = spec->seed % 4 * size;
    char *input = allocate(count * size_of(WORLD) + 4, size), *output = allocate(count + 4, size);
    for (size_t i = 0; i < count * size_of(WORLD); i++)
        if (i % count < PERIOD)
            draw_special(type, input + shift + i * size, mix(rank_in(WORLD), i % count));
        else
            memcpy(input + shift + i * size, input + shift + (i - PERIOD) * size, size);
    char *result = output + 3 * size - shift;
    plain_call(spec, (struct plain){input + shift, result, type->type, mpi_op(operation)});
    REQUIRE(memcmp(result, result + PERIOD * size, (count - PERIOD) * size) == 0,
            "the bits depend on the place in the vector");
    uint64_t digest = rank_in(WORLD);
    for (size_t i = 0; i < PERIOD * size; i++)
        digest = mix(digest, result[i]);
    free(input);
    free(output);
    return digest;
}

static void print_digest(const struct type *type, enum operation operation)
{
    const MPI_Datatype tried[] = {MPI_FLOAT, MPI_DOUBLE, MPI_C_FLOAT_COMPLEX, MPI_DOUBLE_COMPLEX};
    static const int counts[] = {61, 1001, 20011};
    for (int i = 0; i < LENGTH(tried) * LENGTH(counts); i++) {
        if (type->type != tried[i / LENGTH(counts)])
            continue;
        struct spec spec = {.count = counts[i % LENGTH(counts)]};
        uint64_t digest = 0;
        FOR_VARIANTS (spec, SPARSE_REDUCES) {
            set_context("%s of %s in %s", operation_names[operation], type->name, spec_text(&spec));
            if ((spec.form + spec.collective + i) % FORMS == 0)
                digest = mix(digest, check_repeats(&spec, type, operation));
        }
        MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_BXOR, WORLD);
        if (rank_in(WORLD) == 0)
            printf("digest %016" PRIx64 " %s of %d %s\n", digest, operation_names[operation],
                   spec.count, type->name);
    }
}

/* For `reproducible`. The digests are to be compared between jobs. */
static void digests(void)
{
    for_each_type(print_digest);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(against_a_loop), SCENARIO(digests)};
    return run_scenarios(argc, argv, scenarios, LENGTH(scenarios));
}
