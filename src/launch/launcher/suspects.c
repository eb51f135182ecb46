#include "launch/launcher/suspects.h"

#include "launch/keystore.h"
#include "launch/launcher/merge.h"
#include "launch/muster/charge.h"

enum { MOST_WARNINGS = 8 };

static struct {
    const struct plan *plan;
    struct keystore charges, warned; /* by host */
    int warning_count;
} suspects;

static void warn(const char *host, const struct charge *charge)
{
    if (keystore_get(&suspects.warned, host))
        return;
    keystore_put(&suspects.warned, host, "", 0);
    struct error notice = {0};
    if (++suspects.warning_count <= MOST_WARNINGS) {
        snprintf(notice.message, sizeof notice.message, "%s is used for want of a spare: %s", host,
                 charge->text);
        merge_add_notice(*error_cause(&notice, charge->cause));
    } else if (suspects.warning_count == MOST_WARNINGS + 1) {
        snprintf(notice.message, sizeof notice.message, "more hosts are suspect; `keel nodes` lists them");
        merge_add_notice(notice);
    }
}

void suspects_open(const struct plan *plan)
{
    suspects.plan = plan;
    struct history history = charge_recall(plan);
    for (int node = 0; node < plan->host_count; node++) {
        const char *host = plan_host_name(plan, node);
        const struct node_record *record = history_find(&history, host);
        if (!record)
            continue;
        struct charge charge = charge_of_record(record);
        keystore_put(&suspects.charges, host, &charge, sizeof charge);
        if (record->standing == NODE_BAD)
            warn(host, &charge);
    }
    history_clear(&history);
}

void suspects_note_fault(const struct node_fault *found)
{
    const char *host = plan_host_name(suspects.plan, found->node);
    struct charge charge = charge_of_fault(&found->fault);
    keystore_put(&suspects.charges, host, &charge, sizeof charge);
    warn(host, &charge);
    charge_record(&charge, host);
}

void suspects_mention(struct report *report)
{
    const struct value *held = report->node ? keystore_get(&suspects.charges, report->node) : NULL;
    if (held)
        report_add(report, "node", "%s was suspect at launch: %s", report->node,
                   ((const struct charge *)held->bytes)->text);
}
