#include "doctor/explain/passage.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum {
    NEAR = 1000,
    LONGEST_MESSAGE = 2000, /* of several lines */
    LONGEST_HARMLESS = 700, /* a pattern with a long gap fits */
    LONGEST_HALF_LINE = 500,
    GUESSED_HALF_LINE = 120,
    LONGEST_QUOTE = 220,
};

static size_t back(size_t position, size_t distance)
{
    return position > distance ? position - distance : 0;
}

static size_t forth(const struct passage *passage, size_t position, size_t distance)
{
    return passage->length - position > distance ? position + distance : passage->length;
}

struct passage passage_around(const char *text, size_t length, struct span match)
{
    struct passage passage = {.text = text, .length = length, .match = match};
    size_t first = back(match.start, LONGEST_HALF_LINE), last = forth(&passage, match.end, LONGEST_HALF_LINE);
    size_t last_character = match.end - 1;
    const char *before = memrchr(text + first, '\n', match.start - first);
    const char *after = memchr(text + last_character, '\n', last - last_character);
    passage.line =
        (struct span){before ? (size_t)(before + 1 - text) : first, after ? (size_t)(after - text) : last};

    /* A short log that is one line may have been many. */
    bool is_one_line = !memchr(text, '\n', length - 1);
    passage.is_unbroken = is_one_line || (!before && first > 0) || (!after && last < length);
    if (passage.is_unbroken && !before)
        passage.line.start = back(match.start, GUESSED_HALF_LINE);
    if (passage.is_unbroken && (is_one_line || !after))
        passage.line.end = forth(&passage, match.end, GUESSED_HALF_LINE);
    return passage;
}

bool passage_at_hit(const struct rule *rule, const struct log_hit *hit, struct passage *passage)
{
    struct span starts = {back(hit->start, NEAR), hit->start}, match;
    while (pattern_find(rule->pattern, hit->text, hit->length, starts, &match)) {
        if (match.end > hit->start) {
            *passage = passage_around(hit->text, hit->length, match);
            return true;
        }
        starts.start = match.end;
    }
    return false;
}

bool passage_qualifies(const struct passage *passage, const struct rule *rule, size_t *weight)
{
    struct span near = {back(passage->match.start, NEAR), forth(passage, passage->match.end, NEAR)};
    for (int i = 0; i < rule->condition_count; i++) {
        const struct condition *condition = &rule->conditions[i];
        if (condition->sign->is_searched)
            continue;
        struct span region = condition->kind == UNLESS_IN_LINE ? passage->line : near, match;
        bool is_found = pattern_find(condition->sign->pattern, passage->text, region.end, region, &match);
        if (is_found != (condition->kind == NEEDS_NEAR))
            return false;
        if (is_found)
            *weight += match.end - match.start;
    }
    return true;
}

static bool find_last(const struct passage *passage, const struct rule *rule, size_t earliest,
                      struct span target, struct span *match)
{
    bool is_found = false;
    struct span starts = {earliest, target.end - 1}, next;
    for (; pattern_find(rule->pattern, passage->text, passage->length, starts, &next);
         starts.start = next.end) {
        if (next.end <= target.start)
            continue;
        struct passage other = passage_around(passage->text, passage->length, next);
        size_t weight = 0;
        if (passage_qualifies(&other, rule, &weight)) {
            *match = next;
            is_found = true;
        }
    }
    struct span again = is_found ? (struct span){match->start, match->start} : starts;
    return is_found && pattern_find(rule->pattern, passage->text, passage->length, again, match);
}

bool passage_find_touching(const struct passage *passage, const struct rule *rule, struct span target,
                           struct span *match)
{
    return find_last(passage, rule, back(target.start, LONGEST_MESSAGE), target, match);
}

bool passage_find_inside(const struct passage *passage, const struct rule *rule, struct span *match)
{
    return find_last(passage, rule, passage->match.start, passage->match, match);
}

bool passage_is_excused(struct passage *passage, const struct rules *rules)
{
    struct span line = passage->line, match;
    size_t earliest = back(line.start, LONGEST_HARMLESS);
    for (int i = 0; i < rules->rule_count; i++) {
        const struct rule *rule = rules->rules[i];
        if (!rule_is(rule, ENTRY_HARMLESS) || !find_last(passage, rule, earliest, line, &match))
            continue;
        if (!passage->is_unbroken || passage_find_touching(passage, rule, passage->match, &match))
            return true;
        if (match.end <= passage->match.start && match.end > passage->line.start)
            passage->line.start = match.end;
    }
    return false;
}

char *passage_quote(const struct passage *passage)
{
    struct span shown = passage->line;
    if (shown.end - shown.start > LONGEST_QUOTE) {
        size_t start = back(passage->match.end, LONGEST_QUOTE * 3 / 4);
        if (start > passage->match.start)
            start = passage->match.start;
        if (start > shown.start)
            shown.start = start;
        if (shown.end - shown.start > LONGEST_QUOTE)
            shown.end = shown.start + LONGEST_QUOTE;
    }
    char *quote = memory_alloc(LONGEST_QUOTE + sizeof "......");
    char *start = stpcpy(quote, shown.start > passage->line.start ? "..." : ""), *at = start;
    for (size_t i = shown.start; i < shown.end; i++) {
        if (!isspace((unsigned char)passage->text[i]))
            *at++ = passage->text[i];
        else if (at > start && at[-1] != ' ')
            *at++ = ' ';
    }
    stpcpy(at, shown.end < passage->line.end ? "..." : "");
    return quote;
}

char *passage_quote_first(const struct passage *passage)
{
    struct span match = passage->match;
    const char *end = memchr(passage->text + match.start + 1, '\n', match.end - match.start - 1);
    if (!end)
        return passage_quote(passage);
    match.end = end - passage->text;
    struct passage first = passage_around(passage->text, passage->length, match);
    return passage_quote(&first);
}

char *passage_quote_previous(const struct passage *passage)
{
    size_t end = passage->line.start;
    while (end > 0 && !isalpha((unsigned char)passage->text[end - 1]))
        end--;
    if (end == 0 || passage->is_unbroken)
        return NULL;
    struct passage previous = passage_around(passage->text, passage->length, (struct span){end - 1, end});
    return passage_quote(&previous);
}
