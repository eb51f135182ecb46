#include "cli/parse.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/program_file.h"
#include "cli/refusals.h"

enum { LONGEST_FLAG = 64, MOST_PROGRAMS = 10000 };

struct lookup {
    const struct flag *flag;    /* or NULL */
    char nearest[LONGEST_FLAG]; /* otherwise a name that is near, or nothing */
};

static const char *without_dashes(const char *name)
{
    return name + (name[1] == '-' ? 2 : 1);
}

static void offer_names(const struct flag *flag, struct suggestion *suggestion, struct lookup *lookup)
{
    for (const char *names = flag->names; *names; names += strspn(names, " ")) {
        char name[LONGEST_FLAG];
        names += snprintf(name, sizeof name, "%.*s", (int)strcspn(names, " "), names);
        const char *bare = without_dashes(name);
        if (strcmp(bare, suggestion->word) == 0)
            lookup->flag = flag;
        if (strlen(bare) == 1)
            continue; /* every short word is near to a letter */
        const char *best = suggestion->best;
        int distance = suggestion->distance;
        suggestion_offer(suggestion, bare);
        if (suggestion->best && (!best || suggestion->distance < distance)) {
            memcpy(lookup->nearest, name, sizeof name);
            suggestion->best = lookup->nearest;
        }
    }
}

static struct lookup look_up(const char *name, enum dialect dialect)
{
    struct lookup lookup = {0};
    struct suggestion suggestion = {.word = without_dashes(name)};
    for (int i = 0; i < flag_count && !lookup.flag; i++) {
        if (flag_is_in(&flag_table[i], dialect))
            offer_names(&flag_table[i], &suggestion, &lookup);
    }
    return lookup;
}

static struct error *unknown_flag(const char *name, const struct lookup *lookup, enum dialect dialect)
{
    struct error *error = error_new(MPI_ERR_ARG, "unknown flag %s", name);
    if (look_up(name, dialect == DIALECT_KEEL ? DIALECT_MPIEXEC : DIALECT_KEEL).flag)
        return error_cure(error, "it is a flag of %s", dialect == DIALECT_KEEL ? "mpiexec" : "`keel run`");
    if (lookup->nearest[0])
        return error_cure(error, "did you mean %s?", lookup->nearest);
    return error_cure(error, "--help lists the flags");
}

/* Finds the flag in --name, --name=value or -n4. `name` receives it as it was written. */
static struct error *identify(const char *word, enum dialect dialect, char name[LONGEST_FLAG],
                              const struct flag **flag, const char **attached)
{
    size_t length = strcspn(word, "=");
    snprintf(name, LONGEST_FLAG, "%.*s", (int)length, word);
    struct lookup lookup = look_up(name, dialect);
    *flag = lookup.flag;
    *attached = word[length] ? word + length + 1 : NULL;
    if (*flag)
        return NULL;
    struct error *refusal = refusal_of_flag(name, without_dashes(name));
    if (refusal)
        return refusal;

    /* -wdri is a slip for -wdir rather than a host for -w. Other launchers have many long flags with one
     * dash. */
    bool is_word = name[strspn(name, "abcdefghijklmnopqrstuvwxyz-_")] == '\0';
    bool may_be_long = is_word && (dialect == DIALECT_MPIEXEC || lookup.nearest[0]);
    const char letter[] = {'-', word[1], '\0'};
    const struct flag *short_flag = word[1] == '-' ? NULL : look_up(letter, dialect).flag;
    bool takes_value = short_flag && (short_flag->arity == TAKES_ONE || short_flag->arity == TAKES_ATTACHED);
    if (!takes_value || may_be_long)
        return unknown_flag(name, &lookup, dialect);
    memcpy(name, letter, sizeof letter);
    *flag = short_flag;
    *attached = word + 2;
    return NULL;
}

static const char *take_word(char ***words)
{
    return **words ? *(*words)++ : NULL;
}

static struct error *take_values(char ***words, const struct flag *flag, struct given *given)
{
    if (flag->arity == TAKES_NOTHING && given->value)
        return error_new(MPI_ERR_ARG, "%s takes no value", given->name);
    if (flag->arity == TAKES_NOTHING || flag->arity == TAKES_ATTACHED)
        return NULL;
    if (!given->value)
        given->value = take_word(words);
    bool needs_second = flag->arity == TAKES_TWO ||
                        (flag->arity == TAKES_VARIABLE && given->value && !strchr(given->value, '='));
    if (needs_second)
        given->second = take_word(words);
    if (!given->value || (needs_second && !given->second))
        return error_new(MPI_ERR_ARG, "%s must be followed by %s", given->name, flag->value_name);
    return NULL;
}

