/* A kernel's bits depend on its operands only: not on the processor, the alignment or the place in the array.
 * What the bits should be is checked through MPI, in mpi/operations.c. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "datatype/kernels.h"
#include "datatype/predefined.h"
#include "support/random.h"

enum { MOST_BYTES = 640, SLACK = 80 };

static struct random dice;

/* Mostly the bytes that zeros of both signs, infinities and NaNs are made of. */
static void fill_awkwardly(char *bytes, int size)
{
    static const uint64_t specials[] = {
        0, 1ULL << 63, 0x7ff0ULL << 48, 0xfff0ULL << 48, 0x7f800000ff800000, 0x80000000};
    for (int at = 0; at + 8 <= size; at += 8) {
        uint64_t word = random_next(&dice);
        int choice = random_below(&dice, 3);
        if (choice == 0)
            word = specials[random_below(&dice, COUNT_OF(specials))];
        else if (choice == 1)
            word |= 0x7ff000007f800000;
        memcpy(bytes + at, &word, 8);
    }
}

static void check_kernel(kernel *candidate, kernel *reference, int size)
{
    char left[MOST_BYTES], right[MOST_BYTES], expected[MOST_BYTES];
    fill_awkwardly(left, MOST_BYTES);
    fill_awkwardly(right, MOST_BYTES);
    int bytes = size * random_between(&dice, 0, MOST_BYTES / size);
    for (int at = 0; at < bytes; at += size)
        reference(left + at, right + at, expected + at, size);

    for (int target = 0; target < 3; target++) {
        char rooms[3][MOST_BYTES + SLACK] = {{0}};
        char *places[3];
        for (int i = 0; i < 3; i++)
            places[i] = rooms[i] + random_below(&dice, SLACK);
        memcpy(places[0], left, bytes);
        memcpy(places[1], right, bytes);
        candidate(places[0], places[1], places[target], bytes);
        assert_int_equal(memcmp(places[target], expected, bytes), 0);
        assert_int_equal(places[target][bytes], 0);
    }
}

static void check_against_single_values(kernel_finder *find)
{
    int checked = 0;
    for (uint32_t handle = 0; handle < HANDLE_FIRST_DYNAMIC; handle++) {
        const struct datatype *type = predefined_type(handle);
        for (enum op_kind op = 0; type && op < OP_REPLACE; op++) {
            kernel *reference = kernel_baseline(op, type->unit->format);
            for (int round = 0; reference && round < 20; round++, checked++)
                check_kernel(find(op, type->unit->format), reference, (int)type->size);
        }
    }
    assert_true(checked > 1000);
}

static void baseline_vectors_agree_with_single_values(void **state)
{
    (void)state;
    check_against_single_values(kernel_baseline);
}

#if defined(__x86_64__)
static void avx2_agrees_with_single_values(void **state)
{
    (void)state;
    if (!__builtin_cpu_supports("avx2"))
        skip();
    check_against_single_values(kernel_avx2);
}

static void avx512_agrees_with_single_values(void **state)
{
    (void)state;
    if (!__builtin_cpu_supports("avx512vl"))
        skip();
    check_against_single_values(kernel_avx512);
}
#endif

static void minimum_and_maximum_keep_a_nan_from_either_side(void **state)
{
    (void)state;
    for (enum op_kind op = OP_MIN; op <= OP_MAX; op++) {
        double left[] = {NAN, 1};
        double right[] = {1, NAN};
        kernel_baseline(op, FORMAT_DOUBLE)((char *)left, (char *)right, (char *)right, sizeof right);
        assert_true(isnan(right[0]) && isnan(right[1]));
    }
}

struct small_format {
    float (*load)(const char *from);
    void (*store)(char *to, float value);
    uint16_t one, infinity;
};

static float value_of(const struct small_format *format, uint16_t bits)
{
    return format->load((char *)&bits);
}

static uint16_t rounded(const struct small_format *format, float value)
{
    uint16_t bits;
    format->store((char *)&bits, value);
    return bits;
}

static void check_rounding(const struct small_format *format)
{
    assert_true(value_of(format, format->one) == 1);
    assert_true(isinf(value_of(format, format->infinity)));
    assert_true(isnan(value_of(format, rounded(format, NAN))));
    for (int bits = 0; bits < format->infinity; bits++) {
        float value = value_of(format, bits);
        bool is_largest = bits + 1 == format->infinity;
        float step = is_largest ? value - value_of(format, bits - 1) : value_of(format, bits + 1) - value;
        assert_int_equal(rounded(format, value), bits);
        assert_int_equal(rounded(format, -value), bits | 0x8000);
        assert_int_equal(rounded(format, value + step / 4), bits);
        assert_int_equal(rounded(format, value + step / 2), bits + bits % 2);
        assert_int_equal(rounded(format, value + step * 0.75F), bits + 1);
    }
}

static void sixteen_bit_reals_round_to_nearest_even(void **state)
{
    (void)state;
    check_rounding(&(struct small_format){half_load, half_store, 0x3c00, 0x7c00});
    check_rounding(&(struct small_format){bfloat_load, bfloat_store, 0x3f80, 0x7f80});
}

int main(void)
{
    datatype_setup();
    dice.state = test_seed();
    print_message("SEED=%llu\n", (unsigned long long)test_seed());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baseline_vectors_agree_with_single_values),
#if defined(__x86_64__)
        cmocka_unit_test(avx2_agrees_with_single_values),
        cmocka_unit_test(avx512_agrees_with_single_values),
#endif
        cmocka_unit_test(minimum_and_maximum_keep_a_nan_from_either_side),
        cmocka_unit_test(sixteen_bit_reals_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
