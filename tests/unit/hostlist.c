/* Expanding and folding lists of hosts. */
#include "launch/planner/hostlist.h"

#include <stdio.h>
#include <string.h>

#include "launch/planner/roster.h"
#include "support/random.h"
#include "support/unit.h"

enum { MOST_NAMES = 40, NAME_ROOM = 64 };

struct transcript {
    char text[MOST_NAMES * NAME_ROOM];
};

static void note(void *context, const struct mention *mention)
{
    struct transcript *transcript = context;
    FILE *stream = fmemopen(transcript->text, sizeof transcript->text, "a");
    fputs(transcript->text[0] ? " " : "", stream);
    if (mention->user)
        fprintf(stream, "%s@", mention->user);
    fputs(mention->name, stream);
    if (mention->slots)
        fprintf(stream, ":%d", mention->slots);
    fclose(stream);
}

static void assert_expands(const char *list, const char *names)
{
    struct transcript transcript = {0};
    assert_null(hostlist_expand(list, MOST_HOSTS, note, &transcript));
    assert_string_equal(transcript.text, names);
}

static void assert_refused(const char *list, const char *fragment)
{
    struct transcript transcript = {0};
    struct error *error = hostlist_expand(list, MOST_HOSTS, note, &transcript);
    assert_non_null(error);
    if (!strstr(error->message, fragment))
        fail_msg("'%s' is not in: %s", fragment, error->message);
    assert_string_equal(transcript.text, "");
    error_free(error);
}

static void assert_folds_to_itself(const char *list)
{
    struct roster roster = {0};
    assert_null(roster_add_list(&roster, list));
    assert_string_equal(roster_text(&roster).text, list);
    roster_clear(&roster);
}

TEST(ranges_keep_their_zeros_and_their_order)
{
    assert_expands("nid[0001-0003,0007]", "nid0001 nid0002 nid0003 nid0007");
    assert_expands("n[9-11,2],m[099-100]", "n9 n10 n11 n2 m099 m100");
    assert_expands("r[1-2]n[0,5].ib", "r1n0.ib r1n5.ib r2n0.ib r2n5.ib");
    assert_expands("10.0.0.[1-2]", "10.0.0.1 10.0.0.2");
}

TEST(a_user_and_a_count_go_with_every_name_of_their_item)
{
    assert_expands("me@n[1-2]:4,x", "me@n1:4 me@n2:4 x");
}

TEST(blanks_and_spare_commas_only_separate)
{
    assert_expands(" a, b,,c\r\nd,", "a b c d");
    assert_expands("", "");
}

TEST(what_cannot_be_a_name_is_refused_with_the_place)
{
    assert_refused("a,b;c", "'b;c' cannot name a host: at character 2");
    assert_refused("-v", "character 1");
    assert_refused("n[1-2", "character 6, ',' or ']'");
    assert_refused("n1]", "character 3");
    assert_refused("n[]", "character 3, a number");
    assert_refused("n[1-]", "character 5, a number");
    assert_refused("n[[1]]", "character 3, a number");
    assert_refused("n[1,5-3]", "character 5, the range runs backwards");
    assert_refused(":4", "character 1");
    assert_refused("-l@a", "name of a user");
    assert_refused("fe80::1", "more than one ':'");
    assert_refused("a:0", "not '0'");
    assert_refused("a:", "not ''");
    assert_refused("a:4x", "not '4x'");
    assert_refused("a:99999999999999999999", "from 1 to 1048576");
}

TEST(a_list_past_the_limit_is_refused_before_any_name_is_made)
{
    assert_refused("nid[1-99999999999]", "most hosts, 1048576");
    assert_refused("a[1-9999999999][1-9999999999][1-9999999999]", "most hosts");
    assert_refused("a[1-1000000],b[1-1000000]", "'b[1-1000000]'");
    assert_refused("a[1-9999999999999999999]", "up to 18 digits");
}

TEST(a_name_has_at_most_253_characters_once_expanded)
{
    char list[300];
    char name[300];
    snprintf(list, sizeof list, "%0251d[99]", 0);
    snprintf(name, sizeof name, "%0251d99", 0);
    assert_expands(list, name);
    snprintf(list, sizeof list, "%0251d[99-100]", 0);
    assert_refused(list, "past 253");
}

TEST(names_fold_as_slurm_writes_them)
{
    assert_folds_to_itself("nid[0001-0004,0007]");
    assert_folds_to_itself("n[8-12],login,m[1,01,3-4].cluster2");
    assert_folds_to_itself("r1n[1-2],r2n[1-2]");
}

static void make_name(struct random *random, char name[NAME_ROOM], int *number)
{
    static const char *const prefixes[] = {"n", "n1", "r2n", ""};
    static const char *const suffixes[] = {"", "-ib0", ".x"};
    static int prefix, suffix, width;
    if (random_below(random, 4) == 0) {
        prefix = random_below(random, COUNT_OF(prefixes));
        suffix = random_below(random, COUNT_OF(suffixes));
        width = random_below(random, 8) == 0 ? random_between(random, 16, 20) : random_below(random, 4);
    }
    *number = random_below(random, 4) == 0 ? random_below(random, 110) : *number + 1;
    snprintf(name, NAME_ROOM, "%s%0*d%s", prefixes[prefix], width, *number, suffixes[suffix]);
}

TEST(any_names_fold_to_a_list_that_expands_to_them)
{
    struct random random = {test_seed()};
    print_message("seed %llu\n", (unsigned long long)test_seed());
    for (int trial = 0, number = 0; trial < 2000; trial++) {
        char storage[MOST_NAMES][NAME_ROOM];
        const char *names[MOST_NAMES];
        struct transcript wanted = {0};
        int count = random_below(&random, MOST_NAMES);
        for (int i = 0; i < count; i++) {
            make_name(&random, storage[i], &number);
            names[i] = storage[i];
            note(&wanted, &(struct mention){.name = names[i]});
        }
        char *list = hostlist_fold(names, count);
        assert_expands(list, wanted.text);
        free(list);
    }
}

TEST(a_host_is_the_same_in_another_letter_case_and_without_its_domain)
{
    struct roster roster = {0};
    assert_null(roster_add_list(&roster, "n1.east,N1,n1.west,n10,n1.EAST:3"));
    assert_string_equal(roster_text(&roster).text, "n1.east,n1.west,n10");
    assert_int_equal(roster.hosts[0]->slots, 5);
    assert_int_equal(roster.turn_count, 4);
    roster_clear(&roster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_keep_their_zeros_and_their_order),
        cmocka_unit_test(a_user_and_a_count_go_with_every_name_of_their_item),
        cmocka_unit_test(blanks_and_spare_commas_only_separate),
        cmocka_unit_test(what_cannot_be_a_name_is_refused_with_the_place),
        cmocka_unit_test(a_list_past_the_limit_is_refused_before_any_name_is_made),
        cmocka_unit_test(a_name_has_at_most_253_characters_once_expanded),
        cmocka_unit_test(names_fold_as_slurm_writes_them),
        cmocka_unit_test(any_names_fold_to_a_list_that_expands_to_them),
        cmocka_unit_test(a_host_is_the_same_in_another_letter_case_and_without_its_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
