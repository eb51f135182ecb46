/* Finding phrases in logs, whatever their size and condition. */
#include "doctor/log/scan.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/numbers.h"
#include "support/random.h"
#include "support/unit.h"

enum { MOST_HITS = 100000 };

/* The log of the test that is running, and what its latest scan found. */
static FILE *log_file;
static char log_path[64];
static struct log_summary summary;
static struct log_hit hits[MOST_HITS];
static size_t hit_count;
static char last_text[3 * LOG_CONTEXT];

static void start_log(void)
{
    if (log_file)
        fclose(log_file);
    log_file = fdopen(memfd_create("log", 0), "w+");
    snprintf(log_path, sizeof log_path, "/proc/self/fd/%d", fileno(log_file));
}

static void repeat(const char *text, int times)
{
    for (int i = 0; i < times; i++)
        fputs(text, log_file);
}

static void remember(const struct log_hit *hit, __attribute__((unused)) void *context)
{
    assert_true(hit_count < MOST_HITS);
    hits[hit_count++] = *hit;
    snprintf(last_text, sizeof last_text, "%.*s", (int)hit->length, hit->text);
}

static struct error *try_scan(const char *path, const struct log_phrase *phrases, size_t count)
{
    struct log_phrases *set;
    assert_null(log_phrases_new(phrases, count, &set));
    fflush(log_file);
    hit_count = 0;
    struct error *error = log_scan(path, set, remember, NULL, &summary);
    log_phrases_free(set);
    return error;
}

static void scan_for(const char *piece, const char *companion)
{
    assert_null(try_scan(log_path, &(struct log_phrase){{piece, companion}}, 1));
}

static void assert_error(struct error *error, const char *fragment)
{
    assert_non_null(error);
    assert_non_null(strstr(error->message, fragment));
    error_free(error);
}

TEST(terminal_codes_and_stray_bytes_go_and_lines_keep_their_numbers)
{
    static const char bytes[] =
        "\xef\xbb\xbf"
        "one \r\n\r\n50%\r\x1b[2K\x1b]0;a title\aout\xc2\xa0of\t\x1b[1;31mme\0m\xff\x1bory"
        "\x1b(B\x1b[m \x1b]8;;file:///x\x1b\\here\x1b]8;;\x1b\\\x7f\r\n";
    start_log();
    fwrite(bytes, 1, sizeof bytes - 1, log_file);
    scan_for("Out Of Memory", NULL);
    assert_int_equal(hit_count, 1);
    assert_string_equal(last_text, "one\n\n50% out of memory here\n");
    assert_int_equal(hits[0].line, 3);
    assert_int_equal(summary.lines, 3);
}

TEST(a_title_that_never_ends_does_not_swallow_the_log)
{
    start_log();
    repeat("\x1b]0;", 1);
    repeat("step done ", 200);
    repeat("bus error", 1);
    scan_for("bus error", NULL);
    assert_int_equal(hit_count, 1);
}

TEST(a_copy_with_other_line_ends_has_the_same_checksum)
{
    start_log();
    repeat("a line\n", 100000);
    scan_for("error", NULL);
    struct log_summary plain = summary;
    start_log();
    repeat("a line\r\n", 100000);
    scan_for("error", NULL);
    assert_int_equal(summary.checksum, plain.checksum);
    start_log();
    repeat("a lane\n", 100000);
    scan_for("error", NULL);
    assert_int_not_equal(summary.checksum, plain.checksum);
}

/* Where `word` starts if it ends at text[end], or -1. */
static int start_of(const char *text, int end, const char *word)
{
    if (isspace(text[end - 1]))
        return -1;
    for (size_t left = strlen(word); left > 0; left--) {
        while (end > 0 && isspace(text[end - 1]))
            end--;
        if (end == 0 || tolower(text[--end]) != word[left - 1])
            return -1;
    }
    return end;
}

TEST(hits_are_those_of_a_plain_search)
{
    enum { WORDS = 12, LENGTH = 600000 };
    static char text[LENGTH + 1];
    struct random random = {test_seed()};
    print_message("seed %llu\n", (unsigned long long)test_seed());
    for (int i = 0; i < LENGTH; i++) {
        bool after_blank = i > 0 && text[i - 1] == ' ';
        text[i] = "abcABC \n"[random_below(&random, after_blank ? 7 : 8)];
    }
    /* Long gaps in the middle of a word. */
    for (size_t start = 5000; start < LENGTH; start += 5000) {
        size_t gap = random_below(&random, 2000);
        memset(text + start, 'a', 7 + gap);
        memset(text + start + 3, '\n', gap);
        text[start + 6 + gap] = 'b';
    }
    /* Some end in others, and one is there twice. */
    static const char *const words[WORDS] = {"abcabca",  "cabcabca", "acabcabca", "abcabcab",
                                             "aaaaaab",  "baaaaaab", "abababab",  "abcabca",
                                             "ccbbaacc", "bcabcab",  "cbacbacba", "bbbbbbc"};
    struct log_phrase phrases[WORDS];
    for (int i = 0; i < WORDS; i++)
        phrases[i] = (struct log_phrase){{words[i]}};
    start_log();
    repeat(text, 1);
    assert_null(try_scan(log_path, phrases, WORDS));

    size_t expected = 0;
    for (int end = 1; end <= LENGTH; end++) {
        for (int i = 0; i < WORDS; i++)
            expected += start_of(text, end, words[i]) >= 0;
    }
    assert_int_equal(hit_count, expected);

    static uint64_t lines[LENGTH] = {1};
    for (int i = 1; i < LENGTH; i++)
        lines[i] = lines[i - 1] + (text[i - 1] == '\n');
    for (const struct log_hit *hit = hits; hit < hits + hit_count; hit++) {
        int end = (int)(hit->offset + hit->end - hit->start);
        assert_int_equal(hit->offset, start_of(text, end, words[hit->phrase]));
        assert_int_equal(hit->line, lines[hit->offset]);
        assert_int_equal(hit->start, smaller(LOG_CONTEXT, (int64_t)hit->offset));
        assert_int_equal(hit->length - hit->end, smaller(LOG_CONTEXT, LENGTH - end));
    }
}

