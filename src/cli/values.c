#include "cli/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/refusals.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_DAYS = 10000 };

static const struct {
    const char *name;
    enum level level;
} level_names[] = {
    {"none", LEVEL_NODE},        {"no", LEVEL_NODE},           {"node", LEVEL_NODE},
    {"board", LEVEL_NODE},       {"machine", LEVEL_NODE},      {"slot", LEVEL_NODE},
    {"socket", LEVEL_PACKAGE},   {"sockets", LEVEL_PACKAGE},   {"package", LEVEL_PACKAGE},
    {"numa", LEVEL_NUMA},        {"ldoms", LEVEL_NUMA},        {"l3cache", LEVEL_L3_CACHE},
    {"l2cache", LEVEL_L2_CACHE}, {"l1cache", LEVEL_CORE},      {"core", LEVEL_CORE},
    {"cores", LEVEL_CORE},       {"hwthread", LEVEL_HWTHREAD}, {"thread", LEVEL_HWTHREAD},
    {"threads", LEVEL_HWTHREAD}, {"depth", LEVEL_CORE},
};

/* They allow what Keel always allows, or ask for a detail that changes little. */
static const char *const idle_qualifiers[] = {
    "oversubscribe", "overload-allowed", "if-supported", "span", "corecpus", "quiet", "verbose"};

static struct error *bad_value(const struct given *given, const char *expected)
{
    return error_new(MPI_ERR_ARG, "%s needs %s, not '%.100s'", given->name, expected, given->value);
}

struct error *value_count(const struct given *given, const char *text, int *count)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r")] != '\0' || number < 1 || number > MOST_RANKS)
        return error_new(MPI_ERR_ARG, "%s needs a whole number from 1 to %d, not '%.100s'", given->name,
                         MOST_RANKS, text);
    *count = (int)number;
    return NULL;
}

/* Reads up to three numbers between colons, as the digits of a number in base 60. Returns how many, or 0. */
static int read_clock(const char *text, double *value, const char **rest)
{
    *value = 0;
    for (int fields = 1; fields <= 3 && (isdigit((unsigned char)*text) || *text == '.'); fields++) {
        char *end = NULL;
        *value = *value * MINUTE + strtod(text, &end);
        *rest = end;
        if (*end != ':')
            return fields;
        text = end + 1;
    }
    return 0;
}

static bool store_seconds(double seconds, int64_t *nanoseconds)
{
    if (seconds > (double)MOST_DAYS * DAY)
        return false;
    *nanoseconds = (int64_t)(seconds * (double)SECOND);
    return true;
}

struct error *value_duration(const struct given *given, int64_t *nanoseconds)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}};
    double value = 0;
    const char *unit = NULL;
    int fields = read_clock(given->value, &value, &unit);
    for (size_t i = 0; fields > 0 && i < (fields == 1 ? COUNT_OF(units) : 1); i++) {
        if (strcasecmp(unit, units[i].name) == 0 && store_seconds(value * units[i].seconds, nanoseconds))
            return NULL;
    }
    return bad_value(given, "a time such as 90, 1.5m, 2h or 1:30:00");
}

struct error *value_slurm_time(const struct given *given, int64_t *nanoseconds)
{
    static const int unit_without_days[] = {0, MINUTE, 1, 1}; /* by the number of fields */
    static const int unit_after_days[] = {0, HOUR, MINUTE, 1};
    double days = 0;
    double value = 0;
    const char *rest = "";
    int fields = read_clock(given->value, &value, &rest);
    int unit = unit_without_days[fields];
    if (fields == 1 && *rest == '-') {
        days = value;
        unit = unit_after_days[read_clock(rest + 1, &value, &rest)];
    }
    if (unit != 0 && *rest == '\0' && store_seconds(days * DAY + value * unit, nanoseconds))
        return NULL;
    return bad_value(given, "minutes, or a time such as 10:00, 1:30:00 or 2-12");
}

static struct error *read_level(const struct given *given, const char *word, enum level *level)
{
    struct suggestion suggestion = {.word = word};
    for (size_t i = 0; i < COUNT_OF(level_names); i++) {
        if (strcasecmp(word, level_names[i].name) == 0) {
            *level = level_names[i].level;
            return NULL;
        }
        if (strlen(level_names[i].name) > strlen("no")) /* every short word is near to that */
            suggestion_offer(&suggestion, level_names[i].name);
    }
    struct error *error = refusal_of_placement(given->name, word);
    if (error)
        return error;
    error = error_new(MPI_ERR_ARG, "%s does not know '%.100s'", given->name, word);
    if (suggestion.best)
        return error_cure(error, "did you mean %s?", suggestion.best);
    return error_cure(error, "none, hwthread, core, l2cache, l3cache, numa, socket or node");
}

static bool is_idle_qualifier(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(idle_qualifiers); i++) {
        if (strcasecmp(word, idle_qualifiers[i]) == 0)
            return true;
    }
    return false;
}

static struct error *read_word(const struct given *given, const char *word, struct order *order,
                               enum level *level)
{
    if (word[0] == '\0' || is_idle_qualifier(word))
        return NULL;
    if (strcasecmp(word, "hwtcpus") == 0) {
        order->rules.hwthreads_are_cores = true;
        return NULL;
    }
    if (strncasecmp(word, "pe=", strlen("pe=")) == 0)
        return value_count(given, word + strlen("pe="), &order->cpus_per_rank);
    if (isdigit((unsigned char)word[0]) && (*level == LEVEL_CORE || *level == LEVEL_HWTHREAD))
        return value_count(given, word, &order->cpus_per_rank); /* MPICH's core:2 */
    return read_level(given, word, level);
}

static struct error *read_words(const struct given *given, char *words, struct order *order,
                                enum level *level)
{
    struct error *error = NULL;
    while (words && !error)
        error = read_word(given, strsep(&words, ":,"), order, level);
    return error;
}

struct error *value_binding(const struct given *given, struct order *order)
{
    char *words = memory_string(given->value);
    struct error *error = read_words(given, words, order, &order->rules.bind_to);
    free(words);
    return error;
}

struct error *value_mapping(const struct given *given, struct order *order)
{
    char *copy = memory_string(given->value);
    char *words = copy;
    struct error *error = NULL;
    bool has_count = strncasecmp(words, "ppr:", strlen("ppr:")) == 0;
    if (has_count) {
        words += strlen("ppr:");
        error = value_count(given, strsep(&words, ":"), &order->rules.ranks_per_part);
    }
    if (!error)
        error = read_words(given, words, order, &order->rules.map_by);
    if (!has_count && strncasecmp(given->value, "node", strlen("node")) == 0)
        order->distribution = DISTRIBUTION_CYCLIC;
    if (!error && has_count && order->rules.map_by == LEVEL_UNSTATED)
        error = bad_value(given, "a part of the machine after the number, as in ppr:2:socket");
    free(copy);
    return error;
}
