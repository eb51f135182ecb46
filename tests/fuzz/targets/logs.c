/* A job's log, plain or gzipped, explained by Keel's own rules. */
#include <zlib.h>

#include "base/numbers.h"
#include "fuzz/explaining.h"

const int fuzz_quick_runs = 25;

static struct rules rules;

struct error *fuzz_one(struct input input)
{
    return explain_input(&rules, input);
}

static void gzipped_case(const char *text, const char *refusal)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };
    unsigned char archive[KIB];
    z_stream stream = {
        .next_in = (Bytef *)text, .avail_in = strlen(text), .next_out = archive, .avail_out = sizeof archive};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    fuzz_case(archive, stream.total_out, refusal);
    deflateEnd(&stream);
}

void fuzz_setup(void)
{
    static const char crash[] =
        "step 12\r\n\033[31mc1.site: rank 13 died from signal 11 and dumped core\033[0m\n"
        "c0.site: rank 2 died from signal 15 \033]0;title\a\xc2\x9b\xff\n";
    REQUIRE(!rules_load(&rules, RULES_FOLDER));
    fuzz_text_case(crash, "app-segfault");
    gzipped_case(crash, "app-segfault");
    fuzz_text_case(
        "slurmstepd: error: *** JOB 7 ON nid3 CANCELLED AT 2024-02-29T23:59:60 DUE TO NODE FAILURE, "
        "SEE SLURMCTLD LOG FOR DETAILS ***\nsrun: error: Node failure on nid4\n",
        "node-failure");
    fuzz_text_case(
        "keel: the job failed: rank 37 on nid3 was killed for running out of memory   [oom-killed]\n"
        "  when:   after 2 h 14 min, first of 5120 ranks to fail\n  try:    fewer ranks\n",
        "oom-killed");
    fuzz_text_case("iteration 1\niteration 2\n", NULL);
    fuzz_text_case("\x28\xb5\x2f\xfd", "only gzip is read");

    fuzz_flood_case("", "one line without an end ", 50000, crash, "app-segfault");
}