static struct error *parse_flag(char ***words, struct invocation *invocation)
{
    char name[LONGEST_FLAG];
    struct given given = {.name = name};
    const struct flag *flag = NULL;
    struct error *error = identify(take_word(words), invocation->dialect, name, &flag, &given.value);
    if (error || !flag)
        return error;
    error = take_values(words, flag, &given);
    return error ? error : flag->apply(invocation, &given);
}

static bool is_flag(const char *word)
{
    return word && word[0] == '-' && word[1] != '\0' && strcmp(word, "--") != 0;
}

bool parse_chosen_flag(char ***words, struct invocation *invocation,
                       bool (*is_chosen)(const struct flag *flag), struct error **error)
{
    char name[LONGEST_FLAG];
    const char *attached = NULL;
    const struct flag *flag = NULL;
    if (is_flag(**words))
        error_free(identify(**words, invocation->dialect, name, &flag, &attached));
    if (!flag || !is_chosen(flag))
        return false;
    *error = parse_flag(words, invocation);
    return true;
}

static bool needs_nothing_more(const struct invocation *invocation)
{
    return invocation->task == TASK_HELP || invocation->task == TASK_VERSION;
}

static bool has_program(struct invocation *invocation)
{
    const struct words *arguments = &order_last_program(&invocation->order)->arguments;
    return arguments->length > 0 && arguments->bytes[0] != '\0';
}

static struct error *require_program(struct invocation *invocation)
{
    if (has_program(invocation) || invocation->task != TASK_RUN)
        return NULL;
    struct error *error = error_new(MPI_ERR_ARG, "no program is named%s",
                                    invocation->order.program_count > 1 ? " after ':'" : "");
    return error_cure(error, "%s -n 4 ./program",
                      invocation->dialect == DIALECT_KEEL ? "keel run" : "mpiexec");
}

static struct error *begin_next_program(struct invocation *invocation)
{
    struct error *error = require_program(invocation);
    if (!error && invocation->order.program_count == MOST_PROGRAMS)
        error = error_new(MPI_ERR_ARG, "a job can have at most %d programs", MOST_PROGRAMS);
    if (!error)
        order_add_program(&invocation->order);
    return error;
}

/* Reads up to a ':' or the end. */
static struct error *parse_program(char ***words, struct invocation *invocation)
{
    while (is_flag(**words)) {
        struct error *error = parse_flag(words, invocation);
        if (error || needs_nothing_more(invocation))
            return error;
    }
    if (**words && strcmp(**words, "--") == 0)
        take_word(words);
    while (**words && strcmp(**words, ":") != 0)
        words_append(&order_last_program(&invocation->order)->arguments, take_word(words));
    return NULL;
}

static struct error *parse_programs(char **words, struct invocation *invocation)
{
    struct error *error = parse_program(&words, invocation);
    while (!error && !needs_nothing_more(invocation) && take_word(&words)) {
        error = begin_next_program(invocation);
        if (!error)
            error = parse_program(&words, invocation);
    }
    return error;
}

/* Flags on a line of their own, or on the command line, stand before the next program. */
static struct error *parse_program_file(struct invocation *invocation)
{
    struct error *error = NULL;
    for (bool has_line = true; has_line && !error;) {
        char **words = NULL;
        error = program_file_next(&invocation->program_file, &words);
        has_line = words != NULL;
        if (!error && has_line && words[0] && has_program(invocation))
            error = begin_next_program(invocation);
        if (!error && has_line)
            error = parse_programs(words, invocation);
        free(words);
    }
    return text_file_locate(&invocation->program_file, error ? error : require_program(invocation));
}

struct error *parse_command_line(char **words, struct invocation *invocation)
{
    order_add_program(&invocation->order);
    struct error *error = parse_programs(words, invocation);
    if (error || needs_nothing_more(invocation))
        return error;
    return invocation->program_file.path ? parse_program_file(invocation) : require_program(invocation);
}
