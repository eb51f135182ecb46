/* explain.h - from the output of a job under any MPI to the report that Keel would have given. */
#pragma once

#include "doctor/explain/rules.h"

struct explanation {
    const char *path; /* the caller's */
    struct report report;
    bool blames_node;      /* the report's node is at fault, and not only where the job failed */
    bool is_beyond_doubt;  /* both that fault and its node */
    bool is_known_to_keel; /* the log shows that `keel run` saw a fault too */
    struct log_summary log;
};

/* `path` is "-" for standard input. Unless there is an error, the caller clears the report. */
struct error *explain_log(const struct rules *rules, const char *path, struct explanation *explanation);

/* Adds a node's fault to the history, once for each log whatever its name, and not if `keel run` has.
 * That gets a notice. So does a failure to write, and the result is then false. */
bool explain_record(const struct explanation *explanation);

/* Whether two files hold the same log. */
bool explain_same_log(const struct explanation *one, const struct explanation *other);

/* Prints the nodes and the causes that several of these jobs have in common. */
void explain_print_shared(const struct explanation *explanations, int count, FILE *stream);

/* Prints the manual's list of causes, in Markdown. */
void explain_print_causes(const struct rules *rules, FILE *stream);
