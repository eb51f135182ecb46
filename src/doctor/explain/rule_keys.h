/* rule_keys.h - what the headings and keys of a rule file mean. Errors name no file or line. */
#pragma once

#include "doctor/explain/rules.h"

/* Where a reader stands. */
struct draft {
    struct rules *rules;
    struct entry *entry; /* NULL before the first heading */
    struct rule *rule;   /* the entry's latest pattern, or NULL */
};

/* `kind` and `name` are a heading's two words, in lower case. */
struct error *draft_begin(struct draft *draft, const char *kind, const char *name);

/* `key` is in lower case. */
struct error *draft_set(struct draft *draft, const char *key, const char *value);

/* Checks that the entry, if there is one, lacks nothing. */
struct error *draft_check(const struct draft *draft);
