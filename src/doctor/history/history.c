/* Reading the history, and sorting its incidents by node. */
#include "doctor/history/history.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "doctor/history/incident_file.h"
#include "doctor/history/node_name.h"
#include "doctor/history/node_set.h"
#include "doctor/history/removal.h"

enum { MOST_NOTICES = 5, INCIDENTS_OF_BAD_NODE = 2 };

/* Takes the incident over. False if it has aged, and was dropped. */
static bool add(struct history *history, struct incident *incident)
{
    if (incident_has_aged(incident->time, time(NULL))) {
        incident_clear(incident);
        return false;
    }
    size_t count = history->incident_count++;
    bool is_full = (count & (count - 1)) == 0; /* the room is a power of two */
    if (is_full)
        history->incidents = memory_resize(history->incidents, count ? 2 * count : 1, sizeof *incident);
    history->incidents[count] = *incident;
    return true;
}

static int compare_nodes(const char *name, const char *other)
{
    return strverscmp(node_name_key(name).text, node_name_key(other).text);
}

static int compare_identities(const struct incident *one, const struct incident *other)
{
    int order = compare_nodes(one->node, other->node);
    return order != 0 ? order : strcmp(one->identity, other->identity);
}

static int compare_times(const struct incident *one, const struct incident *other)
{
    return (one->time > other->time) - (one->time < other->time);
}

static int by_identity_then_oldest(const void *one, const void *other)
{
    int order = compare_identities(one, other);
    return order != 0 ? order : compare_times(one, other);
}

static int by_newest(const void *one, const void *other)
{
    int order = compare_times(other, one);
    return order != 0 ? order : compare_identities(one, other);
}

/* A file may have been copied, or listed twice while it was replaced. */
static void drop_repeats(struct history *history)
{
    int kept = 0;
    for (struct incident *at = history->incidents; at < history->incidents + history->incident_count; at++) {
        if (kept > 0 && compare_identities(&history->incidents[kept - 1], at) == 0)
            incident_clear(at);
        else
            history->incidents[kept++] = *at;
    }
    history->incident_count = kept;
}

/* Slurm minds the case of a name, so it is kept unless the incidents disagree. */
static char *choose_spelling(const struct incident *incidents, int count)
{
    struct node_name name = node_name_short(incidents[0].node);
    for (int i = 1; i < count; i++) {
        if (strcmp(name.text, node_name_short(incidents[i].node).text) != 0)
            return memory_string(node_name_key(name.text).text);
    }
    return memory_string(name.text);
}

static struct node_record record_of(struct incident *incidents, int count)
{
    qsort(incidents, count, sizeof *incidents, by_newest);
    return (struct node_record){.name = choose_spelling(incidents, count),
                                .standing = count >= INCIDENTS_OF_BAD_NODE ? NODE_BAD : NODE_SUSPECT,
                                .count = count,
                                .incidents = incidents};
}

static void group_by_node(struct history *history)
{
    struct incident *incidents = history->incidents;
    if (!incidents)
        return;
    qsort(incidents, history->incident_count, sizeof *incidents, by_identity_then_oldest);
    drop_repeats(history);
    history->nodes = memory_zeroed(history->incident_count, sizeof *history->nodes);
    int first = 0;
    for (int next = 1; next <= history->incident_count; next++) {
        if (next < history->incident_count && compare_nodes(incidents[first].node, incidents[next].node) == 0)
            continue;
        history->nodes[history->count++] = record_of(incidents + first, next - first);
        first = next;
    }
}

static void tell_of_skipping(const struct folder *folder, const char *name, const char *problem)
{
    char line[1024];
    snprintf(line, sizeof line, "keel: skipping %.500s/%s: %s", folder->path, name, problem);
    text_make_printable(line);
    fprintf(stderr, "%s\n", line);
}

struct error *history_load(struct history *history)
{
    *history = (struct history){0};
    struct folder folder;
    struct error *error = folder_open(&folder);
    int skipped = 0;
    for (const char *name = folder_next(&folder); name && !error; name = folder_next(&folder)) {
        if (!folder_is_incident(name))
            continue;
        struct incident_file file = incident_file_read(&folder, name);
        if (file.state == FILE_GOOD)
            add(history, &file.incident);
        else if (file.state == FILE_REFUSED)
            error = incident_file_refusal(&file, &folder);
        else if (file.state != FILE_GONE && ++skipped <= MOST_NOTICES)
            tell_of_skipping(&folder, name, file.problem);
    }
    if (skipped > MOST_NOTICES)
        fprintf(stderr, "keel: %d files of the history were skipped in all\n", skipped);
    folder_close(&folder);
    group_by_node(history);
    if (error)
        history_clear(history);
    return error;
}

struct glance {
    struct history history;
    struct node_set nodes;
    int *counts; /* of incidents so far, by a node's position */
    bool has_met_aged;
};

static bool wants_more_of(const struct glance *glance, uint64_t digest)
{
    int position = node_set_position(&glance->nodes, digest);
    return position >= 0 && glance->counts[position] < HISTORY_GLANCE;
}

static void glance_at_file(struct glance *glance, const struct folder *folder, const char *name)
{
    uint64_t digest = 0;
    if (folder_read_node_digest(name, &digest) && !wants_more_of(glance, digest))
        return;
    struct incident_file file = incident_file_read(folder, name);
    if (file.state != FILE_GOOD)
        return;
    digest = node_digest(file.incident.node);
    if (!wants_more_of(glance, digest))
        incident_clear(&file.incident);
    else if (add(&glance->history, &file.incident))
        glance->counts[node_set_position(&glance->nodes, digest)]++;
    else
        glance->has_met_aged = true;
}

struct history history_glance(const char *const names[], int count)
{
    struct folder folder;
    error_free(folder_open(&folder));
    struct glance glance = {.nodes = node_set_make(names, count),
                            .counts = memory_zeroed(count, sizeof(int))};
    for (const char *name = folder_next(&folder); name; name = folder_next(&folder)) {
        if (folder_is_incident(name))
            glance_at_file(&glance, &folder, name);
    }
    folder_close(&folder);
    node_set_clear(&glance.nodes);
    free(glance.counts);
    if (glance.has_met_aged)
        history_prune_daily();
    group_by_node(&glance.history);
    return glance.history;
}

static int compare_with_record(const void *name, const void *record)
{
    return compare_nodes(name, ((const struct node_record *)record)->name);
}

const struct node_record *history_find(const struct history *history, const char *name)
{
    if (history->count == 0)
        return NULL;
    return bsearch(name, history->nodes, history->count, sizeof *history->nodes, compare_with_record);
}

void history_clear(struct history *history)
{
    for (int i = 0; i < history->count; i++)
        free((char *)history->nodes[i].name);
    for (int i = 0; i < history->incident_count; i++)
        incident_clear(&history->incidents[i]);
    free(history->nodes);
    free(history->incidents);
    *history = (struct history){0};
}

const char *history_standing_name(enum node_standing standing)
{
    static const char *const names[] = {
        [NODE_CLEAR] = "clear", [NODE_SUSPECT] = "suspect", [NODE_BAD] = "bad"};
    return names[standing];
}
