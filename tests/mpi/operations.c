/* Every predefined operation on every predefined type agrees with plain C or is refused, and operations work
 * on derived types and with the program's own functions.
 *
 * Run: -n 1
 */
#include <complex.h>
#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "support/check.h"

#define COUNT_OF(array) (int)(sizeof(array) / sizeof((array)[0]))

#if defined(__x86_64__)
typedef __float128 quad;
#else
typedef long double quad;
#endif

enum { VALUES = 203 }; /* several vectors of any width, and a tail */

enum kind { SIGNED, UNSIGNED, LOGICAL, BYTE, REAL, LONG_REAL, COMPLEX, LONG_COMPLEX, OTHER };

struct basic {
    MPI_Datatype type;
    enum kind kind;
    int size;
};

static struct random dice;

static __int128 load_integer(const char *from, struct basic basic)
{
    __int128 value = basic.kind == SIGNED && (from[basic.size - 1] & 0x80) ? -1 : 0;
    memcpy(&value, from, basic.size);
    return value;
}

/* False if the operation does not apply. */
static bool integer_result(MPI_Op op, enum kind kind, __int128 a, __int128 b, __int128 *result)
{
    bool is_number = kind == SIGNED || kind == UNSIGNED;
    const struct {
        MPI_Op op;
        bool applies;
        __int128 result;
    } rules[] = {
        {MPI_SUM, is_number, (unsigned __int128)a + b},
        {MPI_PROD, is_number, (unsigned __int128)a * b},
        {MPI_MIN, is_number, a < b ? a : b},
        {MPI_MAX, is_number, a > b ? a : b},
        {MPI_BAND, is_number || kind == BYTE, a & b},
        {MPI_BOR, is_number || kind == BYTE, a | b},
        {MPI_BXOR, is_number || kind == BYTE, a ^ b},
        {MPI_LAND, is_number || kind == LOGICAL, a && b},
        {MPI_LOR, is_number || kind == LOGICAL, a || b},
        {MPI_LXOR, is_number || kind == LOGICAL, !a != !b},
    };
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].op == op) {
            *result = rules[i].result;
            return rules[i].applies;
        }
    return false;
}

/* Operands have an odd address, and one value more than is reduced. */
static void check_integers(MPI_Op op, struct basic basic)
{
    char rooms[3][(VALUES + 1) * 16 + 1];
    char *in = rooms[0] + 1, *inout = rooms[1] + 1, *expected = rooms[2];
    for (int i = 0; i < (VALUES + 1) * basic.size; i++) {
        in[i] = (char)(i / basic.size % 3 ? random_next(&dice) : 0);
        inout[i] = expected[i] = (char)(i / basic.size % 5 ? random_next(&dice) : 0);
    }
    bool applies = true;
    for (int at = 0; at < VALUES * basic.size && applies; at += basic.size) {
        __int128 result = 0;
        applies = integer_result(op, basic.kind, load_integer(in + at, basic),
                                 load_integer(inout + at, basic), &result);
        if (applies)
            memcpy(expected + at, &result, basic.size);
    }
    CHECK_CLASS(MPI_Reduce_local(in, inout, VALUES, basic.type, op), applies ? MPI_SUCCESS : MPI_ERR_OP);
    CHECK(memcmp(inout, expected, (VALUES + 1) * basic.size) == 0);
}

/* The tests use whole numbers below 2048, which every format holds exactly. */
static uint16_t half_of(int whole)
{
    if (whole == 0)
        return 0;
    int exponent = 31 - __builtin_clz(abs(whole));
    return (whole < 0) << 15 | (exponent + 15) << 10 | (abs(whole) << (10 - exponent) & 0x3ff);
}

static int parts_of(struct basic basic)
{
    return basic.kind == COMPLEX || basic.kind == LONG_COMPLEX ? 2 : 1;
}

union real {
    uint16_t half;
    float single;
    double twice;
    long double extended;
    quad quadruple;
};

