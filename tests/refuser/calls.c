/* calls.c - the calls of libc that can be refused. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "refuser/refuser.h"

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */

/* Memory. To look these up would allocate. */

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t bytes);

void *malloc(size_t bytes)
{
    return is_refused(RESOURCE_MEMORY) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    return is_refused(RESOURCE_MEMORY) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t bytes)
{
    return bytes > 0 && is_refused(RESOURCE_MEMORY) ? NULL : __libc_realloc(old, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    typeof(posix_memalign) *real = displaced(__func__);
    return is_refused(RESOURCE_MEMORY) ? errno : real(memory, alignment, bytes);
}

/* It is refused as a whole. glibc 2.36 crashes if some of its own allocations fail while it reads
 * nsswitch.conf. */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **answers)
{
    typeof(getaddrinfo) *real = displaced(__func__);
    if (is_refused(RESOURCE_MEMORY))
        return EAI_MEMORY;
    if (is_refused(RESOURCE_DESCRIPTOR))
        return EAI_SYSTEM;
    is_spared = true;
    int failure = real(host, service, hints, answers);
    is_spared = false;
    return failure;
}

/* Descriptors. */

static int open_in(int folder, const char *path, int flags, va_list rest)
{
    typeof(openat) *real = displaced("openat");
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    if (is_refused(RESOURCE_DESCRIPTOR) || ((flags & O_CREAT) && is_refused(RESOURCE_DISK)))
        return -1;
    return real(folder, path, flags, mode);
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_in(folder, path, flags, rest);
    va_end(rest);
    return fd;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_in(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}

int fcntl(int fd, int command, ...)
{
    typeof(fcntl) *real = displaced(__func__);
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool is_dup = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
    return is_dup && is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(fd, command, argument);
}

int scandir(const char *path, struct dirent ***entries, int (*select)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **))
{
    typeof(scandir) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(path, entries, select, compare);
}

FILE *fopen(const char *path, const char *mode)
{
    typeof(fopen) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? NULL : real(path, mode);
}

DIR *opendir(const char *path)
{
    typeof(opendir) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? NULL : real(path);
}

int dup(int fd)
{
    typeof(dup) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(fd);
}

int pipe(int ends[2])
{
    typeof(pipe) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(ends);
}

int pipe2(int ends[2], int flags)
{
    typeof(pipe2) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(ends, flags);
}

int socket(int family, int type, int protocol)
{
    typeof(socket) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(family, type, protocol);
}

int socketpair(int family, int type, int protocol, int ends[2])
{
    typeof(socketpair) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(family, type, protocol, ends);
}

int accept4(int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags)
{
    typeof(accept4) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(fd, peer, length, flags);
}

int memfd_create(const char *name, unsigned flags)
{
    typeof(memfd_create) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(name, flags);
}

int eventfd(unsigned count, int flags)
{
    typeof(eventfd) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(count, flags);
}

int signalfd(int fd, const sigset_t *signals, int flags)
{
    typeof(signalfd) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(fd, signals, flags);
}

int timerfd_create(clockid_t clock, int flags)
{
    typeof(timerfd_create) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(clock, flags);
}

int epoll_create(int size)
{
    typeof(epoll_create) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(size);
}

int epoll_create1(int flags)
{
    typeof(epoll_create1) *real = displaced(__func__);
    return is_refused(RESOURCE_DESCRIPTOR) ? -1 : real(flags);
}

/* The kernel drops the descriptors that come with a message if it has no room for them. */
ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    typeof(recvmsg) *real = displaced(__func__);
    if (message->msg_controllen > CMSG_LEN(0) && is_refused(RESOURCE_DESCRIPTOR))
        message->msg_controllen = 0;
    return real(fd, message, flags);
}

/* Mappings. */

void *mmap(void *start, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    typeof(mmap) *real = displaced(__func__);
    return is_refused(RESOURCE_MAPPING) ? MAP_FAILED : real(start, bytes, protection, flags, fd, offset);
}

