/* Hashed matching finds what a walk from the oldest entry finds. */
#include "msg/match.h"
#include "support/random.h"
#include "support/unit.h"

enum { ENTRIES = 600, STEPS = 60000 };

static bool takes(struct envelope wanted, struct envelope message)
{
    return wanted.context == message.context &&
           (wanted.source == MPI_ANY_SOURCE || wanted.source == message.source) &&
           (wanted.tag == MPI_ANY_TAG || wanted.tag == message.tag);
}

static struct envelope random_envelope(struct random *random, bool is_receive)
{
    struct envelope envelope = {random_below(random, 3), random_below(random, 8), random_below(random, 30)};
    if (is_receive && random_below(random, 5) == 0)
        envelope.source = MPI_ANY_SOURCE;
    if (is_receive && random_below(random, 9) == 0)
        envelope.tag = MPI_ANY_TAG;
    return envelope;
}

struct model {
    struct match_entry entries[ENTRIES];
    int added_at[ENTRIES]; /* 0 while not in the queue */
};

static struct match_entry *oldest_match(struct model *model, struct envelope other, bool holds_receives)
{
    int oldest = -1;
    for (int i = 0; i < ENTRIES; i++) {
        struct envelope own = model->entries[i].envelope;
        bool matches = model->added_at[i] && (holds_receives ? takes(own, other) : takes(other, own));
        if (matches && (oldest < 0 || model->added_at[i] < model->added_at[oldest]))
            oldest = i;
    }
    return oldest < 0 ? NULL : &model->entries[oldest];
}

static void compare_with_model(bool holds_receives)
{
    static struct model model;
    model = (struct model){0};
    struct random random = {test_seed()};
    struct match_queue queue;
    match_init(&queue);
    for (int step = 1; step <= STEPS; step++) {
        bool is_filling = step / 3000 % 2 == 0;
        int i = random_below(&random, ENTRIES);
        if (!model.added_at[i] && (is_filling || random_below(&random, 50) == 0)) {
            model.entries[i].envelope = random_envelope(&random, holds_receives);
            model.added_at[i] = step;
            match_append(&queue, &model.entries[i]);
        } else if (model.added_at[i] && !is_filling) {
            model.added_at[i] = 0;
            match_remove(&queue, &model.entries[i]);
        }
        struct envelope other = random_envelope(&random, !holds_receives);
        struct match_entry *found =
            holds_receives ? match_find_receive(&queue, other) : match_find_message(&queue, other);
        assert_ptr_equal(found, oldest_match(&model, other, holds_receives));
        if (found && random_below(&random, 3) == 0) {
            model.added_at[found - model.entries] = 0;
            match_remove(&queue, found);
        }
    }
    match_destroy(&queue);
}

TEST(a_message_finds_the_oldest_receive_that_takes_it)
{
    compare_with_model(true);
}

TEST(a_receive_finds_the_oldest_message_that_it_takes)
{
    compare_with_model(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_finds_the_oldest_receive_that_takes_it),
        cmocka_unit_test(a_receive_finds_the_oldest_message_that_it_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
