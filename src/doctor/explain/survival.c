#include "doctor/explain/survival.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    LINES_AFTER_WARNING = 2,
    LINES_AFTER_ERROR = 4, /* a program often takes a few lines to say why it stops */
    GUESSED_LINE = 80,
};

enum { MARK_FOREIGN = 1, MARK_FAILURE = 2, MARK_FINISH = 4, MARK_WORDS = 8 };

bool rule_proves_failure(const struct rule *rule)
{
    return !rule_is_warning(rule) &&
           (rule_is(rule, ENTRY_CAUSE) || rule_is(rule, ENTRY_REPORT) || rule_is(rule, ENTRY_ECHO));
}

/* What a match of the rule says about its line; 0 if there is no need to try it. */
static unsigned char mark_of(const struct findings *findings, const struct rule *rule)
{
    if (rule_is(rule, ENTRY_FINISH))
        return MARK_FINISH;
    if (rule_is(rule, ENTRY_CHATTER) || rule_is(rule, ENTRY_HARMLESS))
        return MARK_FOREIGN;
    if (!findings_have(findings, rule) || rule_is(rule, ENTRY_SIGN) || rule_is(rule, ENTRY_STACK))
        return 0;
    return rule_proves_failure(rule) ? MARK_FAILURE : MARK_FOREIGN;
}

/* For each character of the sequel, the marks of the rules that match there. */
static unsigned char *mark_sequel(const struct findings *findings, const struct sequel *sequel)
{
    unsigned char *marks = memory_zeroed(sequel->length, 1);
    for (size_t i = 0; i < sequel->length; i++)
        marks[i] = isalnum((unsigned char)sequel->text[i]) ? MARK_WORDS : 0;
    for (int i = 0; i < findings->rules->rule_count; i++) {
        const struct rule *rule = findings->rules->rules[i];
        unsigned char mark = mark_of(findings, rule);
        struct span starts = {0, sequel->length}, match;
        while (mark && pattern_find(rule->pattern, sequel->text, sequel->length, starts, &match)) {
            for (size_t at = match.start; at < match.end; at++)
                marks[at] |= mark;
            starts.start = match.end;
        }
    }
    return marks;
}

static size_t end_of_line(const struct sequel *sequel, size_t start)
{
    size_t length = sequel->length - start;
    if (sequel->is_unbroken && length > GUESSED_LINE)
        length = GUESSED_LINE;
    const char *end = memchr(sequel->text + start, '\n', length);
    return end ? (size_t)(end + 1 - sequel->text) : start + length;
}

static bool has_any_failure(const struct findings *findings)
{
    for (int i = 0; i < findings->count; i++)
        if (rule_proves_failure(findings->list[i].rule))
            return true;
    return false;
}

bool survival_follows(const struct findings *findings, const struct rule *warning)
{
    const struct sequel *sequel = &findings->tallies[warning->index].sequel;
    if (sequel->is_cut && !has_any_failure(findings))
        return true;
    int lines_wanted = warning->is_survivable ? LINES_AFTER_WARNING : LINES_AFTER_ERROR;
    unsigned char *marks = mark_sequel(findings, sequel);
    for (size_t at = sequel->start; at < sequel->length && lines_wanted > 0;) {
        bool is_rest_of_warning = at == sequel->start;
        unsigned line = 0;
        for (size_t end = end_of_line(sequel, at); at < end; at++)
            line |= marks[at];
        if (is_rest_of_warning && !sequel->is_unbroken)
            continue;
        if (line & MARK_FAILURE)
            break;
        if ((line & MARK_FINISH) && (sequel->is_unbroken || !(line & MARK_FOREIGN)))
            lines_wanted = 0;
        else if (line == MARK_WORDS && !is_rest_of_warning)
            lines_wanted--;
    }
    free(marks);
    return lines_wanted == 0;
}
