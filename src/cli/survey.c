#include "cli/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/format.h"
#include "launch/tree.h"

/* A library may print lines of its own among the helper's. */
static void read_findings(struct survey *survey, int fd)
{
    FILE *lines = fdopen(fd, "r");
    memory_required(lines);
    char *line = NULL;
    size_t room = 0;
    while (survey->count < MOST_PROSPECTS && getline(&line, &room, lines) >= 0) {
        struct prospect *finding = &survey->findings[survey->count];
        char answer[4];
        if (sscanf(line, "%15[a-z/] %3[yesno] %767[^\n]", finding->network, answer, finding->detail) != 3)
            continue;
        finding->is_usable = strcmp(answer, "yes") == 0;
        if (finding->is_usable && !survey->chosen)
            survey->chosen = finding;
        survey->count++;
    }
    free(line);
    fclose(lines);
}

/* Returns an errno value, or 0 and the helper's wait status. */
static int run_helper(struct survey *survey, char *path, int *status)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t helper = 0;
    int failure = posix_spawn(&helper, path, &actions, NULL, (char *[]){path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    read_findings(survey, ends[0]);
    if (!failure)
        waitpid(helper, status, 0);
    return failure;
}

void survey_run(struct survey *survey)
{
    *survey = (struct survey){0};
    char *path = format_string("%s/lib/keel/survey", tree_root());
    int status = 0;
    int failure = run_helper(survey, path, &status);
    char *reason = survey->reason;
    size_t room = sizeof survey->reason;
    if (failure)
        snprintf(reason, room, "cannot run %.300s: %s", path, strerror(failure));
    else if (WIFSIGNALED(status))
        snprintf(reason, room, "the search was cut short: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        snprintf(reason, room, "the search ended with status %d", WEXITSTATUS(status));
    else if (survey->chosen)
        snprintf(reason, room, "the fastest here; a job takes the fastest that all its nodes have");
    else
        snprintf(reason, room,
                 "a job on several nodes needs libfabric (Debian: libfabric1) or UCX (libucx0)");
    free(path);
}
