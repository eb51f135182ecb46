#include "cli/nodes_output.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "launch/planner/hostlist.h"

enum { SHOWN_INCIDENTS = 3 };

struct time_text {
    char text[40];
};

static struct time_text local_time(time_t moment)
{
    struct time_text written = {""};
    struct tm parts;
    if (localtime_r(&moment, &parts))
        strftime(written.text, sizeof written.text, "%Y-%m-%d %H:%M", &parts);
    return written;
}

/* Slurm takes no IPv6 address for a node. The caller frees the list. */
static char *fold_bad_nodes(const struct history *history)
{
    const char **names = (const char **)memory_zeroed(history->count, sizeof *names);
    int count = 0;
    for (int i = 0; i < history->count; i++) {
        const struct node_record *node = &history->nodes[i];
        if (node->standing == NODE_BAD && !strchr(node->name, ':'))
            names[count++] = node->name;
    }
    char *list = hostlist_fold(names, count);
    free((void *)names);
    return list;
}

void nodes_print_bad(const struct history *history)
{
    char *list = fold_bad_nodes(history);
    if (list[0])
        puts(list);
    free(list);
}

static void print_node(const struct node_record *node)
{
    printf("%s is %s: %d incident%s\n", node->name, history_standing_name(node->standing), node->count,
           node->count == 1 ? "" : "s");
    for (int i = 0; i < smaller(node->count, SHOWN_INCIDENTS); i++) {
        const struct incident *incident = &node->incidents[i];
        printf("  %s  %-7s  %s%s[%s]\n", local_time(incident->time).text, incident->source, incident->detail,
               incident->detail[0] ? "   " : "", incident->cause);
    }
    if (node->count > SHOWN_INCIDENTS)
        printf("  and %d more since %s, which --json lists\n", node->count - SHOWN_INCIDENTS,
               local_time(node->incidents[node->count - 1].time).text);
}

static void print_nodes_of(const struct history *history, enum node_standing standing)
{
    for (int i = 0; i < history->count; i++) {
        if (history->nodes[i].standing == standing)
            print_node(&history->nodes[i]);
    }
}

void nodes_print_text(const struct history *history)
{
    if (history->count == 0) {
        printf("no node has been blamed in the last %d days\n", HISTORY_DAYS);
        return;
    }
    print_nodes_of(history, NODE_BAD);
    print_nodes_of(history, NODE_SUSPECT);
    char *list = fold_bad_nodes(history);
    const char *quote = strchr(list, '[') ? "'" : "";
    if (list[0])
        printf("\nsubmit with `sbatch -x %s%s%s`; after a repair, `keel nodes forget HOST`\n", quote, list,
               quote);
    free(list);
}

static json_t *node_as_json(const struct node_record *node)
{
    json_t *incidents = json_array();
    for (const struct incident *at = node->incidents; at < node->incidents + node->count; at++)
        json_array_append_new(incidents,
                              json_pack("{s:I, s:s, s:s, s:s}", "time", (json_int_t)at->time, "cause",
                                        at->cause, "detail", at->detail, "source", at->source));
    return json_pack("{s:s, s:s, s:i, s:o}", "node", node->name, "standing",
                     history_standing_name(node->standing), "count", node->count, "incidents", incidents);
}

void nodes_print_json(const struct history *history)
{
    json_t *nodes = json_array();
    for (int i = 0; i < history->count; i++)
        json_array_append_new(nodes, node_as_json(&history->nodes[i]));
    command_print_json(json_pack("{s:o}", "nodes", nodes));
}
