#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

struct settings settings;

const struct setting setting_table[] = {
    {.name = "KEEL_UNEXPECTED_BYTES",
     .kind = SETTING_BYTES,
     .value = &settings.unexpected_bytes,
     .initial = "64M",
     .min = "4K",
     .max = "1024G",
     .help = "Memory a rank spends on messages that arrive before their receive. Beyond it, senders keep "
             "the data until asked. It is lowered where a node's ranks would take over a quarter of its "
             "memory. Raise it if bursts of small sends stall."},
    {.name = "KEEL_LARGE_COPY",
     .kind = SETTING_CHOICE,
     .value = &settings.large_copy,
     .initial = "auto",
     .choices = "auto|pipeline|kernel",
     .help = "How large messages cross a node: through shared buffers with both ranks copying (pipeline), "
             "by process_vm_readv where that is allowed (kernel), or whichever measures faster (auto)."},
    {.name = "KEEL_SPIN_MICROSECONDS",
     .kind = SETTING_NUMBER,
     .value = &settings.spin_microseconds,
     .initial = "2000",
     .min = "0",
     .max = "1000000000",
     .help = "How long a waiting rank looks for work before it sleeps. Waking takes some tens of "
             "microseconds; looking keeps a core busy."},
    {.name = "KEEL_TRANSPORTS",
     .kind = SETTING_CHOICES,
     .value = &settings.transports,
     .initial = "shm,ofi,ucx",
     .choices = "shm|ofi|ucx",
     .help =
         "The transports allowed: shared memory, libfabric and UCX. Without shm, ranks on one node use the "
         "network too. It must be the same for all ranks."},
    {.name = "KEEL_REGISTRATION",
     .kind = SETTING_CHOICE,
     .value = &settings.registration,
     .initial = "auto",
     .choices = "auto|direct|copy",
     .help = "How large messages cross the network: straight between the program's buffers, with a refused "
             "registration an error (direct), through buffers registered at start-up (copy), or the first as "
             "long as the network allows (auto)."},
    {.name = "KEEL_PINNED_BYTES",
     .kind = SETTING_BYTES,
     .value = &settings.pinned_bytes,
     .initial = "128M",
     .min = "1M",
     .max = "1024G",
     .help = "How much of the program's memory a rank keeps registered with the network at once. The network "
             "library's cache may hold as much again."},
    {.name = "KEEL_LAUNCHER",
     .kind = SETTING_CHOICE,
     .value = &settings.launcher,
     .initial = "auto",
     .choices = "auto|keel|pmi1|pmix|pmi2|none",
     .help =
         "How a rank joins its job: by the nearest launcher (auto), the agent of `keel run` (keel), the "
         "PMI-1 wire protocol, the PMIx library or the PMI-2 library. With none, each process is a job of "
         "its own."},
    {.name = "KEEL_CONNECT_SECONDS",
     .kind = SETTING_NUMBER,
     .value = &settings.connect_seconds,
     .initial = "120",
     .min = "1",
     .max = "31536000",
     .help = "How long MPI_Comm_connect waits at an open port for its owner to accept."},
    {.name = "KEEL_SILENCE_SECONDS",
     .kind = SETTING_NUMBER,
     .value = &settings.silence_seconds,
     .initial = "10",
     .min = "4",
     .max = "86400",
     .help = "The time within which a host that has stopped answering is given up. A break in the network "
             "that is at least 5 seconds shorter is survived."},
    {.name = "KEEL_DEADLOCK",
     .kind = SETTING_CHOICE,
     .value = &settings.deadlock,
     .initial = "end",
     .choices = "end|report",
     .help = "What `keel run` does about a deadlock that it has proved: end the job, or report it and leave "
             "the job standing, as for a debugger."},
    {.name = "KEEL_COUNTERS",
     .kind = SETTING_CHOICE,
     .value = &settings.prints_counters,
     .initial = "no",
     .choices = "no|yes",
     .help =
         "Whether each rank prints, in MPI_Finalize, how it used its budget, the network and pinned memory."},
    {.name = "KEEL_STATE_DIR",
     .kind = SETTING_PATH,
     .initial = "$XDG_STATE_HOME/keel",
     .help = "Where the history of nodes is kept, which `keel nodes` shows, and the names of "
             "MPI_Publish_name. Without XDG_STATE_HOME, it is ~/.local/state/keel."},
    {.name = "KEEL_RULES",
     .kind = SETTING_PATH,
     .initial = "",
     .help = "A file or a directory with a site's own rules for `keel explain`."},
};

