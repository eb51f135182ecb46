#include "base/addresses.h"

#include <stddef.h>
#include <sys/mman.h>

#include "base/numbers.h"

char *addresses_reserve(int64_t bytes, int64_t alignment, int protection)
{
    char *room = mmap(NULL, bytes + alignment, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    int64_t before = round_up((int64_t)room, alignment) - (int64_t)room;
    if (before > 0)
        munmap(room, before);
    munmap(room + before + bytes, alignment - before);
    return room + before;
}
