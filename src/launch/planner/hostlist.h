/* hostlist.h - lists of hosts as Slurm writes them, such as "nid[0001-0004,0007],me@login:4". */
#pragma once

#include "base/error.h"

enum {
    MOST_HOSTS = 1 << 20, /* names in a list or a file, repeats included */
    MOST_SLOTS = 1 << 20,
    LONGEST_HOST_NAME = 253,
};

/* One name of a list. The strings last until the visitor returns. */
struct mention {
    const char *name;
    const char *user; /* or NULL */
    int slots;        /* or 0 */
};

typedef void mention_visitor(void *context, const struct mention *mention);

/* Visits each name in order. A list with a mistake, or with more than `room` names, has none visited. */
struct error *hostlist_expand(const char *list, int room, mention_visitor *visit, void *context);

/* A list that expands to these names in this order. The caller frees it. */
char *hostlist_fold(const char *const names[], int count);

/* These two also serve the words of a host file. */
struct error *hostlist_read_slots(const char *text, int *slots);
struct error *hostlist_check_user(const char *user);
