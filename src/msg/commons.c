#include "msg/commons.h"

#include <fcntl.h>
#include <string.h>

#include "base/numbers.h"
#include "boot/boot.h"
#include "transport/shm/segment.h"
#include "transport/transports.h"

enum { UNITS = COMMONS_BYTES / COMMONS_UNIT, ROLL_UNITS = 1 };

static bool is_taken[UNITS];

static uint64_t first_place(void)
{
    return segment_commons(job.local_rank) - segment.start;
}

/* First fit: places are few, and taken rarely. */
uint64_t commons_alloc(int64_t bytes)
{
    int64_t units = round_up(bytes, COMMONS_UNIT) / COMMONS_UNIT;
    int64_t first = ROLL_UNITS;
    for (int64_t unit = first; unit < UNITS; unit++) {
        if (is_taken[unit]) {
            first = unit + 1;
        } else if (unit + 1 - first == units) {
            memset(&is_taken[first], true, units);
            return first_place() + first * COMMONS_UNIT;
        }
    }
    return 0;
}

void commons_free(uint64_t place, int64_t bytes)
{
    bytes = round_up(bytes, COMMONS_UNIT);
    memset(&is_taken[(place - first_place()) / COMMONS_UNIT], false, bytes / COMMONS_UNIT);
    /* A hole reads as zeroes, whatever the size of a page, and whole pages in it give their memory back. */
    off_t offset = (off_t)(board_bytes(job.neighbours.size) + place);
    if (fallocate(job.memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes) != 0)
        memset(commons_address(place), 0, bytes);
}

void *commons_address(uint64_t place)
{
    return segment.start + place;
}

/* The first line of a process's roll that holds `key`, or NULL. Vacant lines hold 0. */
static _Atomic uint64_t *find_on_roll(int process, uint64_t key)
{
    _Atomic uint64_t *roll = (void *)segment_commons(ranks_find(&job.neighbours, process));
    for (int line = 0; line < COMMONS_ROLL_LENGTH; line++)
        if (atomic_load(&roll[line]) == key)
            return &roll[line];
    return NULL;
}

void commons_enrol(uint64_t key)
{
    atomic_store(find_on_roll(job.rank, 0), key);
}

void commons_withdraw(uint64_t key)
{
    atomic_store(find_on_roll(job.rank, key), 0);
}

bool commons_is_enrolled(int process, uint64_t key)
{
    return find_on_roll(process, key) != NULL;
}

struct board_slot *commons_neighbour(int process)
{
    return transports_share_memory_with(process) ? &job.board->slots[ranks_find(&job.neighbours, process)]
                                                 : NULL;
}
