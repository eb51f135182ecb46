#include "boot/ancestors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/shortage.h"

enum { GENERATIONS = 64 };

static FILE *open_entry(pid_t pid, const char *entry)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, entry);
    FILE *file = fopen(path, "re");
    if (!file)
        shortage_is_fatal(errno, path);
    return file;
}

static pid_t parent_of(pid_t pid)
{
    FILE *file = open_entry(pid, "stat");
    if (!file)
        return 0;
    char text[256] = "";
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    const char *name_end = memrchr(text, ')', length); /* pid (name) state parent */
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

pid_t ancestor_pid(int generation)
{
    if (generation >= GENERATIONS)
        return 0;
    pid_t pid = generation == 0 ? getpid() : getppid();
    for (int i = 1; i < generation && pid != 0; i++)
        pid = parent_of(pid);
    return pid;
}

static int generation_of(pid_t pid)
{
    if (pid == getpid())
        return 0;
    pid_t ancestor = getppid();
    for (int generation = 1; generation < GENERATIONS && ancestor != 0; generation++) {
        if (ancestor == pid)
            return generation;
        ancestor = parent_of(ancestor);
    }
    return NO_ANCESTOR;
}

static bool was_started_with(pid_t pid, const char *variable, const char *value)
{
    FILE *file = open_entry(pid, "environ");
    if (!file)
        return false;
    size_t length = strlen(variable);
    char *entry = NULL;
    size_t room = 0;
    bool is_found = false;
    errno = 0;
    while (!is_found && getdelim(&entry, &room, '\0', file) > 0)
        is_found = strncmp(entry, variable, length) == 0 && entry[length] == '=' &&
                   strcmp(entry + length + 1, value) == 0;
    shortage_is_fatal(is_found ? 0 : errno, "the environment of a parent process");
    free(entry);
    fclose(file);
    return is_found;
}

/* The search goes on past a generation that lacks the variable: a container's starter may hide it. */
int ancestor_that_set(const char *variable)
{
    const char *value = getenv(variable);
    if (!value)
        return NO_ANCESTOR;
    int oldest = 0;
    pid_t ancestor = getppid();
    for (int generation = 1; generation < GENERATIONS && ancestor != 0; generation++) {
        if (was_started_with(ancestor, variable, value))
            oldest = generation;
        ancestor = parent_of(ancestor);
    }
    return oldest + 1;
}

int ancestor_behind(int connection, const char *variable)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid != 0 ? generation_of(peer.pid) : ancestor_that_set(variable);
}

bool ancestor_maps(int generation, const char *part, char path[PATH_MAX])
{
    FILE *file = open_entry(ancestor_pid(generation), "maps");
    if (!file)
        return false;
    char line[PATH_MAX];
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file)) {
        const char *name = strchr(line, '/');
        is_found = name && strstr(name, part);
        if (is_found)
            snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name);
    }
    fclose(file);
    return is_found;
}
