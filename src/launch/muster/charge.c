#include "launch/muster/charge.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static struct charge charge_new(const char *cause)
{
    struct charge charge = {0};
    snprintf(charge.cause, sizeof charge.cause, "%s", cause);
    return charge;
}

struct charge charge_of_fault(const struct finding *fault)
{
    struct charge charge = charge_new(fault->cause);
    snprintf(charge.text, sizeof charge.text, "%s (normal: %s)", fault->measured, fault->normal);
    return charge;
}

struct charge charge_of_absence(const struct error *absence)
{
    struct charge charge = charge_new(absence->cause);
    snprintf(charge.text, sizeof charge.text, "it cannot be reached: %.360s", absence->message);
    return charge;
}

struct charge charge_of_record(const struct node_record *record)
{
    const struct incident *latest = &record->incidents[0];
    struct charge charge = charge_new(latest->cause);
    snprintf(charge.text, sizeof charge.text, "`keel nodes` has %d%s incident%s for it%s%.300s",
             record->count, record->count < HISTORY_GLANCE ? "" : " or more", record->count == 1 ? "" : "s",
             latest->detail[0] ? ": " : "", latest->detail);
    return charge;
}

void charge_record(const struct charge *charge, const char *host)
{
    history_note(
        &(struct incident){.node = host, .cause = charge->cause, .detail = charge->text, .source = "run"});
}

struct history charge_recall(const struct plan *plan)
{
    const char **names = memory_zeroed(plan->host_count, sizeof *names);
    for (int node = 0; node < plan->host_count; node++)
        names[node] = plan_host_name(plan, node);
    struct history history = history_glance(names, plan->host_count);
    free((void *)names);
    return history;
}
