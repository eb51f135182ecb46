/* findings.h - the places where the rules match in one log.
 *
 * Bound: of each rule only the first matches are kept, so memory does not grow with the log.
 */
#pragma once

#include "doctor/explain/origin.h"

struct finding {
    const struct rule *rule;
    struct origin origin;
    uint64_t line;
    struct span place; /* of the match in the cleaned log */
    size_t weight;     /* how much text had to match */
    enum certainty certainty;
    bool is_unbroken;
    char *quote;
    char *line_before;            /* of an abort: the last line with words in it; or NULL */
    char *cause, *summary, *cure; /* as a report in the log has them; or NULL */
};

/* The text around a rule's last match. */
struct sequel {
    char *text; /* or NULL */
    size_t length;
    size_t start; /* of what follows the match */
    bool is_cut;  /* the log goes on beyond it */
    bool is_unbroken;
};

struct tally {
    int kept;
    uint64_t last_end;    /* of its last match in the log; 0 if it has none */
    struct sequel sequel; /* only of what a job may survive */
};

struct findings {
    const struct rules *rules;
    struct finding *list; /* in the order of the log; each meets its rule's conditions */
    int count;
    struct tally *tallies; /* by a rule's index */
    struct log_summary log;
};

/* `path` is "-" for standard input. `findings` is to be cleared after an error too. */
struct error *findings_gather(struct findings *findings, const struct rules *rules, const char *path);
void findings_clear(struct findings *findings);

/* As if the rule had never matched. */
void findings_forget(struct findings *findings, const struct rule *rule);

static inline bool findings_have(const struct findings *findings, const struct rule *rule)
{
    return findings->tallies[rule->index].last_end > 0;
}

/* Whether a job may print this and still succeed. */
static inline bool rule_is_warning(const struct rule *rule)
{
    return rule->is_survivable || rule->entry->kind == ENTRY_SUSPICIOUS;
}
