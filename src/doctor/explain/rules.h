/* rules.h - what `keel explain` knows, as read from rule files. share/rules/README.md has their format.
 *
 * Owns: its entries, rules and their texts, until rules_clear().
 */
#pragma once

#include "doctor/explain/pattern.h"
#include "doctor/report.h"

enum entry_kind {
    ENTRY_CAUSE,
    ENTRY_REPORT, /* a verdict that the log itself holds, with the id of its cause */
    ENTRY_ECHO,
    ENTRY_SUSPICIOUS,
    ENTRY_PLACE,
    ENTRY_STACK,
    /* The log is not searched for the next four. They are tried on the text around what was found. */
    ENTRY_HARMLESS,
    ENTRY_PREFIX,
    ENTRY_CHATTER,
    ENTRY_FINISH,
    ENTRY_SIGN, /* what a condition looks for anywhere in the log; no file has such a heading */
};

/* A later one outranks an earlier one. */
enum level { LEVEL_FALLBACK, LEVEL_CANCELLATION, LEVEL_ABORT, LEVEL_SIGNAL, LEVEL_SPECIFIC, LEVEL_OF_ENTRY };

enum blame {
    BLAME_JOB,    /* the process that printed the message failed, through no fault of its node */
    BLAME_NODE,   /* the node that printed it is at fault */
    BLAME_PEER,   /* a node is at fault, but only the message's words tell which */
    BLAME_NOBODY, /* the job failed as a whole */
};

struct cure {
    char *stack; /* empty for any */
    char *text;
};

struct entry {
    enum entry_kind kind;
    char *name;
    char *means;
    enum level level;
    enum blame blame;
    struct cure *cures;
    char **sources;
    int cure_count, source_count;
};

enum condition_kind { NEEDS_NEAR, UNLESS_IN_LINE, UNLESS_NEAR, NEEDS_ANYWHERE, UNLESS_ANYWHERE };

struct condition {
    enum condition_kind kind;
    const struct rule *sign;
};

struct rule {
    int index; /* among all rules */
    const struct entry *entry;
    struct pattern *pattern;
    enum certainty certainty;
    enum level level;
    char *stack; /* or NULL */
    bool is_survivable;
    bool is_rarely_survivable; /* fatal to the process that printed it, which may not be one of the job's */
    bool is_searched;          /* for in the whole log */
    bool is_replaced;          /* by a later file, and so out of use */
    struct condition *conditions;
    int condition_count;
};

struct rules {
    struct entry **entries;
    struct rule **rules;
    int entry_count, rule_count;
};

/* Adds a file, or a directory's *.rules. After an error, which names file and line, `rules` is only fit to
 * be cleared. */
struct error *rules_load(struct rules *rules, const char *path);
void rules_clear(struct rules *rules);

/* NULL if there is none. */
struct entry *rules_entry(const struct rules *rules, enum entry_kind kind, const char *name);

/* For the reader of files: */

/* The entry of that kind and name, which is made if it is new. */
struct entry *rules_open_entry(struct rules *rules, enum entry_kind kind, const char *name);
/* Takes `pattern` over. */
struct rule *rules_add(struct rules *rules, const struct entry *entry, struct pattern *pattern);
void rules_empty_entry(struct rules *rules, struct entry *entry);
void entry_set_cure(struct entry *entry, const char *stack, const char *text);

/* The cure for exactly that stack, or for any if it is "". NULL if there is none. */
const char *entry_cure(const struct entry *entry, const char *stack);

static inline bool entry_is_fault_of_node(const struct entry *entry)
{
    return entry->blame == BLAME_NODE || entry->blame == BLAME_PEER;
}

static inline enum level rule_level(const struct rule *rule)
{
    return rule->level == LEVEL_OF_ENTRY ? rule->entry->level : rule->level;
}

static inline bool rule_is(const struct rule *rule, enum entry_kind kind)
{
    return rule->entry->kind == kind && !rule->is_replaced;
}
