/* Layouts, the cursor and packing, against a plain list of byte offsets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "datatype/buffer.h"
#include "datatype/cursor.h"
#include "datatype/predefined.h"
#include "datatype/typemap.h"
#include "support/random.h"

enum { ROUNDS = 3000, MOST_BYTES = 20000 };

static struct random dice;

/* A map whose bytes lie in 0 to span - 1, none of them twice, and the same as a list. */
struct sample {
    struct typemap map;
    int64_t span, size;
    int64_t *offsets;
};

static void append_offsets(struct sample *sample, const struct sample *more, int64_t shift)
{
    sample->offsets = memory_resize(sample->offsets, sample->size + more->size, sizeof(int64_t));
    for (int64_t i = 0; i < more->size; i++)
        sample->offsets[sample->size++] = more->offsets[i] + shift;
    sample->span = larger(sample->span, more->span + shift);
}

static void discard(struct sample *sample)
{
    typemap_discard(&sample->map);
    free(sample->offsets);
}

static struct sample run_of(int64_t length)
{
    struct sample run = {typemap_of(datatype_byte, length), length, length,
                         memory_zeroed(length, sizeof(int64_t))};
    for (int64_t i = 0; i < length; i++)
        run.offsets[i] = i;
    return run;
}

static int random_gap(void)
{
    return random_below(&dice, 2) ? 0 : random_below(&dice, 12);
}

static int64_t random_count(const struct sample *item)
{
    int most = random_below(&dice, 3) ? 4 : 150;
    return clamp(MOST_BYTES / (item->size + 1), 1, random_between(&dice, 1, most));
}

static struct sample strided(struct sample item)
{
    int64_t count = random_count(&item);
    int64_t stride = (item.span + random_gap()) * (random_below(&dice, 4) ? 1 : -1);
    int64_t first = stride < 0 ? (1 - count) * stride : 0;
    struct sample sample = {.map = typemap_copy(&item.map)};
    typemap_repeat(&sample.map, count, stride, 1);
    typemap_shift(&sample.map, first, 1);
    for (int64_t i = 0; i < count; i++)
        append_offsets(&sample, &item, first + i * stride);
    discard(&item);
    return sample;
}

static void place(struct sample *sample, struct typemap_list *list, const struct sample *item, int64_t shift)
{
    struct typemap placed = typemap_copy(&item->map);
    typemap_shift(&placed, shift, 1);
    typemap_list_add(list, placed);
    append_offsets(sample, item, shift);
}

static struct sample indexed(struct sample item)
{
    int64_t count = random_count(&item);
    struct sample sample = {0};
    struct typemap_list list = typemap_list_new(count);
    for (int64_t i = 0; i < count; i++)
        place(&sample, &list, &item, sample.span + random_gap());
    sample.map = typemap_list_finish(&list);
    discard(&item);
    return sample;
}

static struct sample joined(struct sample first, struct sample second, int64_t gap, bool is_backward)
{
    struct sample sample = {0};
    struct typemap_list list = typemap_list_new(2);
    place(&sample, &list, &first, is_backward ? second.span + gap : 0);
    place(&sample, &list, &second, is_backward ? 0 : first.span + gap);
    sample.map = typemap_list_finish(&list);
    discard(&first);
    discard(&second);
    return sample;
}

static struct sample random_run(void)
{
    return run_of(random_between(&dice, 1, random_below(&dice, 4) ? 17 : 140));
}

static struct sample list_of_runs(void)
{
    int count = random_between(&dice, 2, 24);
    struct sample sample = {0};
    struct typemap_list list = typemap_list_new(count);
    for (int i = 0; i < count; i++) {
        struct sample run = random_run();
        place(&sample, &list, &run, sample.span + random_gap());
        discard(&run);
    }
    sample.map = typemap_list_finish(&list);
    return sample;
}

