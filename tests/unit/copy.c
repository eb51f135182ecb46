/* Every kind of store copies exactly the bytes asked for, at any alignment. */
#include <string.h>

#include "base/copy.h"
#include "support/random.h"
#include "support/unit.h"

enum { ROOM = 3 * COPY_SHARED_FROM };

TEST(a_round_trip_changes_only_the_bytes_asked_for)
{
    static char from[ROOM], shared[ROOM], to[ROOM], wanted[ROOM];
    struct random random = {test_seed()};
    struct store_race race = {0};
    for (int trial = 0; trial < 2000; trial++) {
        int bytes = random_between(&random, COPY_SHARED_FROM, 2 * COPY_SHARED_FROM);
        int source = random_below(&random, 200);
        int middle = random_below(&random, 200);
        int target = random_below(&random, 200);
        for (int i = 0; i < ROOM; i++)
            from[i] = (char)random_next(&random);

        memcpy(wanted, shared, ROOM);
        memcpy(wanted + middle, from + source, bytes);
        race.lead = (int8_t)random_below(&random, 2);
        race.advice = random_between(&random, STORES_UNDECIDED, STORES_MEMCPY);
        copy_to_shared(&race, shared + middle, from + source, bytes);
        assert_int_equal(memcmp(shared, wanted, ROOM), 0);

        memcpy(wanted, to, ROOM);
        memcpy(wanted + target, from + source, bytes);
        copy_from_shared(to + target, shared + middle, bytes, trial % 2 ? 0 : INT64_MAX);
        assert_int_equal(memcmp(to, wanted, ROOM), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_round_trip_changes_only_the_bytes_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
