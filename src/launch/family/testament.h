/* testament.h - a member's report, in a form that can travel to the head. */
#pragma once

#include "base/commission.h"
#include "doctor/report.h"

enum { TESTAMENT_TEXT_BYTES = 1024 };

struct testament {
    bool has_failed;
    bool is_extinct; /* all of its ranks died, and it survived that */
    enum certainty certainty;
    int rank;
    char cause[32], node[256], headline[TESTAMENT_TEXT_BYTES], cure[TESTAMENT_TEXT_BYTES];
    int line_count;
    struct {
        char label[16], text[TESTAMENT_TEXT_BYTES];
    } lines[REPORT_MOST_LINES];
};

/* The caller frees it. */
struct testament *testament_seal(const struct report *report, bool has_failed, bool is_extinct);

/* The member's report, and from the head's own where its ranks stood. The testament must outlast it. */
struct report testament_open(const struct testament *testament, const struct report *own);

/* Whether the job failed because its `node` was out of reach. */
bool testament_blames_node(const struct testament *testament);

/* For a job that ended before it had met its parents. */
struct spawn_answer testament_refusal(const struct testament *testament);
