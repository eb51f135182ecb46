#include "doctor/explain/survival.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "doctor/explain/passage.h"

enum {
    LINES_AFTER_WARNING = 2,
    LINES_AFTER_ERROR = 4, /* a program often takes a few lines to say why it stops */
    LINES_OF_SHORT_RUN = 3,
    LINES_OF_LONG_RUN = 20,
    GUESSED_LINE = 80,
};

enum { MARK_FOREIGN = 1, MARK_FAILURE = 2, MARK_FINISH = 4, MARK_WORDS = 8 };

static bool rule_proves_failure(const struct rule *rule)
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

static void mark_matches(const struct sequel *sequel, const struct rule *rule, unsigned char mark,
                         unsigned char *marks)
{
    struct span starts = {0, sequel->length}, match;
    for (; pattern_find(rule->pattern, sequel->text, sequel->length, starts, &match);
         starts.start = match.end) {
        struct passage passage = passage_around(sequel->text, sequel->length, match);
        size_t weight = 0;
        if (!passage_qualifies(&passage, rule, &weight))
            continue;
        for (size_t at = match.start; at < match.end; at++)
            marks[at] |= mark;
    }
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
        if (mark)
            mark_matches(sequel, rule, mark, marks);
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

bool findings_prove_failure(const struct findings *findings)
{
    for (int i = 0; i < findings->count; i++)
        if (rule_proves_failure(findings->list[i].rule))
            return true;
    return false;
}

static unsigned marks_between(const unsigned char *marks, size_t start, size_t end)
{
    unsigned all = 0;
    for (size_t at = start; at < end; at++)
        all |= marks[at];
    return all;
}

/* A library's line starts the count again, since those before it may be pieces of its messages. */
static bool program_goes_on(const struct sequel *sequel, const unsigned char *marks, int first_lines,
                            int usual_lines)
{
    int lines_wanted = first_lines;
    for (size_t at = sequel->start, end = 0; at < sequel->length && lines_wanted > 0; at = end) {
        bool is_rest_of_warning = at == sequel->start;
        end = end_of_line(sequel, at);
        unsigned line = marks_between(marks, at, end);
        if (is_rest_of_warning && !sequel->is_unbroken)
            continue;
        if (line & MARK_FAILURE)
            return false;
        if ((line & MARK_FINISH) && (sequel->is_unbroken || !(line & MARK_FOREIGN)))
            return true;
        if (line & MARK_FOREIGN)
            lines_wanted = usual_lines;
        else if (line == MARK_WORDS && !is_rest_of_warning)
            lines_wanted--;
    }
    return lines_wanted == 0;
}

/* Clean-up complains after the program's last words, and standard error may be appended to the output. */
static bool program_had_finished(const struct sequel *sequel, const unsigned char *marks)
{
    const char *end = memrchr(sequel->text, '\n', sequel->start);
    while (end) {
        const char *before = memrchr(sequel->text, '\n', end - sequel->text);
        unsigned line = marks_between(marks, before ? before - sequel->text : 0, end - sequel->text);
        if ((line & MARK_WORDS) && !(line & MARK_FOREIGN))
            return line & MARK_FINISH;
        end = before;
    }
    return false;
}

bool survival_follows(const struct findings *findings, const struct rule *warning)
{
    const struct sequel *sequel = &findings->tallies[warning->index].sequel;
    bool has_failed = findings_prove_failure(findings);
    if (sequel->is_cut && !has_failed)
        return true;
    bool is_mild = warning->is_survivable && !has_failed;
    int usual_lines = warning->is_survivable ? LINES_AFTER_WARNING : LINES_AFTER_ERROR;
    int first_lines = is_mild && !sequel->is_unbroken ? 1 : usual_lines;
    unsigned char *marks = mark_sequel(findings, sequel);
    bool has_survived = program_goes_on(sequel, marks, first_lines, usual_lines) ||
                        (is_mild && program_had_finished(sequel, marks));
    free(marks);
    return has_survived;
}

/* A script prints its "done", and a scheduler its accounts, after a failure too. So the program must have
 * worked before the one, and must say more than fits the other. */
static bool whole_run_follows(const struct findings *findings, const struct sequel *sequel)
{
    unsigned char *marks = mark_sequel(findings, sequel);
    int own_lines = 0;
    bool has_finished = false;
    for (size_t at = end_of_line(sequel, sequel->start), end = 0; at < sequel->length; at = end) {
        end = end_of_line(sequel, at);
        unsigned line = marks_between(marks, at, end);
        has_finished |= line == (MARK_WORDS | MARK_FINISH) && own_lines >= LINES_OF_SHORT_RUN;
        own_lines += line == MARK_WORDS;
    }
    free(marks);
    return has_finished || (sequel->is_cut && own_lines >= LINES_OF_LONG_RUN);
}

void survival_forget_mishaps(struct findings *findings)
{
    for (int i = 0; i < findings->count; i++) {
        const struct rule *rule = findings->list[i].rule;
        if (rule_proves_failure(rule) && !rule->is_rarely_survivable)
            return;
    }
    for (int i = 0; i < findings->rules->rule_count; i++) {
        const struct rule *rule = findings->rules->rules[i];
        if (rule->is_rarely_survivable && findings_have(findings, rule) &&
            whole_run_follows(findings, &findings->tallies[i].sequel))
            findings_forget(findings, rule);
    }
}
