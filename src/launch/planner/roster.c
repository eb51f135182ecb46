#include "launch/planner/roster.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/planner/own_host.h"

static int compare_hosts(const void *host, const void *other)
{
    return host_names_compare(((const struct roster_host *)host)->name,
                              ((const struct roster_host *)other)->name);
}

struct roster_host *roster_find(const struct roster *roster, const char *name)
{
    struct roster_host wanted = {.name = (char *)name};
    struct roster_host **found = tfind(&wanted, &roster->by_name, compare_hosts);
    return found ? *found : NULL;
}

/* An array doubles whenever its length reaches a power of two. */
static void *with_room_for_one_more(void *array, int count, size_t size)
{
    return (count & (count - 1)) == 0 ? memory_resize(array, larger(1, 2 * count), size) : array;
}

static struct roster_host *add_host(struct roster *roster, const char *name)
{
    struct roster_host *host = memory_alloc(sizeof *host);
    *host = (struct roster_host){.name = memory_string(name), .position = roster->host_count};
    roster->hosts = with_room_for_one_more(roster->hosts, roster->host_count, sizeof *roster->hosts);
    roster->hosts[roster->host_count++] = host;
    memory_required(tsearch(host, &roster->by_name, compare_hosts));
    return host;
}

static void add_turn(struct roster *roster, struct roster_host *host, int slots)
{
    if (roster->turn_count == 0 || roster->turns[roster->turn_count - 1].host != host) {
        roster->turns = with_room_for_one_more(roster->turns, roster->turn_count, sizeof *roster->turns);
        roster->turns[roster->turn_count++] = (struct turn){.host = host};
    }
    roster->turns[roster->turn_count - 1].slots += slots;
    host->slots += slots;
}

struct roster_host *roster_add(struct roster *roster, const struct mention *mention)
{
    const char *name = mention->name;
    if (own_host_answers_to(name) && host_names_compare(name, own_host_name()) != 0)
        name = own_host_name();
    struct roster_host *host = roster_find(roster, name);
    if (roster->slot_kind == SLOTS_UNSTATED && (host || mention->slots))
        roster->slot_kind = SLOTS_WRITTEN;
    if (!host)
        host = add_host(roster, name);
    if (mention->user && !host->user)
        host->user = memory_string(mention->user);
    add_turn(roster, host, mention->slots ? mention->slots : 1);
    roster->mention_count++;
    return host;
}

static void add_mention(void *roster, const struct mention *mention)
{
    roster_add(roster, mention);
}

struct error *roster_add_list(struct roster *roster, const char *list)
{
    return hostlist_expand(list, MOST_HOSTS - roster->mention_count, add_mention, roster);
}

void roster_restate(struct roster *roster, enum slot_kind slot_kind)
{
    roster->slot_kind = slot_kind;
    roster->turn_count = roster->host_count;
    for (int i = 0; i < roster->host_count; i++)
        roster->turns[i] = (struct turn){roster->hosts[i], roster->hosts[i]->slots};
}

int64_t roster_slots(const struct roster *roster)
{
    int64_t slots = 0;
    for (int i = 0; i < roster->host_count; i++)
        slots += roster->hosts[i]->slots;
    return slots;
}

static void free_host(void *entry)
{
    struct roster_host *host = entry;
    free(host->name);
    free(host->user);
    free(host);
}

void roster_clear(struct roster *roster)
{
    tdestroy(roster->by_name, free_host);
    free(roster->hosts);
    free(roster->turns);
    *roster = (struct roster){0};
}

struct roster_text roster_text(const struct roster *roster)
{
    const char **names = memory_zeroed(roster->host_count + 1, sizeof *names);
    for (int i = 0; i < roster->host_count; i++)
        names[i] = roster->hosts[i]->name;
    char *list = hostlist_fold(names, roster->host_count);
    struct roster_text folded;
    int room = (int)(sizeof folded.text - sizeof "...");
    snprintf(folded.text, sizeof folded.text, "%.*s%s", room, list, strlen(list) > (size_t)room ? "..." : "");
    free(list);
    free(names);
    return folded;
}
