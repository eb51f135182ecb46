#include "doctor/explain/verdict.h"

#include <stdlib.h>

#include "base/memory.h"
#include "doctor/explain/survival.h"

struct trial {
    const struct findings *findings;
    bool *is_outlived; /* by a rule's index */
};

static enum level level_of(const struct trial *trial, const struct finding *finding)
{
    const struct entry *named =
        finding->cause ? rules_entry(trial->findings->rules, ENTRY_CAUSE, finding->cause) : NULL;
    return named ? named->level : rule_level(finding->rule);
}

static bool share_line(const struct finding *earlier, const struct finding *later)
{
    return later->place.start < earlier->place.end || (later->line == earlier->line && !later->is_unbroken);
}

/* `later` stands after `earlier` in the log. */
static bool outranks(const struct trial *trial, const struct finding *later, const struct finding *earlier)
{
    if (later->rule->is_survivable != earlier->rule->is_survivable && later->cause)
        return earlier->rule->is_survivable;
    if (level_of(trial, later) != level_of(trial, earlier))
        return level_of(trial, later) > level_of(trial, earlier);
    if (later->certainty != earlier->certainty)
        return later->certainty > earlier->certainty;
    if (later->rule->entry != earlier->rule->entry && share_line(earlier, later))
        return later->weight > earlier->weight;
    return stamp_is_before(later->origin.stamp, earlier->origin.stamp);
}

static const struct finding *best_of(const struct trial *trial, enum entry_kind kind, enum level highest)
{
    const struct finding *best = NULL;
    for (int i = 0; i < trial->findings->count; i++) {
        const struct finding *finding = &trial->findings->list[i];
        if (!rule_is(finding->rule, kind) || trial->is_outlived[finding->rule->index] ||
            level_of(trial, finding) > highest)
            continue;
        if (!best || outranks(trial, finding, best))
            best = finding;
    }
    return best;
}

static bool precedes(const struct finding *one, const struct finding *other)
{
    if (stamp_is_before(other->origin.stamp, one->origin.stamp))
        return false;
    return stamp_is_before(one->origin.stamp, other->origin.stamp) || one->place.start < other->place.start;
}

/* Ranks that are being cancelled often abort or crash on their way out. */
static const struct finding *best_cause(const struct trial *trial)
{
    const struct finding *best = best_of(trial, ENTRY_CAUSE, LEVEL_SPECIFIC);
    if (!best || (rule_level(best->rule) == LEVEL_SPECIFIC && best->certainty == CERTAINTY_CERTAIN))
        return best;
    const struct finding *ending = best_of(trial, ENTRY_CAUSE, LEVEL_CANCELLATION);
    bool was_cancelled =
        ending && rule_level(ending->rule) == LEVEL_CANCELLATION && ending->certainty == CERTAINTY_CERTAIN;
    return was_cancelled && precedes(ending, best) ? ending : best;
}

/* A launcher's report stands, unless all it saw was a rank that gave up and the log tells why. */
static bool explains_report(const struct trial *trial, const struct finding *cause,
                            const struct finding *report)
{
    enum level level = level_of(trial, report);
    if (!cause || cause->certainty != CERTAINTY_CERTAIN)
        return false;
    if (report->rule->is_survivable && cause->place.start > report->place.end)
        return rule_level(cause->rule) >= LEVEL_SIGNAL;
    return rule_level(cause->rule) == LEVEL_SPECIFIC && (level == LEVEL_ABORT || level == LEVEL_FALLBACK);
}

static bool shows_failure(const struct trial *trial)
{
    for (int i = 0; i < trial->findings->count; i++) {
        const struct rule *rule = trial->findings->list[i].rule;
        if (!rule_is(rule, ENTRY_PLACE) && !trial->is_outlived[rule->index])
            return true;
    }
    return false;
}

/* A log that merely ends in a warning may be that of a job that went on in silence. */
static enum certainty certainty_of(const struct findings *findings, const struct finding *cause)
{
    if (!cause)
        return CERTAINTY_UNKNOWN;
    bool is_mere_warning = !cause->cause && !findings_prove_failure(findings);
    return is_mere_warning ? CERTAINTY_PROBABLE : cause->certainty;
}

struct verdict verdict_reach(const struct findings *findings)
{
    const struct rules *rules = findings->rules;
    struct trial trial = {findings, memory_zeroed(rules->rule_count + 1, sizeof(bool))};
    for (int i = 0; i < rules->rule_count; i++) {
        const struct rule *rule = rules->rules[i];
        if (rule_is_warning(rule) && findings_have(findings, rule))
            trial.is_outlived[i] = survival_follows(findings, rule);
    }
    struct verdict verdict = {.has_failed = shows_failure(&trial),
                              .cause = best_cause(&trial),
                              .report = best_of(&trial, ENTRY_REPORT, LEVEL_SPECIFIC)};
    if (verdict.report && !explains_report(&trial, verdict.cause, verdict.report))
        verdict.cause = verdict.report;
    verdict.certainty = certainty_of(findings, verdict.cause);
    free(trial.is_outlived);
    return verdict;
}