static void store_real(char *to, struct basic basic, int whole)
{
    int size = basic.size / parts_of(basic);
    union real real = {.quadruple = whole};
    if (size == 2)
        real.half = half_of(whole);
    else if (size == 4)
        real.single = (float)whole;
    else if (size == 8)
        real.twice = whole;
    else if (basic.kind == LONG_REAL || basic.kind == LONG_COMPLEX)
        real.extended = whole;
    memcpy(to, &real, size);
}

static bool holds_real(const char *from, struct basic basic, int whole)
{
    int size = basic.size / parts_of(basic);
    union real real;
    memcpy(&real, from, size);
    if (size == 2)
        return real.half == half_of(whole) || (whole == 0 && real.half == 0x8000);
    if (size < 16)
        return (size == 4 ? real.single : real.twice) == whole;
    return basic.kind == LONG_REAL || basic.kind == LONG_COMPLEX ? real.extended == whole
                                                                 : real.quadruple == whole;
}

static bool floating_result(MPI_Op op, int parts, double complex a, double complex b, double complex *result)
{
    if (op == MPI_SUM || op == MPI_PROD) {
        *result = op == MPI_SUM ? a + b : a * b;
        return true;
    }
    __int128 whole = 0;
    bool applies = integer_result(op, SIGNED, (int)creal(a), (int)creal(b), &whole);
    *result = (int)whole;
    return applies && parts == 1 && op != MPI_BAND && op != MPI_BOR && op != MPI_BXOR;
}

static double complex draw_floating(char *to, struct basic basic)
{
    int parts[2] = {0, 0};
    for (int i = 0; i < parts_of(basic); i++) {
        parts[i] = random_between(&dice, -9, 9);
        store_real(to + i * basic.size / 2, basic, parts[i]);
    }
    return parts[0] + parts[1] * I;
}

static void check_floating(MPI_Op op, struct basic basic)
{
    char rooms[2][VALUES * 32 + 1];
    char *in = rooms[0] + 1, *inout = rooms[1] + 1;
    double complex expected[VALUES];
    bool applies = true;
    for (int i = 0; i < VALUES; i++) {
        double complex a = draw_floating(in + i * basic.size, basic);
        double complex b = draw_floating(inout + i * basic.size, basic);
        applies = floating_result(op, parts_of(basic), a, b, &expected[i]);
    }
    CHECK_CLASS(MPI_Reduce_local(in, inout, VALUES, basic.type, op), applies ? MPI_SUCCESS : MPI_ERR_OP);
    for (int i = 0; i < VALUES && applies; i++) {
        const char *got = inout + i * basic.size;
        CHECK(holds_real(got, basic, (int)creal(expected[i])));
        CHECK(parts_of(basic) == 1 || holds_real(got + basic.size / 2, basic, (int)cimag(expected[i])));
    }
}

static void check_every_operation(struct basic basic)
{
    const MPI_Op ops[] = {MPI_SUM,  MPI_PROD, MPI_MIN,  MPI_MAX,    MPI_BAND,   MPI_BOR,     MPI_BXOR,
                          MPI_LAND, MPI_LOR,  MPI_LXOR, MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP};
    int size;
    MPI_Type_size(basic.type, &size);
    CHECK_EQUAL(size, basic.size);
    for (int i = 0; i < COUNT_OF(ops); i++)
        if (basic.kind >= REAL && basic.kind <= LONG_COMPLEX)
            check_floating(ops[i], basic);
        else
            check_integers(ops[i], basic);
}

