/* roster.h - hosts in the order in which they were named, with the slots of each. A zeroed one is empty.
 *
 * A host may be named again later, as in "a,b,a". It is then one host that has two turns.
 */
#pragma once

#include <stdint.h>

#include "launch/planner/hostlist.h"

struct roster_host {
    char *name;
    char *user; /* or NULL */
    int position;
    int64_t slots; /* of all its turns */
};

struct turn {
    const struct roster_host *host;
    int64_t slots;
};

/* What the numbers of slots mean. */
enum slot_kind {
    SLOTS_UNSTATED, /* each host was named once with no count, and has one */
    SLOTS_WRITTEN,  /* ranks, as the user counted them */
    SLOTS_ALLOTTED, /* ranks, as a scheduler counted them */
    SLOTS_CPUS,     /* a scheduler's processors, which may be hardware threads */
};

struct roster {
    enum slot_kind slot_kind;
    int host_count, turn_count;
    struct roster_host **hosts;
    struct turn *turns;
    int mention_count;
    void *by_name; /* for tsearch() */
};

/* Any name of this machine is entered as its own name. */
struct roster_host *roster_add(struct roster *roster, const struct mention *mention);
struct error *roster_add_list(struct roster *roster, const char *list);
void roster_clear(struct roster *roster);

/* Gives each host a single turn, after the caller has changed the hosts' slots. */
void roster_restate(struct roster *roster, enum slot_kind slot_kind);

int64_t roster_slots(const struct roster *roster);

/* NULL if there is no such host. */
struct roster_host *roster_find(const struct roster *roster, const char *name);

struct roster_text {
    char text[200];
};

/* The names as a folded list, cut short if need be. Use as roster_text(roster).text within one expression. */
struct roster_text roster_text(const struct roster *roster);
