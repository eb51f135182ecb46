/* The shape of the launcher's tree. */
#include "launch/relay/split.h"

#include "base/numbers.h"
#include "support/unit.h"

enum { FAN_OUT = 32, NO_OWN_NODE = -1 };

static void check_split(struct node_range whole, int own_node, int fan_out)
{
    struct node_range parts[FAN_OUT + 2];
    int count = split_nodes(whole, own_node, fan_out, parts);
    assert_in_range(count, 1, fan_out + 2);
    int next = whole.first;
    for (int i = 0; i < count; i++) {
        assert_int_equal(parts[i].first, next);
        assert_true(parts[i].count > 0);
        next += parts[i].count;
        if (parts[i].first <= own_node && own_node < next)
            assert_int_equal(parts[i].count, 1);
    }
    assert_int_equal(next, whole.first + whole.count);
}

TEST(every_node_is_in_one_range_and_the_own_node_is_alone)
{
    for (int fan_out = 1; fan_out <= FAN_OUT; fan_out++) {
        for (int count = 1; count < 100; count++) {
            for (int own_node = 4; own_node <= 5 + count; own_node++)
                check_split((struct node_range){5, count}, own_node, fan_out);
        }
    }
}

static int depth_of(struct node_range whole, int own_node)
{
    struct node_range parts[FAN_OUT + 2];
    int count = split_nodes(whole, own_node, FAN_OUT, parts);
    int depth = 0;
    for (int i = 0; i < count; i++) {
        if (parts[i].first != own_node)
            depth = (int)larger(depth, 1 + depth_of(parts[i], parts[i].first));
    }
    return depth;
}

TEST(thirty_thousand_nodes_are_three_logins_away)
{
    assert_int_equal(depth_of((struct node_range){0, FAN_OUT}, NO_OWN_NODE), 1);
    assert_int_equal(depth_of((struct node_range){0, 30000}, NO_OWN_NODE), 3);
    assert_int_equal(depth_of((struct node_range){0, 30000}, 12345), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_node_is_in_one_range_and_the_own_node_is_alone),
        cmocka_unit_test(thirty_thousand_nodes_are_three_logins_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
