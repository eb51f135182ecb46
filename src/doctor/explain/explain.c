#include "doctor/explain/explain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "doctor/explain/culprit.h"
#include "doctor/explain/survival.h"

enum { MOST_QUOTES = 6, MOST_PROOFS = 3 };

struct quotes {
    const struct finding *list[MOST_QUOTES];
    int count;
};

/* Keeps the order of the log, and each line once. */
static void quote(struct quotes *quotes, const struct finding *finding)
{
    for (int i = 0; i < quotes->count; i++) {
        const struct finding *other = quotes->list[i];
        bool is_same_line = other->line == finding->line && !finding->is_unbroken;
        bool overlaps = other->place.start < finding->place.end && finding->place.start < other->place.end;
        if (is_same_line || overlaps || strcmp(other->quote, finding->quote) == 0)
            return;
    }
    if (quotes->count == MOST_QUOTES)
        return;
    int at = quotes->count++;
    for (; at > 0 && quotes->list[at - 1] > finding; at--)
        quotes->list[at] = quotes->list[at - 1];
    quotes->list[at] = finding;
}

static bool has_rule(const struct quotes *quotes, const struct rule *rule)
{
    for (int i = 0; i < quotes->count; i++)
        if (quotes->list[i]->rule == rule)
            return true;
    return false;
}

static void add_quotes(struct report *report, const struct findings *findings, const struct finding *cause,
                       const struct culprit *culprit)
{
    struct quotes quotes = {0};
    if (cause)
        quote(&quotes, cause);
    int most = cause ? MOST_PROOFS : MOST_QUOTES - culprit->witness_count;
    for (int i = 0; i < findings->count && quotes.count < most; i++) {
        const struct rule *rule = findings->list[i].rule;
        if (!cause || (rule->entry == cause->rule->entry && !cause->cause && !has_rule(&quotes, rule)))
            quote(&quotes, &findings->list[i]);
    }
    for (int i = 0; i < culprit->witness_count; i++)
        quote(&quotes, culprit->witnesses[i]);
    for (int i = 0; i < quotes.count; i++)
        report_add(report, "log", "line %" PRIu64 ": %s", quotes.list[i]->line, quotes.list[i]->quote);
    /* A program that gives up says why in words that no rule knows. */
    if (cause && cause->line_before)
        report_add(report, "before", "%s", cause->line_before);
}

static bool was_printed_by(const struct findings *findings, const char *stack)
{
    for (int i = 0; i < findings->rules->rule_count; i++) {
        const struct rule *rule = findings->rules->rules[i];
        if (rule_is(rule, ENTRY_STACK) && findings_have(findings, rule) &&
            strcmp(rule->entry->name, stack) == 0)
            return true;
    }
    return false;
}

static const char *fitting_cure(const struct findings *findings, const struct entry *entry, const char *stack)
{
    if (stack && entry_cure(entry, stack))
        return entry_cure(entry, stack);
    for (int i = 0; i < entry->cure_count; i++)
        if (was_printed_by(findings, entry->cures[i].stack))
            return entry->cures[i].text;
    return entry_cure(entry, "");
}

static void set_cure(struct report *report, const char *cure)
{
    static const char placeholder[] = "{node}";
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    memory_required(stream);
    for (const char *at; (at = strstr(cure, placeholder)); cure = at + strlen(placeholder))
        fprintf(stream, "%.*s%s", (int)(at - cure), cure, report->node ? report->node : "NODE");
    fputs(cure, stream);
    fclose(stream);
    report_set(&report->cure, "%s", text);
    free(text);
}

static void set_headline(struct report *report, const char *means)
{
    char rank[32] = "";
    if (report->rank >= 0)
        snprintf(rank, sizeof rank, " at rank %d", report->rank);
    report_set(&report->headline, "the job failed%s%s%s: %s", rank, report->node ? " on " : "",
               report->node ? report->node : "", means);
}

static void describe_cause(struct report *report, const struct findings *findings,
                           const struct finding *cause, const struct entry *entry)
{
    if (cause->summary)
        report_set(&report->headline, "%s", cause->summary);
    else
        set_headline(report, entry && entry->means ? entry->means : "the log holds a report of it");
    const char *cure = entry ? fitting_cure(findings, entry, cause->rule->stack) : NULL;
    if (cause->cure)
        report_set(&report->cure, "%s", cause->cure);
    else if (cure)
        set_cure(report, cure);
}

static void describe_failure(struct explanation *explanation, const struct findings *findings,
                             struct verdict verdict)
{
    const struct finding *cause = verdict.cause;
    struct culprit culprit = culprit_find(findings, verdict);
    struct report *report = &explanation->report;
    const char *id = "unknown";
    if (cause)
        id = cause->cause ? cause->cause : cause->rule->entry->name;
    *report = report_new(id, verdict.certainty);
    report->rank = culprit.process.rank;
    report_set(&report->node, "%s", culprit.process.node);
    add_quotes(report, findings, cause, &culprit);
    if (!cause) {
        set_headline(report, "no known cause is in this log");
        set_cure(report, "read what comes before these lines, and the job's other output files; ask the "
                         "scheduler how the job ended");
        return;
    }
    const struct entry *entry = rules_entry(findings->rules, ENTRY_CAUSE, id);
    describe_cause(report, findings, cause, entry);
    explanation->blames_node = report->node && entry && entry_is_fault_of_node(entry);
    explanation->is_beyond_doubt = culprit_is_beyond_doubt(&culprit, findings, verdict);
    explanation->is_known_to_keel = cause->cause || was_printed_by(findings, "keel-launcher");
}

struct error *explain_log(const struct rules *rules, const char *path, struct explanation *explanation)
{
    struct findings findings;
    struct error *error = findings_gather(&findings, rules, path);
    if (!error) {
        *explanation = (struct explanation){.path = path, .log = findings.log};
        survival_forget_mishaps(&findings);
        struct verdict verdict = verdict_reach(&findings);
        if (verdict.has_failed) {
            describe_failure(explanation, &findings, verdict);
        } else {
            explanation->report = report_new("none", CERTAINTY_UNKNOWN);
            report_set(&explanation->report.headline,
                       findings.log.bytes ? "the log shows no failure" : "the log is empty");
        }
        report_add(&explanation->report, "note", "%s", findings.log.damage);
    }
    findings_clear(&findings);
    return error;
}

bool explain_same_log(const struct explanation *one, const struct explanation *other)
{
    return one->log.bytes == other->log.bytes && one->log.checksum == other->log.checksum;
}
