/* Random nested datatypes have the bounds and move the bytes that a naive reading of their type maps says.
 * Both ranks draw the same types.
 *
 * Run: -n 2
 */
#include "support/type_model.h"

enum { LOCAL_ROUNDS = 4000, MESSAGE_ROUNDS = 400, MOST_SPAN = 4 << 20 };

static struct random dice;

/* Some elements of a type, in zeroed memory that just holds them. */
struct array {
    MPI_Datatype type;
    int count;
    struct model all; /* every data entry, with offsets from `memory` */
    char *memory;
    void *base;
    int span, bytes;
};

/* Few enough elements that they hold at most `most_entries` and span at most MOST_SPAN, but at least one. */
static int count_within(const struct model *model, int most_entries)
{
    long by_entries = most_entries / (model->count + 1);
    long by_span = MOST_SPAN / (labs(model_extent(model)) + 1);
    return 1 + random_below(&dice, 1 + (int)(by_entries < by_span ? by_entries : by_span));
}

static struct array array_of(const struct model *model, int count)
{
    struct array array = {.type = model->type, .count = count};
    model_place(&array.all, model, count, 0);
    model_drop_markers(&array.all);
    struct bounds data = bounds_of(&array.all, DATA);
    for (int i = 0; i < array.all.count; i++) {
        array.all.entries[i].offset -= data.lb;
        array.bytes += array.all.entries[i].size;
    }
    array.span = (int)(data.ub - data.lb);
    array.memory = calloc(array.span + 1, 1);
    array.base = (void *)((uintptr_t)array.memory - data.lb);
    return array;
}

static void array_free(struct array *array)
{
    free(array->all.entries);
    free(array->memory);
}

static void scramble(struct array *array)
{
    for (int i = 0; i < array->all.count; i++) {
        uint64_t words[] = {random_next(&dice), random_next(&dice)};
        memcpy(array->memory + array->all.entries[i].offset, words, array->all.entries[i].size);
    }
}

static char *gather(const struct array *array)
{
    char *packed = malloc(array->bytes + 1);
    char *next = packed;
    for (int i = 0; i < array->all.count; i++)
        next = mempcpy(next, array->memory + array->all.entries[i].offset, array->all.entries[i].size);
    return packed;
}

/* Such an array may be sent, but not received into. */
static bool overlaps(const struct array *array)
{
    char *taken = calloc(array->span + 1, 1);
    bool found = false;
    for (int i = 0; i < array->all.count && !found; i++) {
        const struct entry *entry = &array->all.entries[i];
        found = memchr(taken + entry->offset, 1, entry->size);
        memset(taken + entry->offset, 1, entry->size);
    }
    free(taken);
    return found;
}

/* The first `entries` hold the packed bytes, and all other memory is still zero. */
static void check_holds(const struct array *array, const char *packed, int entries)
{
    char *expected = calloc(array->span + 1, 1);
    for (int i = 0; i < entries && i < array->all.count; i++) {
        memcpy(expected + array->all.entries[i].offset, packed, array->all.entries[i].size);
        packed += array->all.entries[i].size;
    }
    CHECK(memcmp(array->memory, expected, array->span + 1) == 0);
    free(expected);
}

static void check_bounds(const struct model *model)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(model->type, &lb, &extent);
    CHECK_EQUAL(lb, model_bounds(model).lb);
    CHECK_EQUAL(lb + extent, model_bounds(model).ub);
    MPI_Type_get_true_extent(model->type, &lb, &extent);
    CHECK_EQUAL(lb, bounds_of(model, DATA).lb);
    CHECK_EQUAL(lb + extent, bounds_of(model, DATA).ub);

    int size;
    MPI_Type_size(model->type, &size);
    for (int i = 0; i < model->count; i++)
        size -= model->entries[i].size;
    CHECK_EQUAL(size, 0);
}

static struct model draw_committed(bool only_ints)
{
    for (;;) {
        struct model model = draw_type((struct recipe){&dice, only_ints}, random_between(&dice, 1, 5));
        check_bounds(&model);
        MPI_Type_commit(&model.type);
        struct bounds data = bounds_of(&model, DATA);
        if (data.ub - data.lb <= MOST_SPAN)
            return model;
        model_free(&model);
    }
}

