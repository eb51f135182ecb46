/* boot.h - joining a job: who this process is, and who shares its node. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/board.h"
#include "base/error.h"
#include "base/join.h"
#include "base/news.h"
#include "base/node_map.h"
#include "base/ranks.h"

struct job {
    int rank, size;
    int appnum;                       /* which of the programs joined by ':' this is */
    int universe_size;                /* how many ranks the hosts have room for, this job's included */
    char parent_port[JOIN_PORT_ROOM]; /* empty unless the job was spawned */
    char host[256];                   /* the node's name */
    struct node_map nodes;
    struct ranks neighbours; /* the ranks on this node, in the order of the board's slots */
    int local_rank;          /* this rank's position among them */
    uint64_t key;            /* a secret that the job's ranks share */
    int launcher_pid;        /* the launcher's process that started this node's ranks, or 0 */
    int memory_fd;           /* the node's memfd */
    struct board *board;
    struct board_slot *slot; /* this rank's */
};

/* Valid from boot_join() on. */
extern struct job job;

/* Loads the settings, joins the job (or makes one of a single rank), and routes error_die() to boot_abort().
 * Under `keel run` it waits for no other rank. */
struct error *boot_join(void);

/* Between two uses of MPI a rank is as before its first: it may exit, and nobody takes it for finished. */
void boot_rest(bool must_part);
void boot_resume(void);

/* The part of boot_leave() that only the agent sees. The launcher's services stay available. */
void boot_declare_finished(void);

/* Tells the launcher that this rank has finished with MPI. Without an agent, it first waits for the jobs that
 * this rank has spawned. */
void boot_leave(void);

/* Has the notice printed unless one of its kind has been: in the job, or where there is no agent, on the
 * node. Frees it. */
void boot_notice(enum notice kind, struct error *notice);

/* Hands an item to the agent. False if there is none, in which case no death is survived either. */
bool boot_spread_news(const struct news *news);

/* `index` is below the board's `news_count`. */
struct news boot_read_news(uint32_t index);

/* Ends the whole job with an exit status, and has `why` reported once. Callable at any time, also before
 * boot_join() and after boot_leave(). */
_Noreturn void boot_abort(int status, const struct error *why);
