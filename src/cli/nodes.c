/* `keel nodes`: shows the history of nodes, or forgets some. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/nodes_output.h"
#include "doctor/history/node_name.h"
#include "doctor/history/removal.h"
#include "launch/format.h"
#include "launch/planner/hostlist.h"

static const char HELP[] =
    "Usage: keel nodes [--json | --list-bad]\n"
    "       keel nodes forget HOST...\n\n"
    "Shows which nodes `keel run`, `keel check` and `keel explain --record` have blamed. One incident\n"
    "within %d days makes a node suspect, and two make it bad. The history is kept in KEEL_STATE_DIR.\n\n"
    "  --json       every incident, for a program\n"
    "  --list-bad   only the bad nodes, as a list for `sbatch -x`\n"
    "  forget       clear the record of hosts, such as nid0042 or 'nid[0001-0004,0007]'\n";

struct names {
    int count;
    const char **names;
};

static int show(void (*print)(const struct history *history))
{
    struct history history;
    struct error *error = history_load(&history);
    if (error)
        return command_fail(error, 1);
    print(&history);
    history_clear(&history);
    history_prune();
    return 0;
}

static void add_name(void *context, const struct mention *mention)
{
    struct names *list = context;
    list->names[list->count++] = memory_string(mention->name);
}

/* In a host list, the colons of an IPv6 address would mean something else. */
static struct error *add_names(struct names *list, const char *word)
{
    if (!node_name_is_valid(word) || list->count == MOST_HOSTS)
        return hostlist_expand(word, MOST_HOSTS - list->count, add_name, list);
    add_name(list, &(struct mention){.name = word});
    return NULL;
}

static int forget_names(const struct names *list)
{
    int removed = 0;
    struct error *error = history_forget(list->names, list->count, &removed);
    if (removed > 0)
        printf("forgot %d incident%s\n", removed, removed == 1 ? "" : "s");
    else if (!error)
        printf("nothing is remembered of %s\n", list->count == 1 ? "that host" : "those hosts");
    return error ? command_fail(error, 1) : 0;
}

static int forget(char **words)
{
    struct names list = {.names = (const char **)memory_zeroed(MOST_HOSTS, sizeof(char *))};
    struct error *error = NULL;
    for (; *words && !error; words++)
        error = add_names(&list, *words);
    if (!error && list.count == 0)
        error =
            error_new(MPI_ERR_ARG, "`keel nodes forget` needs a host, such as nid0042 or 'nid[0001-0004]'");
    int status = error ? command_fail(error, STATUS_USAGE) : forget_names(&list);
    for (int i = 0; i < list.count; i++)
        free((char *)list.names[i]);
    free((void *)list.names);
    return status;
}

static bool asks_for_help(char **words)
{
    for (; *words; words++) {
        if (command_is_help_flag(*words))
            return true;
    }
    return false;
}

int command_nodes(char **words)
{
    if (asks_for_help(words)) {
        printf(HELP, HISTORY_DAYS);
        return 0;
    }
    if (!words[0])
        return show(nodes_print_text);
    if (strcmp(words[0], "forget") == 0)
        return forget(words + 1);
    bool is_json = strcmp(words[0], "--json") == 0;
    bool is_known = is_json || strcmp(words[0], "--list-bad") == 0;
    if (is_known && !words[1])
        return show(is_json ? nodes_print_json : nodes_print_bad);
    format_line(
        "keel: `keel nodes` does not take '%.80s' here; it takes one of --json, --list-bad and forget HOST",
        is_known ? words[1] : words[0]);
    return STATUS_USAGE;
}
