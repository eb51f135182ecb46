#include "doctor/explain/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    MOST_FINDINGS = 4096, /* beyond which a rule keeps only its first */
    MOST_OF_A_CAUSE = 256,
    MOST_OF_A_PLACE = LOG_FIRST_HITS,
    MOST_TO_QUOTE = 4,
};

struct gathering {
    struct findings *findings;
    const struct rule **rule_of_phrase;
};

static bool has_room(const struct findings *findings, const struct rule *rule)
{
    int kept = findings->tallies[rule->index].kept;
    if (kept > 0 && findings->count >= MOST_FINDINGS)
        return false;
    switch (rule->entry->kind) {
    case ENTRY_CAUSE:
    case ENTRY_REPORT:
        return kept < MOST_OF_A_CAUSE;
    case ENTRY_PLACE:
        return kept < MOST_OF_A_PLACE;
    default:
        return kept < MOST_TO_QUOTE;
    }
}

static char *captured(struct pattern *pattern, const char *name)
{
    char text[1024];
    return pattern_capture(pattern, name, text, sizeof text) ? memory_string(text) : NULL;
}

static uint64_t line_of_match(const struct log_hit *hit, const struct passage *passage)
{
    uint64_t line = hit->line;
    for (size_t i = passage->line.start; i < hit->start; i++)
        line -= hit->text[i] == '\n';
    return line;
}

static void keep(struct findings *findings, struct finding finding, const struct passage *passage)
{
    const struct rule *rule = finding.rule;
    finding.origin = origin_of(passage, rule, findings->rules);
    finding.quote = rule_is(rule, ENTRY_REPORT) ? passage_quote_first(passage) : passage_quote(passage);
    finding.is_unbroken = passage->is_unbroken;
    if (rule_level(rule) == LEVEL_ABORT)
        finding.line_before = passage_quote_previous(passage);
    if (rule->entry->kind == ENTRY_REPORT) {
        char doubt[64];
        if (pattern_capture(rule->pattern, "doubt", doubt, sizeof doubt))
            finding.certainty = CERTAINTY_PROBABLE;
        finding.cause = captured(rule->pattern, "cause");
        finding.summary = captured(rule->pattern, "summary");
        finding.cure = captured(rule->pattern, "cure");
    }
    findings->list[findings->count++] = finding;
    findings->tallies[rule->index].kept++;
}

static void keep_sequel(struct sequel *sequel, const struct passage *passage)
{
    char *text = memory_resize(sequel->text, passage->length, 1);
    *sequel = (struct sequel){.text = memcpy(text, passage->text, passage->length),
                              .length = passage->length,
                              .start = passage->match.end,
                              .is_cut = passage->length - passage->match.end > LOG_CONTEXT * 3 / 4,
                              .is_unbroken = passage->is_unbroken};
}

static void on_hit(const struct log_hit *hit, void *context)
{
    const struct gathering *gathering = context;
    struct findings *findings = gathering->findings;
    const struct rule *rule = gathering->rule_of_phrase[hit->phrase];
    struct tally *tally = &findings->tallies[rule->index];
    bool is_mere_sign = rule->entry->kind == ENTRY_STACK || rule->entry->kind == ENTRY_SIGN;
    bool is_wanted = is_mere_sign ? tally->last_end == 0 : has_room(findings, rule);
    bool needs_sequel = rule_is_warning(rule) || rule->is_rarely_survivable;
    struct passage passage;
    if ((!is_wanted && !needs_sequel) || !passage_at_hit(rule, hit, &passage))
        return;

    uint64_t base = hit->offset - hit->start;
    struct finding finding = {.rule = rule,
                              .certainty = rule->certainty,
                              .place = {base + passage.match.start, base + passage.match.end},
                              .weight = passage.match.end - passage.match.start};
    if (finding.place.end == tally->last_end || !passage_qualifies(&passage, rule, &finding.weight))
        return;
    if (!is_mere_sign && rule->entry->kind != ENTRY_PLACE && passage_is_excused(&passage, findings->rules))
        return;
    tally->last_end = finding.place.end;
    if (needs_sequel)
        keep_sequel(&tally->sequel, &passage);
    if (is_wanted && !is_mere_sign) {
        finding.line = line_of_match(hit, &passage);
        keep(findings, finding, &passage);
    }
}

static void clear_finding(struct finding *finding)
{
    free(finding->quote);
    free(finding->line_before);
    free(finding->cause);
    free(finding->summary);
    free(finding->cure);
}

static bool suits_whole_log(const struct findings *findings, const struct rule *rule)
{
    for (int i = 0; i < rule->condition_count; i++) {
        const struct condition *condition = &rule->conditions[i];
        if (condition->sign->is_searched &&
            findings_have(findings, condition->sign) != (condition->kind == NEEDS_ANYWHERE))
            return false;
    }
    return true;
}

static int by_position(const void *left, const void *right)
{
    const struct finding *one = left, *other = right;
    if (one->place.start != other->place.start)
        return one->place.start < other->place.start ? -1 : 1;
    return one->rule->index - other->rule->index;
}

void findings_forget(struct findings *findings, const struct rule *rule)
{
    findings->tallies[rule->index].last_end = 0;
    int kept = 0;
    for (int i = 0; i < findings->count; i++) {
        if (findings->list[i].rule != rule)
            findings->list[kept++] = findings->list[i];
        else
            clear_finding(&findings->list[i]);
    }
    findings->count = kept;
}

static void drop_unsuited(struct findings *findings)
{
    for (int i = 0; i < findings->rules->rule_count; i++) {
        const struct rule *rule = findings->rules->rules[i];
        if (findings_have(findings, rule) && !suits_whole_log(findings, rule))
            findings_forget(findings, rule);
    }
}

static struct error *make_phrases(const struct rules *rules, const struct rule **rule_of_phrase,
                                  struct log_phrases **made)
{
    struct log_phrase *phrases = memory_zeroed(rules->rule_count + 1, sizeof *phrases);
    size_t count = 0;
    for (int i = 0; i < rules->rule_count; i++) {
        const struct rule *rule = rules->rules[i];
        if (rule->is_searched && !rule->is_replaced) {
            rule_of_phrase[count] = rule;
            phrases[count++] = *pattern_phrase(rule->pattern);
        }
    }
    struct error *error = log_phrases_new(phrases, count, made);
    free(phrases);
    return error;
}

struct error *findings_gather(struct findings *findings, const struct rules *rules, const char *path)
{
    *findings = (struct findings){
        .rules = rules,
        .list = memory_zeroed(MOST_FINDINGS + rules->rule_count, sizeof *findings->list),
        .tallies = memory_zeroed(rules->rule_count + 1, sizeof *findings->tallies),
    };
    struct gathering gathering = {findings, memory_zeroed(rules->rule_count + 1, sizeof(struct rule *))};
    struct log_phrases *phrases = NULL;
    struct error *error = make_phrases(rules, gathering.rule_of_phrase, &phrases);
    if (!error) {
        error = log_scan(path, phrases, on_hit, &gathering, &findings->log);
        log_phrases_free(phrases);
    }
    free(gathering.rule_of_phrase);
    drop_unsuited(findings);
    qsort(findings->list, findings->count, sizeof *findings->list, by_position);
    return error;
}

void findings_clear(struct findings *findings)
{
    for (int i = 0; i < findings->count; i++)
        clear_finding(&findings->list[i]);
    for (int i = 0; i < findings->rules->rule_count; i++)
        free(findings->tallies[i].sequel.text);
    free(findings->list);
    free(findings->tallies);
}
