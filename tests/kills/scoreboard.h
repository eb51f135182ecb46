/* scoreboard.h - a small file that a job's ranks and their assassin map, and that the test reads afterwards.
 *
 * It outlives every kill, so it tells how far each rank came. tests/system/killing.py has the same layout.
 */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum stage {
    STAGE_UNBORN, /* before main() */
    STAGE_INIT,
    STAGE_WORK,
    STAGE_REVOKE,
    STAGE_AGREE,
    STAGE_SHRINK,
    STAGE_RESUMED, /* at work again, on the survivors' communicator */
    STAGE_FINALIZE,
    STAGE_FINISHED,
    STAGES,
};

enum { SCOREBOARD_RANKS = 8 };

struct scoreboard {
    atomic_int stages[SCOREBOARD_RANKS];
    int calls[STAGES];  /* the system calls that the assassin saw its victim make */
    int has_struck;     /* the victim died by the assassin's hand */
    int struck_stage;   /* the victim's own if it is a rank, or else that of the furthest rank */
    int has_stragglers; /* a process was still there when the command ended */
    sem_t cue;          /* for the assassin to light its fuse */
};

static inline struct scoreboard *scoreboard_map(const char *path, int *fd)
{
    *fd = open(path, O_RDWR | O_CLOEXEC);
    struct scoreboard *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (board == MAP_FAILED)
        err(2, "cannot map %s", path);
    return board;
}
