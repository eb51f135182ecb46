/* Which node is blamed for what, on made-up clusters. */
#include "doctor/check/judgement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "support/unit.h"

enum { MOST_NODES = 64 };

static const int64_t BILLION = 1000000000;

static struct exam exams[MOST_NODES];
static struct findings findings[MOST_NODES];
static const char *names[MOST_NODES];
static struct checkup checkup = {.names = names, .exams = exams, .findings = findings};
static bool is_conclusive;

static void make_healthy(int count)
{
    const struct clock_facts clock = {.step = 30, .cost = 30};
    checkup.count = count;
    for (int node = 0; node < count; node++) {
        names[node] = "its partner";
        struct exam *exam = &exams[node];
        *exam = (struct exam){.stage = EXAM_DONE,
                              .clocks = {clock, clock},
                              .model = 7,
                              .online_cpus = 128,
                              .usable_cpus = 128,
                              .slowest_speed = BILLION + node * BILLION / 1000,
                              .memory = 256L * GIB - (int64_t)node * MIB,
                              .bandwidth = (200 + node % 7) * BILLION,
                              .locked_limit = INT64_MAX,
                              .descriptor_limit = 65536};
        int partners[MOST_CALLS];
        exam->link_count = exam_partners(node, count, partners);
        for (int i = 0; i < exam->link_count; i++)
            exam->links[i] = (struct link){partners[i], LINK_WORKS, 3000 + 1000 * i, (20 - i) * BILLION, 0};
    }
}

/* Gives every link of the node the fields of `damage` that are set. */
static void damage_links(int victim, struct link damage)
{
    for (int node = 0; node < checkup.count; node++) {
        for (struct link *link = exams[node].links; link < exams[node].links + exams[node].link_count;
             link++) {
            if (node != victim && link->partner != victim)
                continue;
            link->state = damage.state;
            link->round_trip = damage.round_trip ? damage.round_trip : link->round_trip;
            link->rate = damage.rate ? damage.rate : link->rate;
            link->skew = node == victim ? -damage.skew : damage.skew;
        }
    }
}

/* All findings, as "2 bad slow-core, 3 warning stray-load". */
static const char *verdicts(void)
{
    static char text[8192];
    memset(findings, 0, sizeof findings);
    judgement_of_nodes(&checkup);
    is_conclusive = judgement_of_links(&checkup);
    int length = 0;
    text[0] = '\0';
    for (int node = 0; node < checkup.count; node++) {
        for (const struct finding *at = findings[node].list; at < findings[node].list + findings[node].count;
             at++)
            length += snprintf(text + length, sizeof text - length, "%s%d %s %s", length ? ", " : "", node,
                               at->severity == SEVERITY_BAD ? "bad" : "warning", at->cause);
    }
    return text;
}

TEST(healthy_clusters_of_every_size_have_no_finding)
{
    for (int count = 1; count <= MOST_NODES; count++) {
        make_healthy(count);
        assert_string_equal(verdicts(), "");
        assert_true(is_conclusive);
    }
}

TEST(every_node_has_several_partners_and_no_pair_occurs_twice)
{
    for (int count = 1; count <= MOST_NODES; count++) {
        make_healthy(count);
        bool are_paired[MOST_NODES][MOST_NODES] = {0};
        int callers[MOST_NODES] = {0};
        for (int node = 0; node < count; node++) {
            for (int i = 0; i < exams[node].link_count; i++) {
                int partner = exams[node].links[i].partner;
                assert_false(partner == node || are_paired[node][partner]);
                are_paired[node][partner] = are_paired[partner][node] = true;
                callers[partner]++;
            }
        }
        for (int node = 0; node < count; node++) {
            assert_in_range(callers[node], 0, MOST_CALLS);
            assert_true(callers[node] + exams[node].link_count >= smaller(count - 1, 3));
        }
    }
}

TEST(a_node_that_falls_short_of_its_peers_is_bad_and_told_the_normal_value)
{
    make_healthy(8);
    exams[1].online_cpus = 126;
    exams[2].memory = 240L * GIB;
    exams[3].slowest_speed = BILLION / 3;
    exams[3].slowest_cpu = 17;
    exams[4].bandwidth = 60 * BILLION;
    assert_string_equal(verdicts(),
                        "1 bad missing-cores, 2 bad missing-memory, 3 bad slow-core, 4 bad slow-memory");
    assert_string_equal(findings[1].list[0].normal, "128");
    assert_string_equal(findings[3].list[0].measured,
                        "processor 17 makes 333 million multiplications a second");
}

TEST(nodes_are_compared_only_with_their_kind_and_two_prove_nothing)
{
    make_healthy(6);
    exams[0].model = 8;
    exams[0].online_cpus = 32;
    exams[1].usable_cpus = 4;
    exams[1].bandwidth = 20 * BILLION;
    exams[2].memory = 1024L * GIB;
    assert_string_equal(verdicts(), "");
    make_healthy(2);
    exams[1].online_cpus = 64;
    assert_string_equal(verdicts(), "1 warning missing-cores");
}

TEST(a_busy_node_is_not_called_bad_for_being_slow)
{
    make_healthy(8);
    exams[5].stray_load = 6400;
    exams[5].bandwidth = 20 * BILLION;
    damage_links(5, (struct link){.round_trip = 4 * MILLISECOND});
    assert_string_equal(verdicts(), "5 warning stray-load, 5 warning slow-memory, 5 warning slow-network");
}

TEST(what_a_coarse_clock_has_timed_is_not_held_against_anyone)
{
    make_healthy(8);
    exams[2].clocks[MONOTONIC_CLOCK] = (struct clock_facts){.step = 4 * MILLISECOND, .repeats = 99};
    exams[2].slowest_speed = exams[2].bandwidth = exams[2].links[0].rate = 1;
    assert_string_equal(verdicts(), "2 bad bad-node-timer");
}

