/* bell.c - the part of the board by which a rank sleeps and is woken. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/board.h"
#include "base/clock.h"

/* The kernel names a socket that asks it to by a zero byte and five hexadecimal digits. */
enum { DOOR_NAME_BYTES = 6 };

/* Any socket will do to knock with. */
static int knocker = -1;

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){.tv_sec = nanoseconds / SECOND, .tv_nsec = nanoseconds % SECOND};
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

uint32_t board_arm(struct board_slot *slot)
{
    uint32_t armed = atomic_fetch_or(&slot->bell, 1) | 1;
    /* Or AArch64 may take the caller's last look, which is relaxed, before the bell shows. */
    atomic_thread_fence(memory_order_seq_cst);
    return armed;
}

/* The bell counts up, so a thread that armed it before cannot mistake a later arming for its own. */
static bool count_up(struct board_slot *slot)
{
    uint32_t armed = atomic_load(&slot->bell);
    return armed % 2 == 1 && atomic_compare_exchange_strong(&slot->bell, &armed, armed + 1);
}

void board_disarm(struct board_slot *slot)
{
    count_up(slot);
}

void board_sleep(struct board_slot *slot, uint32_t armed, int64_t nanoseconds)
{
    struct timespec limit = timespec_of(nanoseconds);
    syscall(SYS_futex, &slot->bell, FUTEX_WAIT, armed, &limit, NULL, 0);
}

void board_prepare_to_ring(void)
{
    if (knocker < 0)
        knocker = new_socket();
}

/* A knock that is lost delays the sleeper until its time is up, and no longer. */
static void knock(const struct board_slot *slot)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, slot->door, DOOR_NAME_BYTES);
    board_prepare_to_ring();
    sendto(knocker, "", 0, 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + DOOR_NAME_BYTES);
}

NOINLINE void board_ring(struct board_slot *slot)
{
    if (!count_up(slot))
        return;
    if (slot->door[1])
        knock(slot);
    syscall(SYS_futex, &slot->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void board_await_release(struct board *board)
{
    while (atomic_load(&board->is_held))
        syscall(SYS_futex, &board->is_held, FUTEX_WAIT, true, NULL, NULL, 0);
}

void board_release(struct board *board)
{
    if (atomic_exchange(&board->is_held, false))
        syscall(SYS_futex, &board->is_held, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

struct error *board_open_door(struct board_slot *slot, int *door)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    *door = new_socket();
    if (*door < 0 || bind(*door, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(*door, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        struct error *error =
            error_os(MPI_ERR_OTHER, errno, "cannot open the socket by which this rank is woken");
        if (*door >= 0)
            close(*door);
        return error;
    }
    memcpy(slot->door, address.sun_path, DOOR_NAME_BYTES);
    return NULL;
}

void board_close_door(struct board_slot *slot, int door)
{
    memset(slot->door, 0, sizeof slot->door);
    close(door);
}

void board_sleep_by_door(struct board_slot *slot, uint32_t armed, int door,
                         const int other_fds[BOARD_OTHER_FDS], int64_t nanoseconds)
{
    struct pollfd watched[] = {{.fd = door, .events = POLLIN},
                               {.fd = other_fds[0], .events = POLLIN},
                               {.fd = other_fds[1], .events = POLLIN}};
    struct timespec limit = timespec_of(nanoseconds);
    if (atomic_load(&slot->bell) == armed && ppoll(watched, COUNT_OF(watched), &limit, NULL) > 0 &&
        watched[0].revents)
        recv(door, NULL, 0, 0);
}
