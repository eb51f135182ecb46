#include "launch/planner/libraries.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

/* Returns the loader's pid, or -1. */
static pid_t start_listing(const char *loader, const char *path, const struct words *environment, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {(char *)loader, "--list", (char *)path, NULL};
    char **variables = words_vector(environment, 0);
    pid_t pid = 0;
    int failure = posix_spawn(&pid, loader, &actions, NULL, arguments, variables);
    free(variables);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? -1 : pid;
}

/* A line is "NAME => PATH (ADDRESS)". */
static struct words read_names(int input)
{
    struct words names = {0};
    FILE *listing = fdopen(input, "r");
    memory_required(listing);
    char name[256];
    while (fscanf(listing, "%255s%*[^\n]", name) == 1)
        words_append(&names, name);
    fclose(listing);
    return names;
}

struct words libraries_list(const char *loader, const char *path, const struct words *environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (struct words){0};
    pid_t pid = start_listing(loader, path, environment, ends[1]);
    close(ends[1]);
    struct words names = read_names(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return names;
}