/* Returns whether unpacking could be checked too. */
static bool check_packing(struct array *array)
{
    int size;
    MPI_Pack_size(array->count, array->type, MPI_COMM_WORLD, &size);
    CHECK_EQUAL(size, array->bytes);
    scramble(array);
    char *expected = gather(array);
    char *packed = malloc(size + 3);
    int position = 3;
    MPI_Pack(array->base, array->count, array->type, packed, size + 3, &position, MPI_COMM_WORLD);
    CHECK_EQUAL(position, size + 3);
    CHECK(memcmp(packed + 3, expected, size) == 0);

    bool is_writable = !overlaps(array);
    if (is_writable) {
        memset(array->memory, 0, array->span);
        position = 3;
        MPI_Unpack(packed, size + 3, &position, array->base, array->count, array->type, MPI_COMM_WORLD);
        CHECK_EQUAL(position, size + 3);
        check_holds(array, expected, array->all.count);
    }
    free(packed);
    free(expected);
    return is_writable;
}

static void bounds_and_packing_follow_the_type_map(void)
{
    int unpacked = 0;
    for (int round = 0; round < LOCAL_ROUNDS; round++) {
        struct model model = draw_committed(false);
        struct array array = array_of(&model, count_within(&model, 300));
        unpacked += check_packing(&array) && array.bytes > 0;
        array_free(&array);
        model_free(&model);
    }
    CHECK(unpacked > LOCAL_ROUNDS / 4);
}

/* An array that can take a message of `entries` basic elements. */
static struct array draw_receiver(bool only_ints, int entries, struct model *model)
{
    for (;;) {
        *model = draw_committed(only_ints);
        struct array one = array_of(model, 1);
        int count = one.all.count > 0 ? entries / one.all.count + 1 : 0;
        array_free(&one);
        if (count > 0 && count * labs(model_extent(model)) <= MOST_SPAN) {
            struct array array = array_of(model, count);
            if (!overlaps(&array))
                return array;
            array_free(&array);
        }
        model_free(model);
    }
}

static void receive_and_check(struct array *array, const char *packed, int entries, int source)
{
    MPI_Status status;
    MPI_Recv(array->base, array->count, array->type, source, 0, MPI_COMM_WORLD, &status);
    check_holds(array, packed, entries);

    int got;
    MPI_Get_elements(&status, array->type, &got);
    CHECK_EQUAL(got, entries);
    div_t whole = div(entries, array->all.count / array->count);
    MPI_Get_count(&status, array->type, &got);
    CHECK_EQUAL(got, whole.rem ? MPI_UNDEFINED : whole.quot);

    MPI_Status_set_elements(&status, array->type, entries);
    MPI_Get_elements(&status, array->type, &got);
    CHECK_EQUAL(got, entries);
}

static void messages_go_from_one_layout_to_another(int rank)
{
    for (int round = 0; round < MESSAGE_ROUNDS; round++) {
        struct model sent = draw_committed(true);
        struct array from = array_of(&sent, count_within(&sent, round % 4 ? 3000 : 150000));
        struct model received;
        struct array to = draw_receiver(true, from.all.count, &received);
        scramble(&from);
        char *packed = gather(&from);
        int sender = round / 4 % 2;
        if (rank == sender)
            MPI_Send(from.base, from.count, from.type, 1 - rank, 0, MPI_COMM_WORLD);
        else
            receive_and_check(&to, packed, from.all.count, sender);
        free(packed);
        array_free(&from);
        array_free(&to);
        model_free(&sent);
        model_free(&received);
    }
}

static void a_short_message_fills_and_counts_its_own_elements(int rank)
{
    for (int round = 0; round < MESSAGE_ROUNDS; round++) {
        int entries = random_below(&dice, round % 8 ? 200 : 30000);
        struct model model;
        struct array array = draw_receiver(false, entries, &model);
        scramble(&array);
        char *packed = gather(&array);
        memset(array.memory, 0, array.span);
        int bytes = 0;
        for (int i = 0; i < entries; i++)
            bytes += array.all.entries[i].size;
        if (rank == 0)
            MPI_Send(packed, bytes, MPI_PACKED, 1, 0, MPI_COMM_WORLD);
        else
            receive_and_check(&array, packed, entries, 0);
        free(packed);
        array_free(&array);
        model_free(&model);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    dice.state = test_seed();
    bounds_and_packing_follow_the_type_map();
    messages_go_from_one_layout_to_another(rank_in(MPI_COMM_WORLD));
    a_short_message_fills_and_counts_its_own_elements(rank_in(MPI_COMM_WORLD));
    MPI_Finalize();
    return 0;
}
