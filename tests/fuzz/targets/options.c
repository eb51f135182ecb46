/* Settings (s), and the command lines of `keel run` (k) and mpiexec (m). Each line is a variable or a word.
 * What follows a form feed is in the only file that a command line can name, "file".
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"
#include "cli/parse.h"
#include "fuzz/fuzz.h"
#include "launch/format.h"

const int fuzz_quick_runs = 1500;

static char folder[] = "/tmp/keel-fuzz-XXXXXX";

static char **split_lines(char *text)
{
    char **lines = memory_zeroed(strlen(text) + 2, sizeof *lines);
    for (char **line = lines; text; line++)
        *line = strsep(&text, "\n");
    return lines;
}

static void require_round_trip(const struct setting *setting)
{
    int64_t value = *setting->value;
    char *variables[] = {format_string("%s=%lld", setting->name, (long long)value), NULL};
    environ = variables;
    REQUIRE(value >= 0 && !settings_load() && *setting->value == value);
    free(variables[0]);
}

static struct error *read_settings(char **variables)
{
    char **before = environ;
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (setting->kind != SETTING_BYTES && setting->kind != SETTING_NUMBER)
            continue;
        environ = variables;
        struct error *error = settings_load();
        if (!error)
            require_round_trip(setting);
        environ = before;
        if (error) {
            REQUIRE(strcmp(error->cause, "bad-setting") == 0 && strncmp(error->message, "KEEL_", 5) == 0);
            return error;
        }
    }
    return NULL;
}

static void require_sense(const struct invocation *invocation)
{
    const struct order *order = &invocation->order;
    REQUIRE(invocation->options.timeout >= 0 && invocation->options.kill_after >= 0);
    REQUIRE(order->node_count >= 0 && order->ranks_per_node >= 0 && order->universe_size >= 0);
    for (int i = 0; i < order->program_count; i++) {
        REQUIRE(order->programs[i].rank_count >= 0 && order->programs[i].rank_count <= MOST_RANKS);
        REQUIRE(order->programs[i].arguments.length > 0 || invocation->task != TASK_RUN);
    }
}

static struct error *read_command_line(char **words, enum dialect dialect)
{
    struct invocation invocation = {.dialect = dialect};
    struct error *error = parse_command_line(words, &invocation);
    if (!error)
        require_sense(&invocation);
    order_clear(&invocation.order);
    words_clear(&invocation.passed_over);
    free(invocation.program_file.text);
    return error;
}

struct error *fuzz_one(struct input input)
{
    char choice = fuzz_take_choice(&input);
    /* No path leaves the folder, and ranges of hosts are left to their own target. */
    for (char *sign = input.bytes; (sign = strpbrk(sign, "/["));)
        *sign = '_';
    char *file = input.bytes;
    char **lines = split_lines(strsep(&file, "\f"));
    fuzz_file(file ?: "", file ? strlen(file) : 0);
    struct error *error = choice == 's'
                              ? read_settings(lines)
                              : read_command_line(lines, choice == 'k' ? DIALECT_KEEL : DIALECT_MPIEXEC);
    free(lines);
    return error;
}

static void remove_folder(void)
{
    unlink("file");
    rmdir(folder);
}

void fuzz_setup(void)
{
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && symlink(fuzz_file("", 0), "file") == 0);
    atexit(remove_folder);
    fuzz_text_case("sKEEL_UNEXPECTED_BYTES=64 KiB\nKEEL_TRANSPORTS=SHM, ucx\nKEEL_SILENCE_SECONDS= 30\r",
                   NULL);
    fuzz_text_case("sKEEL_PINNED_BYTES=1t\nKEEL_LAUNCHER=pmix\nKEEL_SPIN_MICROSECONDS=0", NULL);
    fuzz_text_case("sKEEL_PINNED_BYTES=99999999999T", "from 1M to 1024G");
    fuzz_text_case("k-n4\n--timeout=1:30:00\n-w\na,b:2\n--cpu-list\n0-3,8\n--survive\napp\n:\n-n\n2\nio",
                   NULL);
    fuzz_text_case("k--time\n2-12\n--export=ALL,A=1\n--distribution\ncyclic:block\n--\napp", NULL);
    fuzz_text_case("m-genv\nA\n1\n--map-by\nppr:2:socket:pe=2\n-bind-to\ncore:2\n-f\nfile\napp\fa slots=2",
                   NULL);
    fuzz_text_case("m-configfile\nfile\f# two\n-n 2 -env A 'b c' app \\\n x\r\n-n 1 io : -n 3 viewer\n",
                   NULL);
    fuzz_text_case("m-n\n99999999999\napp", "from 1 to 1048576");
    fuzz_text_case("k--timout\n1\napp", "unknown flag");

    fuzz_flood_case("sKEEL_CONNECT_SECONDS=", "9", 100000, "", "from 1 to 31536000");
    fuzz_flood_case("m-configfile\nfile\f", "app\n", 10001, "", "at most 10000 programs");
}
