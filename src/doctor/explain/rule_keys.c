#include "doctor/explain/rule_keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_NAME = 63, MOST_CURES = 100 };

/* Each in the order of its enum. */
static const char KINDS[] =
    "cause, report, echo, suspicious, place, stack, harmless, prefix, chatter, finish";
static const char LEVELS[] = "fallback, cancellation, abort, signal, specific";
static const char BLAMES[] = "job, node, peer, nobody";
static const char ANSWERS[] = "no, yes";
static const char SURVIVALS[] = "no, yes, rarely";

enum { SURVIVAL_NO, SURVIVAL_YES, SURVIVAL_RARELY };

static struct error *choose(const char *word, const char *choices, int *position)
{
    *position = 0;
    for (const char *at = choices; *at; ++*position) {
        size_t length = strcspn(at, ",");
        if (strlen(word) == length && strncasecmp(at, word, length) == 0)
            return NULL;
        at += length + strspn(at + length, ", ");
    }
    return error_new(MPI_ERR_ARG, "'%.60s' is not one of: %s", word, choices);
}

static struct error *new_rule(struct draft *draft, const struct entry *entry, const char *wording,
                              bool is_searched, struct rule **rule)
{
    struct pattern *pattern = NULL;
    struct error *error = pattern_new(wording, &pattern);
    if (error)
        return error;
    *rule = rules_add(draft->rules, entry, pattern);
    (*rule)->is_searched = is_searched;
    if (is_searched && !pattern_phrase(pattern))
        return error_new(MPI_ERR_ARG,
                         "the pattern needs 4 characters of plain text in a row, outside braces");
    return NULL;
}

static struct error *add_pattern(struct draft *draft, const char *value, int certainty)
{
    struct error *error =
        new_rule(draft, draft->entry, value, draft->entry->kind < ENTRY_HARMLESS, &draft->rule);
    if (!error)
        draft->rule->certainty = certainty;
    return error;
}

static struct error *add_condition(struct draft *draft, const char *value, int kind)
{
    struct rule *rule = draft->rule, *sign = NULL;
    bool is_searched = kind == NEEDS_ANYWHERE || kind == UNLESS_ANYWHERE;
    if (is_searched && !rule->is_searched)
        return error_new(MPI_ERR_ARG, "this kind of entry takes no '-anywhere' key");
    struct error *error =
        new_rule(draft, rules_open_entry(draft->rules, ENTRY_SIGN, ""), value, is_searched, &sign);
    if (error)
        return error;
    rule->conditions = memory_resize(rule->conditions, rule->condition_count + 1, sizeof *rule->conditions);
    rule->conditions[rule->condition_count++] = (struct condition){kind, sign};
    return NULL;
}

static struct error *set_means(struct draft *draft, const char *value, int unused)
{
    free(draft->entry->means);
    draft->entry->means = memory_string(value);
    return NULL;
}

static struct error *set_stack(struct draft *draft, const char *value, int unused)
{
    free(draft->rule->stack);
    draft->rule->stack = memory_string(value);
    return NULL;
}

static struct error *add_source(struct draft *draft, const char *value, int unused)
{
    struct entry *entry = draft->entry;
    entry->sources = memory_resize(entry->sources, entry->source_count + 1, sizeof(char *));
    entry->sources[entry->source_count++] = memory_string(value);
    return NULL;
}

static struct error *set_level(struct draft *draft, const char *value, int level)
{
    *(draft->rule ? &draft->rule->level : &draft->entry->level) = level;
    return NULL;
}

static struct error *set_blame(struct draft *draft, const char *value, int blame)
{
    draft->entry->blame = blame;
    return NULL;
}

static struct error *set_survivable(struct draft *draft, const char *value, int survival)
{
    draft->rule->is_survivable = survival == SURVIVAL_YES;
    draft->rule->is_rarely_survivable = survival == SURVIVAL_RARELY;
    return NULL;
}

static struct error *replace(struct draft *draft, const char *value, int is_wanted)
{
    if (draft->rule)
        return error_new(MPI_ERR_ARG, "'replace' must be the first key of its entry");
    if (is_wanted)
        rules_empty_entry(draft->rules, draft->entry);
    return NULL;
}

enum scope { ANY_ENTRY, CAUSES, OTHER_ENTRIES, AFTER_PATTERN };

