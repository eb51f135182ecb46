/* explaining.h - what must hold of the explanation of any log by any rules. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "doctor/explain/explain.h"
#include "doctor/history/node_name.h"
#include "fuzz/fuzz.h"

static inline void require_short_harmless_page(const struct report *report)
{
    char *page = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&page, &length);
    report_print(report, stream);
    fclose(stream);
    int lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += page[i] == '\n';
    REQUIRE(lines >= 1 && lines <= REPORT_MOST_LINES && fuzz_is_harmless(page));
    free(page);
}

static inline void require_valid_json(const struct report *report)
{
    json_t *object = report_json(report);
    char *text = json_dumps(object, 0);
    REQUIRE(text && fuzz_is_harmless(text));
    json_t *again = json_loads(text, 0, NULL);
    REQUIRE(json_equal(object, again) && json_is_string(json_object_get(again, "cause")));
    REQUIRE((int)json_array_size(json_object_get(again, "evidence")) == report->evidence_count);
    json_decref(again);
    free(text);
    json_decref(object);
}

/* An error stands for an answer too, so that a case can ask for its cause. */
static inline struct error *explain_input(const struct rules *rules, struct input log)
{
    struct explanation explanation;
    struct error *error = explain_log(rules, fuzz_file(log.bytes, log.length), &explanation);
    if (error)
        return error;
    struct report *report = &explanation.report;
    require_short_harmless_page(report);
    require_valid_json(report);
    REQUIRE(!explanation.blames_node || node_name_is_valid(report->node));
    if (strcmp(report->cause, "none") != 0)
        error = error_new(MPI_ERR_OTHER, "the cause is %s", report->cause);
    report_clear(report);
    return error;
}