static void predefined_operations_agree_with_c(void)
{
    const struct basic basics[] = {
        {MPI_CHAR, CHAR_MIN < 0 ? SIGNED : UNSIGNED, 1},
        {MPI_SIGNED_CHAR, SIGNED, 1},
        {MPI_UNSIGNED_CHAR, UNSIGNED, 1},
        {MPI_CHARACTER, UNSIGNED, 1},
        {MPI_SHORT, SIGNED, 2},
        {MPI_UNSIGNED_SHORT, UNSIGNED, 2},
        {MPI_INT, SIGNED, 4},
        {MPI_UNSIGNED, UNSIGNED, 4},
        {MPI_LONG, SIGNED, 8},
        {MPI_UNSIGNED_LONG, UNSIGNED, 8},
        {MPI_LONG_LONG, SIGNED, 8},
        {MPI_UNSIGNED_LONG_LONG, UNSIGNED, 8},
        {MPI_INT8_T, SIGNED, 1},
        {MPI_INT16_T, SIGNED, 2},
        {MPI_INT32_T, SIGNED, 4},
        {MPI_INT64_T, SIGNED, 8},
        {MPI_UINT8_T, UNSIGNED, 1},
        {MPI_UINT16_T, UNSIGNED, 2},
        {MPI_UINT32_T, UNSIGNED, 4},
        {MPI_UINT64_T, UNSIGNED, 8},
        {MPI_AINT, SIGNED, 8},
        {MPI_COUNT, SIGNED, 8},
        {MPI_OFFSET, SIGNED, 8},
        {MPI_INTEGER, SIGNED, 4},
        {MPI_INTEGER1, SIGNED, 1},
        {MPI_INTEGER2, SIGNED, 2},
        {MPI_INTEGER4, SIGNED, 4},
        {MPI_INTEGER8, SIGNED, 8},
        {MPI_INTEGER16, SIGNED, 16},
        {MPI_C_BOOL, LOGICAL, 1},
        {MPI_CXX_BOOL, LOGICAL, 1},
        {MPI_LOGICAL, LOGICAL, 4},
        {MPI_LOGICAL1, LOGICAL, 1},
        {MPI_LOGICAL2, LOGICAL, 2},
        {MPI_LOGICAL4, LOGICAL, 4},
        {MPI_LOGICAL8, LOGICAL, 8},
        {MPI_LOGICAL16, LOGICAL, 16},
        {MPI_BYTE, BYTE, 1},
        {MPI_PACKED, OTHER, 1},
        {MPI_WCHAR, OTHER, 4},
        {MPI_FLOAT, REAL, 4},
        {MPI_DOUBLE, REAL, 8},
        {MPI_LONG_DOUBLE, LONG_REAL, 16},
        {MPI_REAL, REAL, 4},
        {MPI_DOUBLE_PRECISION, REAL, 8},
        {MPI_REAL2, REAL, 2},
        {MPI_REAL4, REAL, 4},
        {MPI_REAL8, REAL, 8},
        {MPI_REAL16, REAL, 16},
        {MPI_COMPLEX, COMPLEX, 8},
        {MPI_DOUBLE_COMPLEX, COMPLEX, 16},
        {MPI_COMPLEX4, COMPLEX, 4},
        {MPI_COMPLEX8, COMPLEX, 8},
        {MPI_COMPLEX16, COMPLEX, 16},
        {MPI_COMPLEX32, COMPLEX, 32},
        {MPI_C_FLOAT_COMPLEX, COMPLEX, 8},
        {MPI_C_DOUBLE_COMPLEX, COMPLEX, 16},
        {MPI_C_LONG_DOUBLE_COMPLEX, LONG_COMPLEX, 32},
        {MPI_CXX_FLOAT_COMPLEX, COMPLEX, 8},
        {MPI_CXX_DOUBLE_COMPLEX, COMPLEX, 16},
        {MPI_CXX_LONG_DOUBLE_COMPLEX, LONG_COMPLEX, 32},
    };
    for (int i = 0; i < COUNT_OF(basics); i++)
        check_every_operation(basics[i]);
}

#ifdef MPIX_BFLOAT16
static void mpichs_short_reals_reduce_too(void)
{
    check_every_operation((struct basic){MPIX_C_FLOAT16, REAL, 2});
    const uint16_t one = 0x3f80, two = 0x4000, three = 0x4040;
    uint16_t sum = two;
    MPI_Reduce_local(&one, &sum, 1, MPIX_BFLOAT16, MPI_SUM);
    CHECK_EQUAL(sum, three);
}
#endif