static const struct key {
    const char *name;
    struct error *(*apply)(struct draft *draft, const char *value, int number);
    enum scope scope;
    int number;          /* for `apply` */
    const char *choices; /* if there are any, the number is the value's position among them */
} keys[] = {
    {"means", set_means, CAUSES, 0, NULL},
    {"level", set_level, CAUSES, 0, LEVELS},
    {"blames", set_blame, CAUSES, 0, BLAMES},
    {"certain", add_pattern, CAUSES, CERTAINTY_CERTAIN, NULL},
    {"probable", add_pattern, CAUSES, CERTAINTY_PROBABLE, NULL},
    {"line", add_pattern, OTHER_ENTRIES, CERTAINTY_CERTAIN, NULL},
    {"source", add_source, ANY_ENTRY, 0, NULL},
    {"replace", replace, ANY_ENTRY, 0, ANSWERS},
    {"needs", add_condition, AFTER_PATTERN, NEEDS_NEAR, NULL},
    {"unless", add_condition, AFTER_PATTERN, UNLESS_IN_LINE, NULL},
    {"unless-near", add_condition, AFTER_PATTERN, UNLESS_NEAR, NULL},
    {"needs-anywhere", add_condition, AFTER_PATTERN, NEEDS_ANYWHERE, NULL},
    {"unless-anywhere", add_condition, AFTER_PATTERN, UNLESS_ANYWHERE, NULL},
    {"stack", set_stack, AFTER_PATTERN, 0, NULL},
    {"survivable", set_survivable, AFTER_PATTERN, 0, SURVIVALS},
};

static struct error *check_scope(const struct draft *draft, const char *key, enum scope scope)
{
    bool is_cause = draft->entry->kind == ENTRY_CAUSE || draft->entry->kind == ENTRY_REPORT;
    if (scope == CAUSES && !is_cause)
        return error_new(MPI_ERR_ARG, "'%s' belongs in a cause; this entry's patterns follow 'line:'", key);
    if (scope == OTHER_ENTRIES && is_cause)
        return error_new(MPI_ERR_ARG, "a cause's patterns follow 'certain:' or 'probable:', not '%s:'", key);
    if (scope == AFTER_PATTERN && !draft->rule)
        return error_new(MPI_ERR_ARG, "'%s' must follow the pattern that it is about", key);
    return NULL;
}

static struct error *apply(struct draft *draft, const struct key *key, const char *value)
{
    int number = key->number;
    struct error *error = check_scope(draft, key->name, key->scope);
    if (!error && key->choices)
        error = choose(value, key->choices, &number);
    return error ? error : key->apply(draft, value, number);
}

static struct error *set_cure(struct draft *draft, const char *stack, const char *value)
{
    struct error *error = check_scope(draft, "cure", CAUSES);
    if (error)
        return error;
    entry_set_cure(draft->entry, stack + strspn(stack, " \t"), value);
    if (draft->entry->cure_count > MOST_CURES)
        return error_new(MPI_ERR_ARG, "'%s' has more than %d cures", draft->entry->name, MOST_CURES);
    return NULL;
}

struct error *draft_set(struct draft *draft, const char *key, const char *value)
{
    if (!draft->entry)
        return error_new(MPI_ERR_ARG, "'%.60s' stands before any heading, such as [cause my-cause]", key);
    if (!value[0])
        return error_new(MPI_ERR_ARG, "'%.60s' has no value", key);
    size_t first_word = strcspn(key, " \t");
    if (first_word == strlen("cure") && strncmp(key, "cure", first_word) == 0)
        return set_cure(draft, key + first_word, value);

    struct suggestion suggestion = {.word = key};
    suggestion_offer(&suggestion, "cure");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i].name) == 0)
            return apply(draft, &keys[i], value);
        suggestion_offer(&suggestion, keys[i].name);
    }
    if (suggestion.best)
        return error_new(MPI_ERR_ARG, "'%.60s' is not a key; did you mean '%s'?", key, suggestion.best);
    return error_new(MPI_ERR_ARG, "'%.60s' is not a key", key);
}

struct error *draft_begin(struct draft *draft, const char *kind, const char *name)
{
    int position = 0;
    struct error *error = choose(kind, KINDS, &position);
    if (error)
        return error;
    if (strlen(name) > LONGEST_NAME || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789+-_")])
        return error_new(MPI_ERR_ARG, "a name has up to %d letters, digits and dashes, unlike '%.80s'",
                         LONGEST_NAME, name);
    draft->entry = rules_open_entry(draft->rules, position, name);
    draft->rule = NULL;
    return NULL;
}

struct error *draft_check(const struct draft *draft)
{
    const struct entry *entry = draft->entry;
    if (!entry || entry->kind != ENTRY_CAUSE || (entry->means && entry_cure(entry, "")))
        return NULL;
    return error_new(MPI_ERR_ARG, "the cause '%s' lacks '%s:'", entry->name, entry->means ? "cure" : "means");
}
