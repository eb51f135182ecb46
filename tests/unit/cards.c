/* Choosing among network cards, on a made-up node: four NUMA nodes of two CPUs, numbered with a gap, in two
 * sockets. The first socket has two cards on its node 0, the second one card on its node 8. */
#include "transport/ofi/cards.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/unit.h"

static char folder[] = P_tmpdir "/keel-cards-XXXXXX";

static const struct card cards[] = {{true, 0, 0x1a, 0, 0}, {true, 1, 0xc1, 0, 0}, {true, 0, 0x1a, 0, 1}};

static void put(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void put_node(int node, int first_cpu, const char *distances)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "devices/system/node/node%d/distance", node);
    put(path, distances);
    for (int cpu = first_cpu; cpu < first_cpu + 2; cpu++) {
        snprintf(path, sizeof path, "devices/system/node/node%d/cpu%d", node, cpu);
        put(path, "");
    }
}

static int make_machine(void **unused)
{
    (void)unused;
    put_node(0, 0, "10 12 32 32\n");
    put_node(1, 2, "12 10 32 32\n");
    put_node(8, 4, "32 32 10 12\n");
    put_node(9, 6, "32 32 12 10\n");
    put("bus/pci/devices/0000:1a:00.0/numa_node", "0\n");
    put("bus/pci/devices/0000:1a:00.1/numa_node", "0\n");
    put("bus/pci/devices/0001:c1:00.0/numa_node", "8\n");
    put("bus/pci/devices/0000:05:00.0/numa_node", "-1\n");
    return 0;
}

static int choice(const struct card *three, int first_cpu, int last_cpu, int turn)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int cpu = first_cpu; cpu <= last_cpu; cpu++)
        CPU_SET(cpu, &cpus);
    return cards_choose(folder, three, 3, &cpus, turn);
}

TEST(bound_ranks_share_the_cards_of_their_own_socket_evenly)
{
    const int wanted[] = {0, 2, 0, 2, 1, 1, 1, 1};
    for (int rank = 0; rank < 8; rank++)
        assert_int_equal(choice(cards, rank, rank, rank), wanted[rank]);
}

TEST(unbound_ranks_are_dealt_out_among_all_cards)
{
    for (int rank = 0; rank < 6; rank++)
        assert_int_equal(choice(cards, 0, 7, rank), rank % 3);
}

TEST(cards_of_unknown_place_count_as_equally_far)
{
    const struct card unknown[] = {{0}, {true, 0, 0x05, 0, 0}, {true, 0, 0x77, 0, 0}};
    for (int rank = 0; rank < 6; rank++)
        assert_int_equal(choice(unknown, 0, 0, rank), rank % 3);
    const struct card mixed[] = {unknown[0], cards[1], unknown[1]};
    assert_int_equal(choice(mixed, 0, 0, 0), 1);
}

TEST(a_card_is_found_on_the_bus_by_its_name)
{
    put("class/infiniband/mlx5_1/node_type", "");
    assert_int_equal(symlink("../../../0001:c1:00.2", "class/infiniband/mlx5_1/device"), 0);
    struct card card = cards_locate(folder, "mlx5_1");
    assert_true(card.is_known && card.domain == 1 && card.bus == 0xc1 && card.function == 2);
    assert_false(cards_locate(folder, "mlx5_2").is_known);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bound_ranks_share_the_cards_of_their_own_socket_evenly),
        cmocka_unit_test(unbound_ranks_are_dealt_out_among_all_cards),
        cmocka_unit_test(cards_of_unknown_place_count_as_equally_far),
        cmocka_unit_test(a_card_is_found_on_the_bus_by_its_name),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, make_machine, NULL);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
