#include "base/unshared.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool *is_unshared; /* by descriptor */
static size_t capacity;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void close_in_child(void)
{
    for (size_t fd = 0; fd < capacity; fd++) {
        if (is_unshared[fd])
            close((int)fd);
        is_unshared[fd] = false;
    }
    unlock();
}

static void watch_for_forks(void)
{
    pthread_atfork(lock, unlock, close_in_child);
}

void unshared_add(int fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    lock();
    if ((size_t)fd >= capacity) {
        size_t wider = 2 * (size_t)fd + 1;
        is_unshared = memory_resize(is_unshared, wider, sizeof *is_unshared);
        memset(is_unshared + capacity, false, wider - capacity);
        capacity = wider;
    }
    is_unshared[fd] = true;
    unlock();
}

void unshared_close(int fd)
{
    lock();
    if ((size_t)fd < capacity)
        is_unshared[fd] = false;
    close(fd);
    unlock();
}
