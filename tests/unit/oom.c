/* The kernel's counts of its kills are found under both versions of control groups, and weighed. */
#include "launch/oom.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/unit.h"

static const int64_t GIB_BYTES = INT64_C(1) << 30;

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

TEST(counts_come_from_the_innermost_group_of_either_version)
{
    char folder[] = P_tmpdir "/keel-oom-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    const char *const groups[] = {"job", "job/step", "memory", "memory/job"};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        assert_int_equal(mkdir(groups[i], 0700), 0);
    write_file("job/memory.events", "oom 9\noom_kill 8\n");
    write_file("job/step/memory.events", "max 31\noom 1\noom_kill 2\noom_group_kill 0\n");
    write_file("memory/job/memory.oom_control", "oom_kill_disable 1\nunder_oom 0\noom_kill 3\n");
    write_file("vmstat", "pgfault 12\noom_kill 40\n");
    write_file("version2", "0::/job/step/task\n");
    write_file("version1", "5:cpu:/\n4:memory:/job\n0::/\n");

    assert_int_equal(oom_count_kills("version2", ".", "vmstat").in_group, 2);
    assert_int_equal(oom_count_kills("version1", ".", "vmstat").in_group, 3);
    assert_int_equal(oom_count_kills("absent", ".", "vmstat").on_node, 40);
    assert_int_equal(oom_count_kills("absent", ".", "absent").in_group, OOM_UNCOUNTED);
    assert_int_equal(oom_count_kills("absent", ".", "absent").on_node, OOM_UNCOUNTED);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static struct failure explain(struct oom_kills before, struct oom_kills after, int64_t held_gib)
{
    struct oom_facts facts = {.before = before,
                              .after = after,
                              .group_limit = 240 * GIB_BYTES,
                              .node_bytes = 256 * GIB_BYTES,
                              .rank_count = 128,
                              .held = held_gib * GIB_BYTES,
                              .most_held = 11 * GIB_BYTES,
                              .largest_rank = 37};
    struct failure failure;
    assert_true(failure_of_exit(37, SIGKILL, RANK_INITIALIZED, &failure));
    oom_explain(&facts, &failure);
    return failure;
}

TEST(a_kill_in_the_jobs_group_is_certain_and_has_its_numbers)
{
    struct failure failure = explain((struct oom_kills){2, 5}, (struct oom_kills){3, 6}, 239);
    assert_string_equal(failure.error.cause, "oom-killed");
    assert_false(failure.is_probable);
    assert_string_equal(failure.error.message, "the job's limit on this node is 240 GiB; its 128 ranks held "
                                               "239 GiB at the last look, rank 37 the most (11 GiB)");
    assert_non_null(strstr(failure.error.cure, "--ppn 64"));
}

TEST(weaker_signs_are_only_probable)
{
    struct oom_kills uncounted = {OOM_UNCOUNTED, OOM_UNCOUNTED};
    struct failure failures[] = {
        explain((struct oom_kills){OOM_UNCOUNTED, 5}, (struct oom_kills){OOM_UNCOUNTED, 6}, 100),
        explain((struct oom_kills){2, 5}, (struct oom_kills){2, 5}, 239),
        explain(uncounted, uncounted, 100),
    };
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        assert_string_equal(failures[i].error.cause, "oom-killed");
        assert_true(failures[i].is_probable);
    }
}

TEST(old_kills_and_those_of_other_groups_do_not_count)
{
    assert_string_equal(explain((struct oom_kills){2, 5}, (struct oom_kills){2, 5}, 100).error.cause,
                        "killed");
    assert_string_equal(explain((struct oom_kills){2, 5}, (struct oom_kills){2, 6}, 100).error.cause,
                        "killed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_come_from_the_innermost_group_of_either_version),
        cmocka_unit_test(a_kill_in_the_jobs_group_is_certain_and_has_its_numbers),
        cmocka_unit_test(weaker_signs_are_only_probable),
        cmocka_unit_test(old_kills_and_those_of_other_groups_do_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