static struct sample random_sample(int depth)
{
    if (depth == 0)
        return random_below(&dice, 4) ? random_run() : list_of_runs();
    struct sample inner = random_sample(depth - 1);
    switch (random_below(&dice, 3)) {
    case 0:
        return strided(inner);
    case 1:
        return indexed(inner);
    default: {
        struct sample other = random_sample(random_below(&dice, depth));
        int gap = random_gap();
        return joined(inner, other, gap, random_below(&dice, 3) == 0);
    }
    }
}

static struct datatype *type_of(struct typemap map, int64_t extent)
{
    struct member *member = memory_alloc(sizeof *member);
    *member = (struct member){datatype_byte, map.layout.size};
    typemap_resize(&map, 0, extent, 1);
    struct datatype *type = NULL;
    assert_null(datatype_new(&map, member, 1, &type));
    return type;
}

/* Some elements of a sample in memory of their own. */
struct subject {
    struct buffer buffer;
    struct sample all;
};

static struct subject subject_of(struct sample sample)
{
    int64_t extent = sample.span + random_gap();
    struct subject subject = {
        .buffer = {.count = random_count(&sample), .type = type_of(sample.map, extent)}};
    for (int64_t i = 0; i < subject.buffer.count; i++)
        append_offsets(&subject.all, &sample, i * extent);
    subject.buffer.base = memory_zeroed(subject.all.span, 1);
    free(sample.offsets);
    return subject;
}

static struct subject random_subject(void)
{
    return subject_of(random_sample(random_below(&dice, 5)));
}

static void release(struct subject *subject)
{
    object_release(&subject->buffer.type->object);
    free(subject->buffer.base);
    free(subject->all.offsets);
}

static char *scramble(char *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        bytes[i] = (char)random_between(&dice, 1, 127);
    return bytes;
}

static void check_piece(const struct subject *subject, int64_t offset, int64_t bytes)
{
    char *memory = subject->buffer.base;
    const int64_t *offsets = subject->all.offsets + offset;
    char *piece = scramble(memory_alloc(bytes), bytes);
    char *expected = memory_zeroed(subject->all.span, 1);
    for (int64_t i = 0; i < bytes; i++)
        expected[offsets[i]] = piece[i];
    memset(memory, 0, subject->all.span);
    buffer_unpack(&subject->buffer, offset, piece, bytes);
    assert_int_equal(memcmp(memory, expected, subject->all.span), 0);

    char *packed = memory_zeroed(bytes + 1, 1);
    buffer_pack(&subject->buffer, offset, packed, bytes);
    assert_int_equal(memcmp(packed, piece, bytes), 0);
    assert_int_equal(packed[bytes], 0);
    free(packed);
    free(expected);
    free(piece);
}

static void check_pieces(const struct subject *subject)
{
    int total = (int)subject->all.size;
    check_piece(subject, 0, total);
    for (int i = 0; i < 4; i++) {
        int offset = random_below(&dice, total);
        check_piece(subject, offset,
                    random_between(&dice, 0, i % 2 ? total - offset : smaller(total - offset, 40)));
    }
}

static void any_piece_moves_its_own_bytes_and_no_others(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct subject subject = random_subject();
        check_pieces(&subject);
        release(&subject);
    }
}

static int64_t adjacent_bytes(const struct sample *sample, int64_t from)
{
    int64_t end = from + 1;
    while (end < sample->size && sample->offsets[end] == sample->offsets[end - 1] + 1)
        end++;
    return end - from;
}

static void check_runs(const struct subject *subject)
{
    const struct sample *all = &subject->all;
    struct cursor cursor;
    cursor_init(&cursor, subject->buffer.type, subject->buffer.count, all->size - 1);
    int64_t position = random_below(&dice, (int)all->size);
    cursor_seek(&cursor, position);
    while (position < all->size) {
        int64_t limit = random_between(&dice, 1, (int)(all->size - position));
        struct run run = cursor_next_run(&cursor, limit);
        assert_int_equal(run.offset, all->offsets[position]);
        assert_int_equal(run.length, smaller(adjacent_bytes(all, position), limit));
        position += run.length;
    }
}

