/* report.h - the one report of a job, as lines for a person and as JSON for a program.
 *
 * It knows nothing of how the facts were found: they may come from a launcher, or from a log.
 *
 * Owns:  its texts. Each is copied on the way in, cut to a bounded length, and made printable UTF-8.
 * Bound: the text has at most REPORT_MOST_LINES lines, whatever is added.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/compiler.h"

enum { REPORT_MOST_LINES = 24, REPORT_UNKNOWN_RANK = -1 };

enum certainty { CERTAINTY_UNKNOWN, CERTAINTY_PROBABLE, CERTAINTY_CERTAIN };

struct report_line {
    const char *label; /* such as "when"; it must outlast the report */
    char *text;
};

struct report {
    enum certainty certainty;
    int rank;       /* the first to fail, or REPORT_UNKNOWN_RANK */
    char *cause;    /* a stable id; "none" for a job that did not fail */
    char *node;     /* the one to blame, or else where the failure began; or NULL */
    char *headline; /* what follows "keel: "; or NULL */
    char *cure;     /* or NULL */
    int evidence_count;
    struct report_line evidence[REPORT_MOST_LINES - 2]; /* between the headline and the cure */
};

struct report report_new(const char *cause, enum certainty certainty);
void report_clear(struct report *report);

/* Sets `node`, `headline` or `cure`. An empty text leaves it unknown. */
PRINTF_LIKE(2) void report_set(char **field, const char *format, ...);

/* Adds a line of evidence, unless it is empty or the report is full. A repeated label is printed once. */
PRINTF_LIKE(3) void report_add(struct report *report, const char *label, const char *format, ...);

/* In one write, so that nothing comes between its lines. */
void report_print(const struct report *report, FILE *stream);

/* An object with cause, certainty, node, rank, summary, cure and evidence. The caller owns it. */
json_t *report_json(const struct report *report);

/* A JSON string of any bytes, cleaned as the report's own texts are; null for NULL or an empty text. */
json_t *report_json_text(const char *text);
