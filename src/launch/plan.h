/* plan.h - everything that is needed to run a job. It reaches the agents as data. */
#pragma once

#include <event2/buffer.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/join.h"
#include "base/node_map.h"
#include "launch/desk.h"
#include "launch/words.h"

enum { MOST_RANKS = 1 << 20 };

/* Parts of a machine, from the smallest to the whole. */
enum level {
    LEVEL_UNSTATED,
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L2_CACHE,
    LEVEL_L3_CACHE,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE, /* to bind to the node is not to bind */
};

struct placement_rules {
    enum level bind_to, map_by;
    int ranks_per_part; /* of the level `map_by`; with 0, ranks are dealt out in turn */
    bool hwthreads_are_cores;
    bool has_scheduler; /* the processors that we may use are ours alone */
    char cpu_list[256]; /* such as "0-3,8"; empty for all */
};

/* What one of the programs joined by ':' asks of the machine. */
struct demand {
    int rank_count;
    int threads;   /* of each rank; at least 1 */
    bool is_exact; /* a rank gets that many cores and no more */
};

struct program {
    struct demand demand;
    char *path, *directory; /* both absolute */
    struct words arguments, environment;
};

/* How the agents get onto their hosts. */
enum start_method {
    START_FORK,  /* the one host is this machine */
    START_SSH,   /* a remote shell for each host but `own_host` */
    START_SRUN,  /* one Slurm step; the hosts' names are Slurm's */
    START_PALS,  /* one `mpiexec` of HPE's PALS */
    START_APRUN, /* the same through its `aprun` */
};

enum { NO_HOST = -1, PASSWORD_DIGITS = 32 };

/* Where a relay takes calls from above, and how the two ends know each other. */
struct contact {
    char address[65], port[8]; /* empty until the relay runs */
    char call[PASSWORD_DIGITS + 1], answer[PASSWORD_DIGITS + 1];
};

struct node_contact {
    int node;
    struct contact contact;
};

struct host {
    char *name;             /* the plan's own */
    char *user;             /* likewise: whom a remote shell logs in as, or NULL */
    struct contact contact; /* filled in as the relay announces it */
};

/* A host that spawned jobs may use. */
struct berth {
    char *name, *user; /* as of a host */
    int64_t slots;
};

/* What ranks take from the caller of `keel run`, beside the environment. */
struct caller {
    mode_t mode_mask;
    rlim_t stack_limit, core_limit;
    bool has_fixed_addresses; /* `setarch -R`, for runtimes that send addresses between ranks */
};

struct plan {
    int size; /* of the whole job */
    int universe_size;
    int spawn_number; /* 0 for the user's own job */
    char parent_port[JOIN_PORT_ROOM];
    char key[JOIN_KEY_DIGITS + 1];
    char desk_name[DESK_NAME_BYTES]; /* the launcher sets it */
    bool needs_pmi;                  /* without it, the ranks would not find each other */
    bool has_input;                  /* rank 0 reads the launcher's standard input */
    bool survives;                   /* the other ranks go on when one dies */
    struct placement_rules rules;
    enum start_method start_method;
    int own_host;   /* the position of the launcher's machine among the hosts, or NO_HOST */
    int first_host; /* 0, except in an agent, which is told only of its own host and those below it */
    int host_count;
    int program_count;
    int fan_out;          /* of the tree; the launcher sets it */
    int depth;            /* in the tree, of the process that holds this copy; 0 for the launcher */
    int silence_seconds;  /* within which a silent host is given up */
    struct caller caller; /* see heritage.h */

    struct program *programs; /* in the order of their ranks */
    struct host *hosts;       /* all different, and each with at least one rank */
    struct node_map nodes;    /* which ranks go where; node n is host n */

    /* The plan's own: the program that `start_method` runs, as a path or a name to look for in PATH. NULL
     * stands for ssh, srun, mpiexec or aprun. For PALS give a path, since Keel has an mpiexec too. */
    char *start_program;

    struct words callers_host_variables; /* see heritage.h */

    /* These stay with the launcher. They may include hosts that got no rank. */
    int berth_count;
    struct berth *berths;
};

/* Copies the names. `user` may be NULL. */
void plan_add_host(struct plan *plan, const char *name, const char *user);

const char *plan_host_name(const struct plan *plan, int node);
const char *plan_host_of_rank(const struct plan *plan, int rank);

/* The node whose agent is the launcher's own child, or NO_HOST. */
int plan_forked_host(const struct plan *plan);

/* The position in `programs` of the one that a rank runs. */
int plan_appnum(const struct plan *plan, int rank);

/* Of the hosts, only `host_count` are included, from node `first_host` on. */
void plan_encode(const struct plan *plan, int first_host, int host_count, struct evbuffer *bytes);

/* Into a zeroed plan. False if the bytes are none that a launcher makes; it is then only fit to be cleared.
 */
bool plan_decode(struct evbuffer *bytes, struct plan *plan);

/* Whether its texts are terminated. */
bool plan_is_sound_contact(const struct contact *contact);

void plan_clear(struct plan *plan);
