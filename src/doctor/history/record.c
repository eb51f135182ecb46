/* Adding to the history. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random_name.h"
#include "base/text.h"
#include "doctor/history/incident_file.h"
#include "doctor/history/node_name.h"
#include "doctor/history/node_set.h"
#include "doctor/history/removal.h"

static char own_identity[33];

const char *history_identity(void)
{
    if (!own_identity[0])
        random_name_fill(own_identity, sizeof own_identity - 1);
    return own_identity;
}

void history_adopt_identity(const char *identity)
{
    snprintf(own_identity, sizeof own_identity, "%s", identity);
}

/* Writers of one incident choose the same name, so that a race between them leaves one file. */
static struct error *write_once(const struct folder *folder, struct incident incident)
{
    char identity[17];
    snprintf(identity, sizeof identity, "%016" PRIx64,
             folder_digest(incident.identity ? incident.identity : history_identity()));
    incident.identity = identity;
    if (incident.time == 0)
        incident.time = time(NULL);
    struct file_name name = folder_name_incident(node_digest(incident.node), folder_digest(identity));
    struct incident_file earlier = incident_file_read(folder, name.text);
    incident_clear(&earlier.incident);
    /* A repeat must not make an incident younger, nor drop what a later release wrote. */
    if (earlier.state != FILE_GONE && earlier.state != FILE_DAMAGED)
        return incident_file_refusal(&earlier, folder);
    char *text = incident_file_text(&incident);
    struct error *error = folder_put(folder, name.text, text);
    free(text);
    return error;
}

struct error *history_record(const struct incident *incident)
{
    if (!node_name_is_valid(incident->node))
        return error_new(MPI_ERR_ARG, "'%.80s' is not a host name", incident->node);
    if (node_name_is_loopback(incident->node))
        return error_new(MPI_ERR_ARG, "'%.80s' is another node on every host", incident->node);
    struct folder folder;
    struct error *error = folder_make(&folder);
    if (error)
        return error;
    history_prune_daily(); /* first, since it may make room */
    error = write_once(&folder, *incident);
    folder_close(&folder);
    return error;
}

bool history_note(const struct incident *incident)
{
    static bool has_complained;
    struct error *error = history_record(incident);
    if (!error)
        return true;
    if (!has_complained) {
        char line[sizeof error->message + 200];
        snprintf(line, sizeof line, "keel: the fault of %.100s is not remembered: %s", incident->node,
                 error->message);
        text_make_printable(line);
        fprintf(stderr, "%s\n", line);
    }
    has_complained = true;
    error_free(error);
    return false;
}
