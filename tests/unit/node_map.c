/* Node maps, and reading them from PMI_process_mapping. */
#include "base/node_map.h"

#include <string.h>

#include "boot/pmi/mapping.h"
#include "support/unit.h"

/* `nodes` has a digit for each rank. */
static void check_map(const struct node_map *map, const char *nodes)
{
    int size = (int)strlen(nodes);
    for (int rank = 0; rank < size; rank++)
        assert_int_equal(node_map_find(map, rank), nodes[rank] - '0');
    int listed = 0;
    for (int node = 0; node < map->node_count; node++) {
        struct ranks ranks = {0};
        node_map_list_ranks(map, node, size, &ranks);
        assert_true(ranks.size > 0);
        for (int i = 0; i < ranks.size; i++) {
            assert_int_equal(nodes[ranks_at(&ranks, i)] - '0', node);
            assert_true(i == 0 || ranks_at(&ranks, i - 1) < ranks_at(&ranks, i));
        }
        listed += ranks.size;
        ranks_clear(&ranks);
    }
    assert_int_equal(listed, size);
}

static void check_mapping(const char *text, const char *nodes)
{
    struct node_map map = {0};
    assert_true(mapping_parse(text, (int)strlen(nodes), &map));
    check_map(&map, nodes);
    node_map_clear(&map);
}

TEST(equal_nodes_in_a_row_share_a_block)
{
    struct node_map map = {0};
    for (int node = 0; node < 3; node++)
        node_map_append(&map, node, 1, 2);
    assert_int_equal(map.block_count, 1);
    node_map_append(&map, 3, 1, 1);
    node_map_append(&map, 1, 2, 1);
    check_map(&map, "001122312");
    check_map(&map, "001122312001");
    node_map_clear(&map);
}

TEST(blocks_place_ranks_and_repeat)
{
    check_mapping("(vector,(0,1,1))", "0000");
    check_mapping("(vector,(0,3,2))", "001122");
    check_mapping("(vector,(0,3,1))", "01201201");
    check_mapping("(vector,(0,1,3),(1,2,1))", "0001200012");
    check_mapping("(vector,(0,3,1),(0,2,1),(0,1,2))", "0120100");
    check_mapping(" ( vector , (0, 2, 2) ) ", "0011");
}

TEST(bare_nodes_and_repeated_groups_are_read)
{
    check_mapping("(vector,0,1,1,0,2)", "01102");
    check_mapping("(vector,[(0,2,1)]x3,(2,1,2))", "01010122");
    check_mapping("(vector,(0,1,2),[1,(2,2,2)]x2,0,[1,0]x2)", "00122331223301010");
}

TEST(places_that_no_rank_fills_are_no_nodes)
{
    check_mapping("(vector,(0,8,4))", "000011");
    check_mapping("(vector,(0,2,1),(2,6,2),(9,1,1))", "01");
    check_mapping("(vector,(0,2147483647,2147483647))", "000");
    check_mapping("(vector,[0,1]x2147483647)", "010");
}

TEST(a_million_ranks_take_few_blocks)
{
    struct node_map map = {0};
    assert_true(mapping_parse("(vector,(0,8192,128))", 1000000, &map));
    assert_int_equal(map.block_count, 2);
    assert_int_equal(map.node_count, 7813);
    assert_int_equal(node_map_find(&map, 999999), 7812);
    node_map_clear(&map);
}

TEST(what_cannot_be_used_leaves_no_map)
{
    static const char *const texts[] = {
        "",
        "(vector)",
        "(vector,)",
        "(matrix,(0,1,1))",
        "(vector,(0,2,2)",
        "(vector,(0,2",
        "(vector,(0,0,1))",
        "(vector,(0,1,0))",
        "(vector,(-1,1,1))",
        "(vector,(0,1,99999999999999999999))",
        "(vector,[0,1])",
        "(vector,[0,1]x0)",
        "(vector,[[0]x2]x2)",
        "(vector,1,0)",
        "(vector,0,2)",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct node_map map = {0};
        assert_false(mapping_parse(texts[i], 4, &map));
        assert_int_equal(map.block_count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_nodes_in_a_row_share_a_block),
        cmocka_unit_test(blocks_place_ranks_and_repeat),
        cmocka_unit_test(bare_nodes_and_repeated_groups_are_read),
        cmocka_unit_test(places_that_no_rank_fills_are_no_nodes),
        cmocka_unit_test(a_million_ranks_take_few_blocks),
        cmocka_unit_test(what_cannot_be_used_leaves_no_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