TEST(a_phrase_needs_all_its_pieces_nearby)
{
    start_log();
    repeat("open: cannot allocate memory\n", 1);
    repeat(".", 2 * LOG_NEAR);
    repeat("cannot allocate memory in reg_mr\n", 1);
    repeat(".", 2 * LOG_NEAR);
    repeat("fork: cannot allocate memory\n", 1);
    scan_for("reg_mr", "cannot allocate memory");
    assert_int_equal(hit_count, 1);
    assert_int_equal(hits[0].line, 2);
}

TEST(a_flood_is_sampled_and_hides_neither_another_phrase_nor_the_tail)
{
    enum { HALF = 100000 };
    static const char echo[] = "rank 7 died from signal 15\n";
    static const struct log_phrase phrases[] = {{{"died from signal"}}, {{"died from signal", "signal 11"}}};
    start_log();
    repeat(echo, HALF);
    repeat("rank 8 died from signal 11\n", 1);
    repeat(echo, HALF);
    assert_null(try_scan(log_path, phrases, 2));

    size_t in_tail = 0;
    size_t causes = 0;
    for (const struct log_hit *hit = hits; hit < hits + hit_count; hit++) {
        in_tail += hit->offset >= summary.bytes - 1000 * strlen(echo);
        causes += hit->phrase == 1 && hit->line == HALF + 1;
    }
    assert_int_equal(causes, 1);
    assert_int_equal(in_tail, 1000);
    assert_int_equal(hits[LOG_FIRST_HITS - 1].line, LOG_FIRST_HITS);
    assert_int_equal(hits[hit_count - 1].line, 2 * HALF + 1);
    assert_true(hit_count < HALF / 20);
}

/* Returns the archive's size. */
static long start_archive(int lines)
{
    start_log();
    gzFile archive = gzopen(log_path, "wb");
    for (int i = 0; i < lines; i++)
        gzprintf(archive, "step %d%s\n", i, i == lines / 3 ? ": bus error" : "");
    gzclose(archive);
    fseek(log_file, 0, SEEK_END);
    return ftell(log_file);
}

TEST(an_archive_gives_what_it_can_and_says_when_that_is_not_all)
{
    for (int lines = 300; lines <= 30000; lines *= 100) {
        long size = start_archive(lines);
        scan_for("bus error", NULL);
        assert_int_equal(summary.lines, lines);
        assert_string_equal(summary.damage, "");

        fseek(log_file, size - 8, SEEK_SET); /* its checksum */
        repeat("????", 1);
        scan_for("bus error", NULL);
        assert_int_equal(summary.lines, lines);
        assert_non_null(strstr(summary.damage, "damaged"));

        assert_int_equal(ftruncate(fileno(log_file), size * 2 / 3), 0);
        scan_for("bus error", NULL);
        assert_int_equal(hit_count, 1);
        assert_non_null(strstr(summary.damage, "cut short"));
    }
}

TEST(an_empty_log_has_no_lines)
{
    start_log();
    scan_for("error", NULL);
    assert_int_equal(summary.bytes, 0);
    assert_int_equal(summary.lines, 0);
}

TEST(what_cannot_be_read_or_searched_for_is_refused)
{
    struct log_phrase phrase = {{"error"}};
    start_log();
    repeat("\x28\xb5\x2f\xfd...", 1);
    assert_error(try_scan(log_path, &phrase, 1), "compressed with zstd");
    assert_error(try_scan("/", &phrase, 1), "Is a directory");
    assert_error(try_scan("/no/such/log", &phrase, 1), "No such file");

    struct log_phrases *set;
    assert_error(log_phrases_new(&(struct log_phrase){{" \n"}}, 1, &set), "no fixed text");
    static char endless[200000];
    memset(endless, 'x', sizeof endless - 1);
    assert_error(log_phrases_new(&(struct log_phrase){{endless}}, 1, &set), "more than 131072 characters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terminal_codes_and_stray_bytes_go_and_lines_keep_their_numbers),
        cmocka_unit_test(a_title_that_never_ends_does_not_swallow_the_log),
        cmocka_unit_test(a_copy_with_other_line_ends_has_the_same_checksum),
        cmocka_unit_test(hits_are_those_of_a_plain_search),
        cmocka_unit_test(a_phrase_needs_all_its_pieces_nearby),
        cmocka_unit_test(a_flood_is_sampled_and_hides_neither_another_phrase_nor_the_tail),
        cmocka_unit_test(an_archive_gives_what_it_can_and_says_when_that_is_not_all),
        cmocka_unit_test(an_empty_log_has_no_lines),
        cmocka_unit_test(what_cannot_be_read_or_searched_for_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