int mprotect(void *start, size_t bytes, int protection)
{
    typeof(mprotect) *real = displaced(__func__);
    return is_refused(RESOURCE_MAPPING) ? -1 : real(start, bytes, protection);
}

int execvpe(const char *path, char *const arguments[], char *const environment[])
{
    typeof(execvpe) *real = displaced(__func__);
    return is_refused(RESOURCE_MAPPING) ? -1 : real(path, arguments, environment);
}

/* Processes and threads. */

pid_t fork(void)
{
    typeof(fork) *real = displaced(__func__);
    return is_refused(RESOURCE_TASK) ? -1 : real();
}

/* Nothing here passes the optional arguments. */
int clone(int (*run)(void *), void *stack, int flags, void *context, ...)
{
    typeof(clone) *real = displaced(__func__);
    return is_refused(RESOURCE_TASK) ? -1 : real(run, stack, flags, context);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context)
{
    typeof(pthread_create) *real = displaced(__func__);
    return is_refused(RESOURCE_TASK) ? errno : real(thread, attributes, run, context);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    typeof(posix_spawn) *real = displaced(__func__);
    return is_refused(RESOURCE_TASK) ? errno : real(pid, path, actions, attributes, arguments, environment);
}

/* Never refused: an agent is known by the name that it takes. */
int prctl(int option, ...)
{
    typeof(prctl) *real = displaced(__func__);
    va_list rest;
    va_start(rest, option);
    void *arguments[4];
    for (int i = 0; i < 4; i++)
        arguments[i] = va_arg(rest, void *);
    va_end(rest);
    if (option == PR_SET_NAME)
        aim_at(arguments[0]);
    return real(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

/* Disk. */

ssize_t write(int fd, const void *data, size_t bytes)
{
    typeof(write) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd, data, bytes);
}

ssize_t pwrite(int fd, const void *data, size_t bytes, off_t offset)
{
    typeof(pwrite) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd, data, bytes, offset);
}

ssize_t writev(int fd, const struct iovec *parts, int count)
{
    typeof(writev) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd, parts, count);
}

int fsync(int fd)
{
    typeof(fsync) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd);
}

int fdatasync(int fd)
{
    typeof(fdatasync) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd);
}

int ftruncate(int fd, off_t bytes)
{
    typeof(ftruncate) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd, bytes);
}

int fallocate(int fd, int mode, off_t offset, off_t bytes)
{
    typeof(fallocate) *real = displaced(__func__);
    return is_growth_refused(fd) ? -1 : real(fd, mode, offset, bytes);
}

int posix_fallocate(int fd, off_t offset, off_t bytes)
{
    typeof(posix_fallocate) *real = displaced(__func__);
    return is_growth_refused(fd) ? errno : real(fd, offset, bytes);
}

int renameat(int folder, const char *name, int new_folder, const char *new_name)
{
    typeof(renameat) *real = displaced(__func__);
    return is_refused(RESOURCE_DISK) ? -1 : real(folder, name, new_folder, new_name);
}

int mkdir(const char *path, mode_t mode)
{
    typeof(mkdir) *real = displaced(__func__);
    return access(path, F_OK) != 0 && is_refused(RESOURCE_DISK) ? -1 : real(path, mode);
}

int dprintf(int fd, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    int length = is_growth_refused(fd) ? -1 : vdprintf(fd, format, rest);
    va_end(rest);
    return length;
}

/* The names that code built for large files uses. */
__asm__(".globl open64; .set open64, open");
__asm__(".globl openat64; .set openat64, openat");
__asm__(".globl fcntl64; .set fcntl64, fcntl");
__asm__(".globl fopen64; .set fopen64, fopen");
__asm__(".globl mmap64; .set mmap64, mmap");
__asm__(".globl pwrite64; .set pwrite64, pwrite");

/* NOLINTEND(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */
