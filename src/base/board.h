/* board.h - the node board: where a node's ranks and their agent see each other's state.
 *
 * It is the start of the node's one memfd. The shared-memory transport lays itself out after board_bytes().
 *
 * Owns:    the agent (or a lone rank) makes the memfd; it vanishes with its last user.
 * Writers: the agent fills the header before any rank starts. A slot is written by its rank, except for
 *          `bell`, which anyone rings, and `relief`, which the agent counts up.
 * Death:   a rank killed while writing leaves an odd `wait_serial` or an unfinished failure, which readers
 *          pass over. Nobody waits long for a writer.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/wait.h"

/* What /proc calls the memfd. */
#define BOARD_FILE_NAME "keel"

enum rank_state {
    RANK_STARTED, /* it has not called MPI_Init, and may never */
    RANK_INITIALIZED,
    RANK_FINALIZED,
};

struct board_slot {
    /* Odd while the rank sleeps. Every sender reads it, so it shares its line with nothing busy. */
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t bell;
    _Atomic uint32_t relief; /* how often the agent has asked for a larger budget */
    _Atomic int state;       /* an enum rank_state */
    int pid;                 /* of the process that called MPI_Init, as it sees itself */
    bool owes_nothing; /* it has used MPI, and while RANK_STARTED no other rank needs it to take leave */
    char door[8];      /* the address of a socket that a ring must also knock on, or zeroes */

    _Alignas(2 * CACHE_LINE) _Atomic uint32_t wait_serial; /* odd while `wait` is being written */
    struct wait wait;
    _Atomic int64_t posted_at; /* when `wait` last changed, by clock_now() */
    _Atomic int64_t looked_at; /* when the rank last found that it still holds */

    /* See launch/launcher/inquiry.h. */
    _Atomic uint32_t unsettled; /* the answer */
    _Atomic bool has_backlog;   /* for any process, suspect or not */
    _Atomic uint32_t answered;  /* the inquiry's number; stored last */
};

enum { BOARD_MOST_SUSPECTS = 1 << 20 };

/* A question to the ranks that seem stuck. The agent writes it, `number` last. */
struct board_inquiry {
    _Atomic uint32_t number;                   /* 0 before the first */
    uint8_t suspects[BOARD_MOST_SUSPECTS / 8]; /* a bit for each process; its pages are seldom touched */
};

static inline bool board_is_suspect(const uint8_t *suspects, int process)
{
    return process < BOARD_MOST_SUSPECTS && suspects[process / 8] >> process % 8 & 1;
}

/* Why the first rank of the node to give up did so. */
struct board_failure {
    atomic_flag claimed;
    atomic_bool written;
    int rank;
    int status; /* the job's exit status */
    struct error error;
};

/* Things that are said once, however many ranks notice them. */
enum notice {
    NOTICE_BUDGET_GROWN,
    NOTICE_REGISTRATION_REFUSED,
    NOTICE_HOST_UNWATCHED,
    NOTICE_PEER_UNREACHED,
    NOTICE_NETWORK_UNGUARDED,
};

struct board {
    int agent_pid;               /* 0 without an agent */
    bool is_crowded;             /* the node runs more ranks than it has processors for them */
    bool survives;               /* the job goes on when ranks die */
    _Atomic uint32_t is_held;    /* see board_await_release() */
    _Atomic uint32_t news_count; /* see base/news.h */
    _Atomic uint32_t notices_given;
    _Atomic int64_t extent_bytes; /* of the file, given out by mpi/memory/extent.c */
    struct board_failure failure;
    struct board_inquiry inquiry;
    struct board_slot slots[];
};

/* A whole number of pages. */
size_t board_bytes(int slot_count);

/* Makes the node's memfd, close-on-exec, and maps a blank board from it. */
struct error *board_create(int slot_count, int *fd, struct board **board);
struct error *board_map(int fd, int slot_count, struct board **board);

/* Makes the memfd at least `bytes` long. Pages are allocated when they are first touched. */
struct error *board_extend(int fd, size_t bytes);

/* True for the first caller on the node only. */
bool board_claim_notice(struct board *board, enum notice notice);

/* The exit status for MPI_Abort's code. Only eight bits reach the shell, and 256 must not read as success. */
static inline int board_exit_status(int code)
{
    return code != 0 && code % 256 == 0 ? 1 : code & 0xff;
}

/* Records a failure, unless another rank was first. */
void board_post_failure(struct board *board, int rank, int status, const struct error *error);

void board_post_wait(struct board_slot *slot, const struct wait *wait);

/* Returns the serial number of what was read: equal numbers mean the same wait. A rank caught writing
 * reads as WAIT_NONE. */
uint32_t board_read_wait(const struct board_slot *slot, struct wait *wait);

/* On a crowded node the agent sets `is_held` until it has started the last rank. Ranks that went on before,
 * and polled for those still to come, would take the cores from it, and make each start slower than the last.
 * Without an agent, the node's first rank sets it until it has met the others. */
void board_await_release(struct board *board);
void board_release(struct board *board);

/* Going to sleep: arm the bell, look for work once more, then sleep with what board_arm() returned. */
uint32_t board_arm(struct board_slot *slot);
void board_sleep(struct board_slot *slot, uint32_t armed, int64_t nanoseconds);

/* By the rank itself, when none of its threads sleeps. */
void board_disarm(struct board_slot *slot);

/* A futex cannot be waited for together with a descriptor. So a rank that also sleeps on a network opens a
 * door: an abstract socket that gets an empty datagram with each ring. Any of `other_fds` may be -1. */
enum { BOARD_OTHER_FDS = 2 };
struct error *board_open_door(struct board_slot *slot, int *door);
void board_close_door(struct board_slot *slot, int door);
void board_sleep_by_door(struct board_slot *slot, uint32_t armed, int door,
                         const int other_fds[BOARD_OTHER_FDS], int64_t nanoseconds);

static inline bool board_is_armed(const struct board_slot *slot)
{
    return atomic_load_explicit(&slot->bell, memory_order_relaxed) & 1;
}

/* Ringing a door takes a socket, which is opened at the first ring unless this has come before. */
void board_prepare_to_ring(void);
void board_ring(struct board_slot *slot);

/* Wakes a rank if it sleeps. There is no fence between the caller's stores and this load, so the rank can
 * miss both; msg/progress.c makes that rare, and never sleeps without a time limit. */
static inline void board_wake(struct board_slot *slot)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(board_is_armed(slot)))
        board_ring(slot);
}
