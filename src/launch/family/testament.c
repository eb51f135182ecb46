#include "launch/family/testament.h"

#include <string.h>

#include "base/compiler.h"
#include "base/memory.h"

static void copy_text(char *room, size_t bytes, const char *text)
{
    snprintf(room, bytes, "%s", text ? text : "");
}

struct testament *testament_seal(const struct report *report, bool has_failed, bool is_extinct)
{
    struct testament *sealed = memory_zeroed(1, sizeof *sealed);
    sealed->has_failed = has_failed;
    sealed->is_extinct = is_extinct;
    sealed->certainty = report->certainty;
    sealed->rank = report->rank;
    copy_text(sealed->cause, sizeof sealed->cause, report->cause);
    copy_text(sealed->node, sizeof sealed->node, report->node);
    copy_text(sealed->headline, sizeof sealed->headline, report->headline);
    copy_text(sealed->cure, sizeof sealed->cure, report->cure);
    sealed->line_count = report->evidence_count;
    for (int i = 0; i < sealed->line_count; i++) {
        copy_text(sealed->lines[i].label, sizeof sealed->lines[i].label, report->evidence[i].label);
        copy_text(sealed->lines[i].text, sizeof sealed->lines[i].text, report->evidence[i].text);
    }
    return sealed;
}

struct report testament_open(const struct testament *testament, const struct report *own)
{
    struct report report = report_new(testament->cause, testament->certainty);
    report.rank = testament->rank;
    report_set(&report.node, "%s", testament->node);
    report_set(&report.headline, "the job failed: %s", testament->headline);
    report_set(&report.cure, "%s", testament->cure);
    for (int i = 0; i < testament->line_count; i++)
        report_add(&report, testament->lines[i].label, "%s", testament->lines[i].text);
    for (int i = 0; i < own->evidence_count; i++) {
        if (strcmp(own->evidence[i].label, "where") == 0)
            report_add(&report, "parent", "%s", own->evidence[i].text);
    }
    return report;
}

bool testament_blames_node(const struct testament *testament)
{
    static const char *const causes[] = {"hostname-unresolved", "ssh-launch-failed", "step-launch-failed",
                                         "node-failure"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (strcmp(testament->cause, causes[i]) == 0)
            return testament->node[0] != '\0';
    }
    return false;
}

static const char *first_detail(const struct testament *testament)
{
    for (int i = 0; i < testament->line_count; i++) {
        const char *label = testament->lines[i].label;
        if (strcmp(label, "detail") == 0 || strcmp(label, "stderr") == 0)
            return testament->lines[i].text;
    }
    return "";
}

struct spawn_answer testament_refusal(const struct testament *testament)
{
    if (!testament->has_failed) {
        struct error *error = error_new(MPI_ERR_SPAWN, "the spawned program exited without calling MPI_Init");
        error_cure(error, "spawn only MPI programs that are linked dynamically, or scripts that run one");
        return spawn_refusal(error_cause(error, "exit-without-init"));
    }
    const char *detail = first_detail(testament);
    struct error *error =
        error_new(MPI_ERR_SPAWN, "%.400s%s%.350s", testament->headline, detail[0] ? ": " : "", detail);
    return spawn_refusal(error_cure(error_cause(error, testament->cause), "%.255s", testament->cure));
}