static void fortran_kinds_reduce_like_the_types_they_stand_for(void)
{
    MPI_Datatype type;
    MPI_Type_create_f90_integer(10, &type);
    check_every_operation((struct basic){type, SIGNED, 8});
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
    check_every_operation((struct basic){type, REAL, 8});
    MPI_Type_create_f90_real(18, 400, &type);
    check_every_operation((struct basic){type, LONG_REAL, 16});
    MPI_Type_create_f90_complex(30, MPI_UNDEFINED, &type);
    check_every_operation((struct basic){type, COMPLEX, 32});
}

struct pair {
    MPI_Datatype type;
    struct basic value, index;
    int index_offset, extent;
};

static void store_number(char *to, struct basic basic, int whole)
{
    if (basic.kind == SIGNED)
        memcpy(to, &(int64_t){whole}, basic.size);
    else
        store_real(to, basic, whole);
}

static bool holds_number(const char *from, struct basic basic, int whole)
{
    return basic.kind == SIGNED ? load_integer(from, basic) == whole : holds_real(from, basic, whole);
}

struct located {
    int value, index;
};

static struct located draw_located(char *to, const struct pair *pair)
{
    struct located located = {.value = random_between(&dice, -2, 2)};
    located.index = random_between(&dice, -50, 50);
    store_number(to, pair->value, located.value);
    store_number(to + pair->index_offset, pair->index, located.index);
    return located;
}

static void check_locations(const struct pair *pair, MPI_Op op, MPI_Datatype type, int count)
{
    enum { GAP = 0x55 };
    char in[VALUES * 32] = {0};
    char inout[VALUES * 32];
    memset(inout, GAP, sizeof inout);
    struct located expected[VALUES];
    for (int i = 0; i < VALUES; i++) {
        struct located a = draw_located(in + i * pair->extent, pair);
        struct located b = draw_located(inout + i * pair->extent, pair);
        bool a_wins = a.value == b.value ? a.index < b.index : (a.value < b.value) == (op == MPI_MINLOC);
        expected[i] = a_wins ? a : b;
    }
    CHECK_CLASS(MPI_Reduce_local(in, inout, count, type, op), MPI_SUCCESS);
    for (int i = 0; i < VALUES; i++) {
        const char *got = inout + i * pair->extent;
        CHECK(holds_number(got, pair->value, expected[i].value));
        CHECK(holds_number(got + pair->index_offset, pair->index, expected[i].index));
        for (int at = pair->value.size; at < pair->extent; at++)
            CHECK(got[at] == GAP || (at >= pair->index_offset && at < pair->index_offset + pair->index.size));
    }
}

static void locations_prefer_the_lower_index_and_spare_the_gaps(void)
{
    const struct basic integer = {MPI_INT, SIGNED, 4};
    const struct pair pairs[] = {
        {MPI_2INT, integer, integer, 4, 8},
        {MPI_SHORT_INT, {MPI_SHORT, SIGNED, 2}, integer, 4, 8},
        {MPI_LONG_INT, {MPI_LONG, SIGNED, 8}, integer, 8, 16},
        {MPI_FLOAT_INT, {MPI_FLOAT, REAL, 4}, integer, 4, 8},
        {MPI_DOUBLE_INT, {MPI_DOUBLE, REAL, 8}, integer, 8, 16},
        {MPI_LONG_DOUBLE_INT, {MPI_LONG_DOUBLE, LONG_REAL, 16}, integer, 16, 32},
        {MPI_2INTEGER, {MPI_INTEGER, SIGNED, 4}, {MPI_INTEGER, SIGNED, 4}, 4, 8},
        {MPI_2REAL, {MPI_REAL, REAL, 4}, {MPI_REAL, REAL, 4}, 4, 8},
        {MPI_2DOUBLE_PRECISION, {MPI_DOUBLE_PRECISION, REAL, 8}, {MPI_DOUBLE_PRECISION, REAL, 8}, 8, 16},
    };
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        MPI_Datatype found, array;
        MPI_Type_get_value_index(pair->value.type, pair->index.type, &found);
        CHECK(found == pair->type);
        MPI_Type_contiguous(VALUES, pair->type, &array);
        MPI_Type_commit(&array);
        check_locations(pair, MPI_MINLOC, pair->type, VALUES);
        check_locations(pair, MPI_MAXLOC, pair->type, VALUES);
        check_locations(pair, MPI_MAXLOC, array, 1);
        MPI_Type_free(&array);
    }
}

