#include "base/handover.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

/* Room for the descriptors of a reply. */
union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(JOIN_DESCRIPTORS * sizeof(int))];
};

socklen_t handover_make_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = smaller((int64_t)strlen(name), sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length); /* not snprintf(), since a signal handler calls this */
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static int give_up(int fd)
{
    int reason = errno;
    close(fd);
    errno = reason;
    return -1;
}

int handover_listen(const char *name, int flags)
{
    struct sockaddr_un address;
    socklen_t length = handover_make_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, INT_MAX) != 0))
        return give_up(fd);
    return fd;
}

static int connect_with(const char *name, int flags)
{
    struct sockaddr_un address;
    socklen_t length = handover_make_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, length)) != 0)
        return give_up(fd);
    return fd;
}

int handover_connect(const char *name)
{
    return connect_with(name, 0);
}

int handover_try_connect(const char *name)
{
    return connect_with(name, SOCK_NONBLOCK);
}

bool handover_send(int connection, const void *message, size_t bytes, const int fds[], size_t fd_count)
{
    struct iovec part = {(void *)message, bytes};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.bytes = {0}};
    if (fd_count > 0) {
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
        envelope.msg_control = &control;
        envelope.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(connection, &envelope, MSG_NOSIGNAL)) >= 0;
}

static ssize_t receive(int connection, void *message, size_t room, int fds[], size_t fd_room,
                       size_t *fd_count)
{
    union control control;
    struct iovec part = {message, room};
    struct msghdr envelope = {.msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = CMSG_LEN(fd_room * sizeof(int))};
    *fd_count = 0;
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(connection, &envelope, MSG_CMSG_CLOEXEC));
    if (length > 0 && CMSG_FIRSTHDR(&envelope)) {
        *fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds, CMSG_DATA(&control.header), *fd_count * sizeof(int));
    }
    return length;
}

/* Linux looks first for a message and then for a hang-up. If both come in between, it tells of the hang-up
 * and keeps the message. */
bool handover_receive(int connection, void *message, size_t room, int fds[], size_t *fd_count)
{
    size_t fd_room = *fd_count;
    ssize_t length = receive(connection, message, room, fds, fd_room, fd_count);
    if (length == 0)
        length = receive(connection, message, room, fds, fd_room, fd_count);
    return length > 0;
}

uint64_t handover_key_for_ranks(const char *key)
{
    char half[JOIN_KEY_DIGITS / 2 + 1] = "";
    memcpy(half, key, sizeof half - 1);
    return strtoull(half, NULL, 16);
}