const int setting_count = COUNT_OF(setting_table);

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Reads "65536", "64K", "64 kB" or "64KiB". Units are powers of 1024. */
static bool parse_amount(const char *text, bool has_unit, int64_t *value)
{
    static const char units[] = "kmgt";
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || errno != 0)
        return false;
    const char *rest = skip_spaces(end);
    const char *unit = has_unit && *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(*value, 1LL << (10 * (unit - units + 1)), value))
            return false;
        rest += strncasecmp(rest + 1, "ib", 2) == 0 ? 2 : 1;
    }
    if (has_unit && tolower((unsigned char)*rest) == 'b')
        rest++;
    return *skip_spaces(rest) == '\0';
}

static bool parse_choice(const char *text, const char *choices, int64_t *value)
{
    text = skip_spaces(text);
    for (*value = 0; *choices; ++*value) {
        size_t length = strcspn(choices, "|");
        if (strncasecmp(text, choices, length) == 0 && *skip_spaces(text + length) == '\0')
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_choices(const char *text, const char *choices, int64_t *value)
{
    char *copy = memory_string(text);
    char *rest = NULL;
    bool is_valid = true;
    *value = 0;
    for (char *word = strtok_r(copy, ",", &rest); word && is_valid; word = strtok_r(NULL, ",", &rest)) {
        int64_t position = 0;
        is_valid = parse_choice(word, choices, &position);
        *value |= 1 << position;
    }
    free(copy);
    return is_valid && *value != 0;
}

static struct error *load(const struct setting *setting, const char *text)
{
    if (setting->kind == SETTING_PATH)
        return NULL;
    if (setting->kind == SETTING_CHOICE) {
        if (parse_choice(text, setting->choices, setting->value))
            return NULL;
        return error_new(MPI_ERR_ARG, "%s is '%.80s', which is not one of %s", setting->name, text,
                         setting->choices);
    }
    if (setting->kind == SETTING_CHOICES) {
        if (parse_choices(text, setting->choices, setting->value))
            return NULL;
        return error_new(MPI_ERR_ARG, "%s is '%.80s', which is not some of %s joined by commas",
                         setting->name, text, setting->choices);
    }
    bool has_unit = setting->kind == SETTING_BYTES;
    int64_t min = 0;
    int64_t max = 0;
    parse_amount(setting->min, has_unit, &min);
    parse_amount(setting->max, has_unit, &max);
    if (parse_amount(text, has_unit, setting->value) && *setting->value >= min && *setting->value <= max)
        return NULL;
    return error_new(MPI_ERR_ARG, "%s is '%.80s', which is not a whole %s from %s to %s", setting->name, text,
                     has_unit ? "size" : "number", setting->min, setting->max);
}

/* Copies, since a program may change its environment. NULL for a setting that is not given. */
static char *given_texts[COUNT_OF(setting_table)];

const char *setting_text(const struct setting *setting)
{
    return given_texts[setting - setting_table] ?: setting->initial;
}

static void copy_given_texts(void)
{
    for (int i = 0; i < setting_count; i++) {
        const char *text = getenv(setting_table[i].name);
        free(given_texts[i]);
        given_texts[i] = text && *skip_spaces(text) ? memory_string(text) : NULL;
    }
}

struct error *settings_load(void)
{
    copy_given_texts();
    for (int i = 0; i < setting_count; i++) {
        struct error *error = load(&setting_table[i], setting_text(&setting_table[i]));
        if (error)
            return error_cure(error_cause(error, "bad-setting"), "correct it, or unset it to get %s",
                              setting_table[i].initial);
    }
    return NULL;
}

struct error *setting_assign(const struct setting *setting, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)value);
    int64_t before = *setting->value;
    struct error *error = load(setting, text);
    if (!error && setenv(setting->name, text, true) != 0)
        error = error_os(MPI_ERR_NO_MEM, errno, "cannot set %s", setting->name);
    if (error)
        *setting->value = before;
    return error;
}

static void warn_if_unknown(char *name)
{
    struct suggestion suggestion = {.word = name};
    for (int i = 0; i < setting_count; i++) {
        if (strcmp(name, setting_table[i].name) == 0)
            return;
        suggestion_offer(&suggestion, setting_table[i].name);
    }
    text_make_printable(name);
    if (suggestion.best)
        fprintf(stderr, "keel: %s is not a setting and is ignored; did you mean %s?\n", name,
                suggestion.best);
    else
        fprintf(stderr, "keel: %s is not a setting and is ignored; `keel info` lists them\n", name);
}

void settings_warn_of_unknown(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, "KEEL_", strlen("KEEL_")) != 0 ||
            strncmp(*entry, "KEEL_JOB_", strlen("KEEL_JOB_")) == 0)
            continue;
        char name[80];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        warn_if_unknown(name);
    }
}