static void a_derived_type_of_one_kind_reduces_its_own_values_only(void)
{
    enum { ROWS = 700, CELLS = 3 * ROWS - 1 };
    static double in[2 * CELLS], inout[2 * CELLS];
    for (int i = 0; i < 2 * CELLS; i++) {
        in[i] = i;
        inout[i] = 0.5;
    }
    MPI_Datatype columns;
    MPI_Type_vector(ROWS, 2, 3, MPI_DOUBLE, &columns);
    MPI_Type_commit(&columns);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 2, columns, MPI_SUM), MPI_SUCCESS);
    for (int i = 0; i < 2 * CELLS; i++)
        CHECK(inout[i] == (i % CELLS % 3 < 2 ? i + 0.5 : 0.5));
    CHECK_CLASS(MPI_Reduce_local(in, inout, 2, columns, MPI_BAND), MPI_ERR_OP);
    MPI_Type_free(&columns);

    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_LONG},
                           &mixed);
    MPI_Type_commit(&mixed);
    CHECK_CLASS(MPI_Reduce_local(in, inout, 1, mixed, MPI_SUM), MPI_ERR_OP);
    MPI_Type_free(&mixed);
}

static void subtract_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (MPI_Count i = 0; i < *count; i++)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type)
{
    subtract_large(in, inout, &(MPI_Count){*count}, type);
}

static void the_programs_function_gets_its_operands_in_order(void)
{
    MPI_Op ops[2];
    MPI_Op_create(subtract, false, &ops[0]);
    MPI_Op_create_c(subtract_large, true, &ops[1]);
    for (int i = 0; i < 2; i++) {
        int inout[] = {1, 2};
        MPI_Reduce_local((int[]){10, 30}, inout, 2, MPI_INT, ops[i]);
        CHECK(inout[0] == 9 && inout[1] == 28);
        int is_commutative;
        MPI_Op_commutative(ops[i], &is_commutative);
        CHECK_EQUAL(is_commutative, i);
        MPI_Op_free(&ops[i]);
        CHECK(ops[i] == MPI_OP_NULL);
    }
    CHECK_CLASS(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
}

static char first_operand, second_operand;
static MPI_Count elements_seen;

/* Looks at addresses only, so the elements need not exist. */
static void follow(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_SHORT && *count > 0);
    CHECK_EQUAL((uintptr_t)in - (uintptr_t)&first_operand, 2 * elements_seen);
    CHECK_EQUAL((uintptr_t)inout - (uintptr_t)&second_operand, 2 * elements_seen);
    elements_seen += *count;
}

static void a_count_beyond_int_reaches_an_int_function_in_pieces(void)
{
    MPI_Op op;
    MPI_Op_create(follow, true, &op);
    MPI_Reduce_local_c(&first_operand, &second_operand, 5000000000, MPI_SHORT, op);
    CHECK_EQUAL(elements_seen, 5000000000);
    MPI_Op_free(&op);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    dice.state = test_seed();
    predefined_operations_agree_with_c();
#ifdef MPIX_BFLOAT16
    mpichs_short_reals_reduce_too();
#endif
    fortran_kinds_reduce_like_the_types_they_stand_for();
    locations_prefer_the_lower_index_and_spare_the_gaps();
    a_derived_type_of_one_kind_reduces_its_own_values_only();
    the_programs_function_gets_its_operands_in_order();
    a_count_beyond_int_reaches_an_int_function_in_pieces();
    MPI_Finalize();
    return 0;
}
