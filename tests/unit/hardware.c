/* Finding a binding's place in a made-up sysfs: two packages of four cores with two threads each, in which
 * threads n and n + 8 share a core, and each pair of cores has an L3 cache. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "mpi/comm/hardware.h"
#include "support/unit.h"

static char folder[] = "/tmp/keel-hardware-XXXXXX";

static void write_file(int cpu, const char *name, const char *line)
{
    char path[256];
    snprintf(path, sizeof path, "%s/cpu%d/%s", folder, cpu, name);
    for (char *slash = strchr(path + strlen(folder), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

static void write_list(int cpu, const char *name, int cores)
{
    char list[64];
    int first = cpu % 8 / cores * cores;
    if (cores == 1)
        snprintf(list, sizeof list, "%d,%d", first, first + 8);
    else
        snprintf(list, sizeof list, "%d-%d,%d-%d", first, first + cores - 1, first + 8, first + cores + 7);
    write_file(cpu, name, list);
}

static int make_sysfs(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(folder));
    for (int cpu = 0; cpu < 16; cpu++) {
        write_list(cpu, "topology/core_siblings_list", 4);
        write_list(cpu, "topology/thread_siblings_list", 1);
        write_list(cpu, cpu % 8 < 4 ? "node0/cpulist" : "node1/cpulist", 4);
        write_file(cpu, "cache/index0/level", "1");
        write_file(cpu, "cache/index0/type", "Data");
        write_list(cpu, "cache/index0/shared_cpu_list", 1);
        write_file(cpu, "cache/index1/level", "1");
        write_file(cpu, "cache/index1/type", "Instruction");
        write_list(cpu, "cache/index1/shared_cpu_list", 2);
        write_file(cpu, "cache/index2/level", "3");
        write_file(cpu, "cache/index2/type", "Unified");
        write_list(cpu, "cache/index2/shared_cpu_list", 2);
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_sysfs(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct hardware_place locate(int one, int other)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(one, &set);
    CPU_SET(other, &set);
    return hardware_locate_set(folder, &set, sizeof set);
}

TEST(one_thread_is_in_one_part_of_every_level)
{
    struct hardware_place place = locate(15, 15);
    assert_int_equal(place.parts[LEVEL_PACKAGE], 4);
    assert_int_equal(place.parts[LEVEL_NUMA_NODE], 4);
    assert_int_equal(place.parts[LEVEL_L3_CACHE], 6);
    assert_int_equal(place.parts[LEVEL_L1_CACHE], 7);
    assert_int_equal(place.parts[LEVEL_CORE], 7);
    assert_int_equal(place.parts[LEVEL_THREAD], 15);
}

TEST(a_wider_binding_is_spread_over_the_smaller_parts)
{
    assert_int_equal(locate(2, 10).parts[LEVEL_CORE], 2);
    assert_int_equal(locate(2, 10).parts[LEVEL_THREAD], HARDWARE_SPREAD);
    assert_int_equal(locate(2, 11).parts[LEVEL_L3_CACHE], 2);
    assert_int_equal(locate(2, 11).parts[LEVEL_CORE], HARDWARE_SPREAD);
    assert_int_equal(locate(3, 4).parts[LEVEL_PACKAGE], HARDWARE_SPREAD);
    assert_int_equal(locate(3, 4).parts[LEVEL_MACHINE], 0);
}

TEST(what_the_kernel_does_not_tell_is_unknown)
{
    assert_int_equal(locate(0, 0).parts[LEVEL_L2_CACHE], HARDWARE_UNKNOWN);
    assert_int_equal(locate(0, 0).parts[LEVEL_DIE], HARDWARE_UNKNOWN);
    assert_int_equal(locate(99, 99).parts[LEVEL_PACKAGE], HARDWARE_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_is_in_one_part_of_every_level),
        cmocka_unit_test(a_wider_binding_is_spread_over_the_smaller_parts),
        cmocka_unit_test(what_the_kernel_does_not_tell_is_unknown),
    };
    return cmocka_run_group_tests(tests, make_sysfs, remove_sysfs);
}
