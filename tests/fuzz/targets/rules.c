/* A file of rules for `keel explain`, and after a form feed a log to try them on. */
#include "fuzz/explaining.h"

const int fuzz_quick_runs = 300;

static void require_harmless_list(const struct rules *rules)
{
    char *page = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&page, &length);
    explain_print_causes(rules, stream);
    fclose(stream);
    for (const char *at = page; *at; at++)
        REQUIRE(*at == '\n' || ((unsigned char)*at >= ' ' && *at != 0x7f));
    free(page);
}

struct error *fuzz_one(struct input input)
{
    char *feed = memchr(input.bytes, '\f', input.length);
    size_t length = feed ? (size_t)(feed - input.bytes) : input.length;
    struct rules rules = {0};
    struct error *error = rules_load(&rules, fuzz_file(input.bytes, length));
    if (!error)
        require_harmless_list(&rules);
    if (!error && feed)
        error = explain_input(&rules, (struct input){feed + 1, input.length - length - 1});
    rules_clear(&rules);
    return error;
}

/* A flood of lines that differ in a number. */
static void numbered_case(const char *head, const char *before, const char *after, int count,
                          const char *refusal)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    fputs(head, stream);
    for (int i = 0; i < count; i++)
        fprintf(stream, "%s%d%s\n", before, i, after);
    fclose(stream);
    fuzz_case(text, length, refusal);
    free(text);
}

void fuzz_setup(void)
{
    fuzz_text_case("\xef\xbb\xbf# a site's\r\n[cause disk]\r\nmeans: a disk\r\n  broke\r\nblames: node\r\n"
                   "Cure: avoid {node}\r\ncure slurm: drain it\r\nsource: a ticket\r\n"
                   "certain: disk {number} of {node} {failed|is gone} ... rank {rank}\r\nunless: retrying\r\n"
                   "[stack slurm]\r\nline: srun: error\r\n[prefix label]\r\nline: {start}[{pid} {time}]\r\n"
                   "\f[41 1700000000.5] disk 2 of n7 failed under rank 3\nsrun: error\n",
                   "the cause is disk");
    fuzz_text_case("[cause link]\nmeans: m\ncure: c\nlevel: signal\nblames: peer\n"
                   "probable: lost {peer} {/(after|at) \\d+/} .... {word}\nneeds: fatal\nsurvivable: rarely\n"
                   "needs-anywhere: exiting\n[echo gone]\nline: peer gone\n[harmless test]\nline: self-test\n"
                   "[place where]\nline: task {rank} runs on {node}\n[finish end]\nline: all done\n"
                   "[suspicious odd]\nline: oddity\n[chatter talk]\nline: debug\n"
                   "\ftask 1 runs on n1\nfatal: lost n2 after 3 tries\npeer gone\nexiting\n",
                   "the cause is link");
    fuzz_text_case("[report own]\ncertain: verdict {/(?<cause>[a-z-]+)/}: {/(?<summary>.*)/}\n"
                   "\fverdict some-cause: words\n",
                   "the cause is");
    fuzz_text_case(
        "[cause a]\nmeans: \033[2J\ncure: b\tc\ncertain: some\033 text\n[cause a]\nreplace: yes\ncure: d\n",
        NULL);
    fuzz_text_case("[cause a]\nmaens: b\n", "did you mean");

    fuzz_flood_case("[echo a]\nline: text", "{a|", 1000, "\n", "is not closed");
    fuzz_flood_case("[echo a]\nline: text{/", "(", 1000, "/}\n", "too deeply nested");
    fuzz_flood_case("[echo a]\nline: ", "x", 1000000, "\n", "at most 4096 characters");
    fuzz_flood_case("[echo a]\nline: x\n", " more\n", 10000, "", "at most 4096 characters");
    fuzz_flood_case("", "\n", 100001, "", "more than 100000 lines");
    fuzz_flood_case("[harmless a]\n", "line: x\n", 20001, "", "more than 20000 patterns");
    numbered_case("", "[echo a-long-name-", "]", 2001, "more than 2000 entries");
    numbered_case("[cause a]\n", "cure under-", ": text that takes up some room", 1000,
                  "more than 100 cures");
}
