/* record.c - adds what a log shows to the history of nodes. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "doctor/explain/explain.h"
#include "doctor/history/history.h"

/* A report names no job, so any of the launcher's incidents may be the one that the log tells of. */
static bool has_incident_of_launcher(const char *node)
{
    struct history history = history_glance(&node, 1);
    bool is_found = false;
    for (int i = 0; i < history.incident_count; i++)
        is_found |= strcmp(history.incidents[i].source, "run") == 0;
    history_clear(&history);
    return is_found;
}

/* The job ended when its log was last written. */
static time_t time_of_log(const char *path)
{
    struct stat status;
    bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? clamp(status.st_mtime, 1, time(NULL)) : time(NULL);
}

bool explain_record(const struct explanation *explanation)
{
    const struct report *report = &explanation->report;
    if (!explanation->blames_node)
        return true;
    if (explanation->is_known_to_keel && has_incident_of_launcher(report->node)) {
        fprintf(stderr, "keel: `keel run` has already recorded the fault of %s\n", report->node);
        return true;
    }
    if (!explanation->is_beyond_doubt) {
        fprintf(stderr, "keel: the log leaves doubt that %s is at fault, so nothing is recorded\n",
                report->node);
        return true;
    }
    char identity[64];
    snprintf(identity, sizeof identity, "log-%" PRIu64 "-%08" PRIx32, explanation->log.bytes,
             explanation->log.checksum);
    return history_note(&(struct incident){.node = report->node,
                                           .cause = report->cause,
                                           .detail = report->headline,
                                           .source = "explain",
                                           .identity = identity,
                                           .time = time_of_log(explanation->path)});
}
