/* Reading limits from a made-up tree of control groups. */
#include "base/cgroup.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/unit.h"

static char folder[] = P_tmpdir "/keel-quota-XXXXXX";

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int quota_as_member_of(const char *groups)
{
    put("membership", groups);
    return cgroup_processors("membership", folder);
}

TEST(the_tightest_group_above_counts_and_is_rounded_up)
{
    mkdir("job", 0700);
    mkdir("job/step", 0700);
    put("job/step/cpu.max", "max 100000\n");
    assert_int_equal(quota_as_member_of("0::/job/step\n"), INT_MAX);
    put("job/cpu.max", "250000 100000\n");
    assert_int_equal(quota_as_member_of("0::/job/step\n"), 3);
    assert_int_equal(quota_as_member_of("0::/\n"), INT_MAX);
}

TEST(a_container_on_the_first_version_sees_its_group_at_the_top)
{
    mkdir("cpu", 0700);
    put("cpu/cpu.cfs_period_us", "50000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_as_member_of("4:cpu,cpuacct:/docker/1f\n"), INT_MAX);
    put("cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(quota_as_member_of("5:memory:/\n4:cpu,cpuacct:/docker/1f\n"), 4);
    assert_int_equal(quota_as_member_of("3:cpuset:/docker/1f\nnonsense\n"), INT_MAX);
}

TEST(a_limit_on_memory_is_read_from_either_version)
{
    mkdir("batch", 0700);
    mkdir("memory", 0700);
    put("batch/memory.max", "max\n");
    put("membership", "0::/batch\n");
    assert_int_equal(cgroup_memory("membership", folder), INT64_MAX);
    put("batch/memory.max", "8589934592\n");
    assert_int_equal(cgroup_memory("membership", folder), 8589934592);
    put("memory/memory.limit_in_bytes", "4096\n");
    put("membership", "5:memory:/slurm/job_7\n");
    assert_int_equal(cgroup_memory("membership", folder), 4096);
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
        cmocka_unit_test(the_tightest_group_above_counts_and_is_rounded_up),
        cmocka_unit_test(a_container_on_the_first_version_sees_its_group_at_the_top),
        cmocka_unit_test(a_limit_on_memory_is_read_from_either_version),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 4, FTW_DEPTH);
    return failures;
}