TEST(a_costly_jumping_or_skewed_clock_is_a_warning)
{
    make_healthy(5);
    exams[0].clocks[MONOTONIC_CLOCK].cost = 1400;
    exams[1].clock_jump = SECOND;
    damage_links(3, (struct link){.skew = 90 * SECOND});
    assert_string_equal(verdicts(), "0 warning slow-clock, 1 warning unsteady-clock, 3 warning clock-skew");
}

TEST(a_limit_or_directory_makes_a_node_bad_only_if_most_do_better)
{
    make_healthy(3);
    for (int node = 0; node < 3; node++)
        exams[node].locked_limit = 64L * KIB;
    exams[1].descriptor_limit = 1024;
    exams[2].working_error = ETIMEDOUT;
    assert_string_equal(verdicts(),
                        "0 warning memlock-limit, 1 bad too-many-open-files, 1 warning memlock-limit, "
                        "2 bad workdir-unusable, 2 warning memlock-limit");
}

TEST(a_node_with_faulty_links_is_blamed_and_never_its_partners)
{
    const struct link damages[] = {
        {.state = LINK_SILENT}, {.state = LINK_CORRUPTS}, {.round_trip = MILLISECOND}, {.rate = BILLION}};
    for (int count = 3; count <= 20; count++) {
        for (int victim = 0; victim < count; victim++) {
            for (size_t i = 0; i < COUNT_OF(damages); i++) {
                make_healthy(count);
                damage_links(victim, damages[i]);
                char expected[40];
                snprintf(expected, sizeof expected, "%d bad %s", victim,
                         damages[i].state ? "network-failure" : "slow-network");
                assert_string_equal(verdicts(), expected);
            }
        }
    }
}

TEST(any_two_nodes_that_are_cut_off_leave_the_rest_unblamed)
{
    for (int count = 4; count <= 16; count++) {
        for (int first = 0; first < count; first++) {
            for (int second = 0; second < first; second++) {
                make_healthy(count);
                damage_links(first, (struct link){.state = LINK_SILENT});
                damage_links(second, (struct link){.state = LINK_SILENT});
                char expected[80];
                snprintf(expected, sizeof expected, "%d bad network-failure, %d bad network-failure", second,
                         first);
                assert_string_equal(verdicts(), expected);
            }
        }
    }
}

TEST(one_broken_link_blames_neither_end_and_leaves_the_check_open)
{
    for (int count = 2; count <= 8; count++) {
        make_healthy(count);
        exams[0].links[0].state = LINK_SILENT;
        assert_string_equal(verdicts(), "0 warning network-failure");
        assert_false(is_conclusive);
    }
}

TEST(a_second_measurement_clears_a_passing_slowness_but_not_wrong_bytes)
{
    make_healthy(4);
    const struct exam healthy = exams[1];
    exams[1].slowest_speed /= 4;
    exams[1].links[0].state = LINK_SILENT;
    exams[1].links[1].state = LINK_CORRUPTS;
    exam_merge(&exams[1], &healthy);
    assert_string_equal(verdicts(), "1 warning network-failure");
    assert_non_null(strstr(findings[1].list[0].measured, "wrong bytes"));
}

TEST(an_exam_survives_being_printed_and_read_among_other_lines)
{
    make_healthy(4);
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    fputs(
        "libfabric: warning\nexam 4 stage 1\nexam -1 stage 1\nexam 1 link 9 0 1 1 1\nexam 1 link 2\nexam 1\n",
        stream);
    for (exams[1].stage = EXAM_BEGUN; exams[1].stage < EXAM_DONE; exams[1].stage++)
        exam_print_stage(&exams[1], 1, stream);
    exam_print_stage(&exams[1], 1, stream);
    fclose(stream);

    struct exam read[4] = {0};
    for (char *rest = text; rest;)
        exam_take_line(read, 4, strsep(&rest, "\n"));
    free(text);
    assert_int_equal(read[1].stage, EXAM_DONE);
    for (int i = 0; i < exam_measure_count; i++)
        assert_int_equal(exam_value(&read[1], exam_measures[i].offset),
                         exam_value(&exams[1], exam_measures[i].offset));
    assert_int_equal(read[1].link_count, exams[1].link_count);
    assert_memory_equal(read[1].links, exams[1].links, sizeof read[1].links);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_clusters_of_every_size_have_no_finding),
        cmocka_unit_test(every_node_has_several_partners_and_no_pair_occurs_twice),
        cmocka_unit_test(a_node_that_falls_short_of_its_peers_is_bad_and_told_the_normal_value),
        cmocka_unit_test(nodes_are_compared_only_with_their_kind_and_two_prove_nothing),
        cmocka_unit_test(a_busy_node_is_not_called_bad_for_being_slow),
        cmocka_unit_test(what_a_coarse_clock_has_timed_is_not_held_against_anyone),
        cmocka_unit_test(a_costly_jumping_or_skewed_clock_is_a_warning),
        cmocka_unit_test(a_limit_or_directory_makes_a_node_bad_only_if_most_do_better),
        cmocka_unit_test(a_node_with_faulty_links_is_blamed_and_never_its_partners),
        cmocka_unit_test(any_two_nodes_that_are_cut_off_leave_the_rest_unblamed),
        cmocka_unit_test(one_broken_link_blames_neither_end_and_leaves_the_check_open),
        cmocka_unit_test(a_second_measurement_clears_a_passing_slowness_but_not_wrong_bytes),
        cmocka_unit_test(an_exam_survives_being_printed_and_read_among_other_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
