#include "launch/descendants.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/shortage.h"

enum { KILLS_AT_ONCE = 4096 };

/* Opened beforehand: it may be for want of descriptors or memory that the job ends. */
static DIR *processes;

void descendants_adopt(void)
{
    if (processes)
        closedir(processes); /* its position is shared with the parent */
    processes = opendir("/proc");
    if (!processes)
        shortage_is_fatal(errno, "the list of processes");
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard exit statuses */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* An unreaped child keeps its number, so a signal sent after this test cannot reach a stranger. */
static bool has_child(idtype_t which, pid_t pid)
{
    siginfo_t unused;
    return waitid(which, pid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* Returns how many children it killed. Their own children are the caller's by then. */
static size_t kill_generation(pid_t spared)
{
    if (!processes)
        return 0;
    rewinddir(processes);
    pid_t killed[KILLS_AT_ONCE];
    size_t count = 0;
    for (struct dirent *entry = readdir(processes); entry && count < KILLS_AT_ONCE;
         entry = readdir(processes)) {
        pid_t pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && has_child(P_PID, pid) && getsid(pid) != spared && kill(pid, SIGKILL) == 0)
            killed[count++] = pid;
    }
    for (size_t i = 0; i < count; i++)
        waitpid(killed[i], NULL, __WALL);
    return count;
}

void descendants_kill(pid_t spared)
{
    while (has_child(P_ALL, 0) && kill_generation(spared) > 0)
        continue;
}

/* Without a descriptor, as before Linux 5.3, only one that has been reaped is seen to have ended. */
bool descendants_has_ended(pid_t pid)
{
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
    if (process.fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    bool has_ended = poll(&process, 1, 0) == 1;
    close(process.fd);
    return has_ended;
}
