#include "base/commission.h"

#include <argz.h>
#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

void commission_add(struct commission *commission, enum clause clause, const char *text)
{
    char kind = (char)clause;
    if (argz_append(&commission->bytes, &commission->length, &kind, 1) != 0 ||
        argz_add(&commission->bytes, &commission->length, text) != 0)
        memory_required(NULL);
}

void commission_add_number(struct commission *commission, enum clause clause, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    commission_add(commission, clause, text);
}

void commission_clear(struct commission *commission)
{
    free(commission->bytes);
    *commission = (struct commission){0};
}

const char *commission_next(const struct commission *commission, const char *entry)
{
    return argz_next(commission->bytes, commission->length, entry);
}

int64_t commission_number(const char *entry)
{
    return strtoll(commission_text(entry), NULL, 10);
}

struct error *commission_store(const struct commission *commission, int *fd)
{
    *fd = memfd_create("keel-commission", MFD_CLOEXEC);
    if (*fd >= 0 && write(*fd, commission->bytes, commission->length) == (ssize_t)commission->length)
        return NULL;
    struct error *error = error_os(MPI_ERR_SPAWN, errno, "cannot store the request to spawn");
    if (*fd >= 0)
        close(*fd);
    return error;
}

struct error *commission_load(int fd, struct commission *commission)
{
    *commission = (struct commission){0};
    struct stat file;
    if (fstat(fd, &file) != 0 || file.st_size == 0)
        return error_new(MPI_ERR_SPAWN, "no request to spawn came; only MPI_Comm_spawn can make one");
    commission->length = file.st_size;
    commission->bytes = memory_zeroed(commission->length + 1, 1);
    if (pread(fd, commission->bytes, commission->length, 0) != file.st_size)
        return error_os(MPI_ERR_SPAWN, errno, "cannot read the request to spawn");
    return NULL;
}

struct error *commission_launch(const struct commission *commission, const char *keel, const int kept[],
                                short flags, pid_t *pid)
{
    int input = -1;
    struct error *error = commission_store(commission, &input);
    if (error)
        return error;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    for (const int *fd = kept; *fd >= 0; fd++)
        posix_spawn_file_actions_adddup2(&actions, *fd, *fd); /* which clears close-on-exec */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, flags);
    char *arguments[] = {"keel", COMMISSION_SUBCOMMAND, NULL};
    int reason = posix_spawn(pid, keel, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(input);
    if (reason != 0)
        return error_of_task(MPI_ERR_SPAWN, reason, "cannot run %.400s to launch the new job", keel);
    return NULL;
}

struct spawn_answer spawn_refusal(struct error *error)
{
    struct spawn_answer answer = {.result = SPAWN_REFUSED, .error = *error};
    answer.error.code = MPI_ERR_SPAWN;
    error_free(error);
    return answer;
}
