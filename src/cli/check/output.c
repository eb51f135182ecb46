#include "cli/check/output.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "doctor/report.h"

enum health { HEALTH_GOOD, HEALTH_BAD, HEALTH_UNKNOWN };

static const char *const HEALTHS[] = {
    [HEALTH_GOOD] = "healthy", [HEALTH_BAD] = "bad", [HEALTH_UNKNOWN] = "unchecked"};
static const char *const SEVERITIES[] = {[SEVERITY_WARNING] = "warning", [SEVERITY_BAD] = "bad"};

static enum health health_of(const struct checkup *checkup, int node)
{
    if (findings_fault(&checkup->findings[node]))
        return HEALTH_BAD;
    return checkup->exams[node].stage == EXAM_DONE ? HEALTH_GOOD : HEALTH_UNKNOWN;
}

/* The caller frees the list. */
static char *fold_nodes(const struct checkup *checkup, enum health health, int *count)
{
    const char **names = (const char **)memory_zeroed(checkup->count, sizeof *names);
    *count = 0;
    for (int node = 0; node < checkup->count; node++) {
        if (health_of(checkup, node) == health)
            names[(*count)++] = checkup->names[node];
    }
    char *list = hostlist_fold(names, *count);
    free((void *)names);
    return list;
}

struct entry {
    const struct finding *finding;
    int node;
};

/* Equal findings come together, and the bad ones first. */
static int compare_findings(const struct finding *a, const struct finding *b)
{
    if (a->severity != b->severity)
        return a->severity == SEVERITY_BAD ? -1 : 1;
    int order = strcmp(a->cause, b->cause);
    if (order == 0)
        order = strcmp(a->measured, b->measured);
    if (order == 0)
        order = strcmp(a->normal, b->normal);
    return order != 0 ? order : strcmp(a->cure, b->cure);
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = compare_findings(a->finding, b->finding);
    return order != 0 ? order : a->node - b->node;
}

static void print_findings(const struct checkup *checkup)
{
    struct entry *entries = memory_zeroed((size_t)checkup->count * MOST_FINDINGS, sizeof *entries);
    int count = 0;
    for (int node = 0; node < checkup->count; node++) {
        for (int i = 0; i < checkup->findings[node].count; i++)
            entries[count++] = (struct entry){&checkup->findings[node].list[i], node};
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    const char **names = (const char **)memory_zeroed(count + 1, sizeof *names);
    for (int next = 0; next < count;) {
        const struct finding *finding = entries[next].finding;
        int sharers = 0;
        while (next < count && compare_findings(finding, entries[next].finding) == 0)
            names[sharers++] = checkup->names[entries[next++].node];
        char *list = hostlist_fold(names, sharers);
        printf("%s: %s: %s (normal: %s); %s   [%s]\n", list, SEVERITIES[finding->severity], finding->measured,
               finding->normal, finding->cure, finding->cause);
        free(list);
    }
    free((void *)names);
    free(entries);
}

void output_text(const struct inspection *inspection)
{
    const struct checkup *checkup = &inspection->checkup;
    print_findings(checkup);
    int count = 0;
    char *list = fold_nodes(checkup, HEALTH_GOOD, &count);
    if (count > 0)
        printf("%s: healthy\n", list);
    free(list);

    list = fold_nodes(checkup, HEALTH_UNKNOWN, &count);
    if (count > 0)
        printf("%s: not fully checked\n", list);
    free(list);

    list = fold_nodes(checkup, HEALTH_BAD, &count);
    const char *quote = strchr(list, '[') ? "'" : "";
    if (count > 0)
        printf("%d of %d node%s bad; submit with `sbatch -x %s%s%s`\n", count, checkup->count,
               checkup->count == 1 ? "" : "s", quote, list, quote);
    free(list);
}

void output_bad_list(const struct inspection *inspection)
{
    int count = 0;
    char *list = fold_nodes(&inspection->checkup, HEALTH_BAD, &count);
    if (count > 0)
        puts(list);
    free(list);
}

static json_t *findings_json(const struct findings *findings)
{
    json_t *list = json_array();
    for (const struct finding *at = findings->list; at < findings->list + findings->count; at++)
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:o, s:s, s:s}", "severity", SEVERITIES[at->severity],
                                        "cause", at->cause, "measured", report_json_text(at->measured),
                                        "normal", at->normal, "cure", at->cure));
    return list;
}

static json_t *measurements_json(const struct exam *exam)
{
    if (exam->stage < EXAM_MEASURED)
        return json_null();
    json_t *object = json_object();
    for (int i = 0; i < exam_measure_count; i++)
        json_object_set_new(object, exam_measures[i].name,
                            json_integer(exam_value(exam, exam_measures[i].offset)));
    return object;
}

static json_t *links_json(const struct checkup *checkup, const struct exam *exam)
{
    static const char *const states[] = {[LINK_WORKS] = "works",
                                         [LINK_SILENT] = "silent",
                                         [LINK_BROKEN] = "broken",
                                         [LINK_CORRUPTS] = "corrupts"};
    json_t *list = json_array();
    for (const struct link *link = exam->links; link < exam->links + exam->link_count; link++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:I, s:I, s:I}", "partner",
                                              checkup->names[link->partner], "state", states[link->state],
                                              "round_trip_ns", (json_int_t)link->round_trip, "bytes_per_s",
                                              (json_int_t)link->rate, "skew_ns", (json_int_t)link->skew));
    return list;
}

static json_t *node_json(const struct checkup *checkup, int node)
{
    const struct exam *exam = &checkup->exams[node];
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "node", checkup->names[node], "status",
                     HEALTHS[health_of(checkup, node)], "findings", findings_json(&checkup->findings[node]),
                     "measurements", measurements_json(exam), "links", links_json(checkup, exam));
}

void output_json(const struct inspection *inspection)
{
    const struct checkup *checkup = &inspection->checkup;
    json_t *bad = json_array(), *nodes = json_array();
    for (int node = 0; node < checkup->count; node++) {
        json_array_append_new(nodes, node_json(checkup, node));
        if (health_of(checkup, node) == HEALTH_BAD)
            json_array_append_new(bad, json_string(checkup->names[node]));
    }
    command_print_json(json_pack("{s:o, s:o, s:o}", "bad", bad, "incomplete",
                                 report_json_text(inspection->trouble), "nodes", nodes));
}
