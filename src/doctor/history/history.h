/* history.h - what is remembered about nodes: incidents, and the standing that follows from them.
 *
 * Owns:    the files under KEEL_STATE_DIR, whose format docs/nodes.md states.
 * Writers: any number, on any hosts, with no lock. One that is killed leaves at most a temporary file.
 * Errors:  are for a notice. None is a reason to fail a job.
 */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "base/error.h"

enum {
    HISTORY_DAYS = 30,   /* for which an incident counts */
    HISTORY_GLANCE = 10, /* the most incidents of a node that history_glance() reads */
};

/* A fault of a node. A program's own failure is none. */
struct incident {
    const char *node;     /* in any letter case, with or without its domain */
    const char *cause;    /* a stable id, such as "node-failure" */
    const char *detail;   /* one line for a person; or NULL, which is read back as "" */
    const char *source;   /* "run", "check" or "explain" */
    const char *identity; /* any text, such as a digest of a log; NULL stands for this process */
    time_t time;          /* 0 stands for now */
};

/* This process's identity. The launcher of a spawned job takes over that of the first. */
const char *history_identity(void);
void history_adopt_identity(const char *identity);

/* A node has one incident for each identity: a repeat changes nothing, and is no error. */
struct error *history_record(const struct incident *incident);

/* The same, but prints the process's first error as a notice on standard error. False for any error. */
bool history_note(const struct incident *incident);

enum node_standing { NODE_CLEAR, NODE_SUSPECT /* one incident */, NODE_BAD /* two or more */ };

struct node_record {
    const char *name; /* without its domain */
    enum node_standing standing;
    int count;
    const struct incident *incidents; /* those that still count, newest first */
};

struct history {
    int count;
    struct node_record *nodes; /* those with an incident that counts, in order of name */
    int incident_count;
    struct incident *incidents; /* of all nodes */
};

/* Everything. A file that cannot be used is skipped with a notice on standard error. */
struct error *history_load(struct history *history);

/* For a launch: opens the files of these nodes alone, and is silent. What cannot be read counts as clear.
 * A count of HISTORY_GLANCE means "at least", and the incidents are then any of the node's. */
struct history history_glance(const char *const names[], int count);

/* The record of a node under any of its spellings, or NULL if it is clear. It lasts as the history does. */
const struct node_record *history_find(const struct history *history, const char *name);

void history_clear(struct history *history);

/* "clear", "suspect" or "bad". */
const char *history_standing_name(enum node_standing standing);