static void the_cursor_lists_the_longest_runs_from_anywhere(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct subject subject = random_subject();
        check_runs(&subject);
        release(&subject);
    }
}

static void dense_means_one_run_for_any_count(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct sample sample = random_sample(random_below(&dice, 4));
        bool is_one_run = adjacent_bytes(&sample, 0) == sample.size;
        int64_t extent = sample.size + random_gap();
        struct datatype *type = type_of(sample.map, extent);
        assert_int_equal(type->is_dense, is_one_run && extent == sample.size);
        assert_int_equal(buffer_is_contiguous(&(struct buffer){NULL, 1, type}), is_one_run);
        object_release(&type->object);
        free(sample.offsets);
    }
}

static void copying_goes_from_one_layout_to_another(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS / 4; round++) {
        struct subject to = random_subject();
        struct subject from = random_subject();
        const char *source = scramble(from.buffer.base, from.all.span);
        int64_t bytes = smaller(to.all.size, from.all.size);
        char *expected = memory_zeroed(to.all.span, 1);
        for (int64_t i = 0; i < bytes; i++)
            expected[to.all.offsets[i]] = source[from.all.offsets[i]];
        buffer_copy(&to.buffer, &from.buffer, bytes);
        assert_int_equal(memcmp(to.buffer.base, expected, to.all.span), 0);
        free(expected);
        release(&to);
        release(&from);
    }
}

static void layouts_deeper_than_the_cursor_remembers_work(void **state)
{
    (void)state;
    struct sample chain = run_of(3);
    for (int level = 0; level < 10 * CURSOR_FRAMES; level++)
        chain = level % 3 ? joined(chain, random_run(), 1, false) : joined(random_run(), chain, 1, false);
    struct subject subject = subject_of(chain);
    check_pieces(&subject);
    check_runs(&subject);
    release(&subject);
}

static void strides_that_carry_on_fold_into_one_level(void **state)
{
    (void)state;
    struct typemap map = typemap_of(predefined_type(HANDLE_DOUBLE), 2);
    typemap_repeat(&map, 1 << 20, 128, 1);
    typemap_repeat(&map, 1 << 20, 128, 1 << 20);
    assert_int_equal(map.layout.pattern->count, 1LL << 40);
    assert_null(map.layout.pattern->item.pattern);

    struct datatype *type = type_of(map, 0);
    struct cursor cursor;
    cursor_init(&cursor, type, 1, type->size - 5);
    assert_int_equal(cursor_next_run(&cursor, 5).offset, ((1LL << 40) - 1) * 128 + 11);
    object_release(&type->object);
}

static void a_span_covers_negative_extents_and_saturates(void **state)
{
    (void)state;
    struct typemap map = typemap_of(datatype_byte, 4);
    typemap_shift(&map, 6, 1);
    struct datatype *type = type_of(map, -10);
    assert_int_equal(datatype_span(type, 3).first, -14);
    assert_int_equal(datatype_span(type, 3).bytes, 24);
    assert_int_equal(datatype_span(type, 0).bytes, 0);
    assert_int_equal(datatype_span(type, INT64_MAX / 4).bytes, INT64_MAX);
    object_release(&type->object);
}

int main(void)
{
    datatype_setup();
    dice.state = test_seed();
    print_message("SEED=%llu\n", (unsigned long long)test_seed());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_piece_moves_its_own_bytes_and_no_others),
        cmocka_unit_test(the_cursor_lists_the_longest_runs_from_anywhere),
        cmocka_unit_test(dense_means_one_run_for_any_count),
        cmocka_unit_test(copying_goes_from_one_layout_to_another),
        cmocka_unit_test(layouts_deeper_than_the_cursor_remembers_work),
        cmocka_unit_test(strides_that_carry_on_fold_into_one_level),
        cmocka_unit_test(a_span_covers_negative_extents_and_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
