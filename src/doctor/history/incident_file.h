/* incident_file.h - one incident as JSON. docs/nodes.md states the format, which later releases must read. */
#pragma once

#include "doctor/history/folder.h"
#include "doctor/history/history.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

enum file_state {
    FILE_GOOD,
    FILE_GONE,    /* as when another process has just removed it */
    FILE_DAMAGED, /* no release can use it */
    FILE_FOREIGN, /* not for us to judge: of a later version, say, or unreadable */
    FILE_REFUSED, /* nothing is known of it, since this process lacks a descriptor or memory */
};

struct incident_file {
    enum file_state state;
    char problem[200];        /* of one that is damaged or foreign */
    int reason;               /* the errno value of one that is refused */
    struct incident incident; /* of a good one; see incident_clear() */
    bool has_unknown_fields;
    time_t modified_at;
};

struct incident_file incident_file_read(const struct folder *folder, const char *name);

/* NULL unless the file is refused. */
struct error *incident_file_refusal(const struct incident_file *file, const struct folder *folder);

/* The incident must have its identity and time. The caller frees the text. */
char *incident_file_text(const struct incident *incident);

/* Frees the texts of one that was read from a file. */
void incident_clear(struct incident *incident);

static inline bool incident_has_aged(time_t happened_at, time_t now)
{
    return happened_at < now - (time_t)HISTORY_DAYS * DAY_SECONDS;
}
