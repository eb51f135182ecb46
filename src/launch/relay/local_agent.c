#include "launch/relay/local_agent.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/agent/agent.h"
#include "launch/descendants.h"

struct error *local_agent_start(pid_t *pid, int *fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(MPI_ERR_SPAWN, errno, "cannot open a channel to the agent");
    descendants_adopt();
    *pid = fork();
    if (*pid < 0)
        return error_cure(
            error_cause(error_os(MPI_ERR_SPAWN, errno, "cannot start the agent"), "thread-limit"),
            "a higher `ulimit -u` or container limit on processes");
    if (*pid == 0) {
        close(ends[0]);
        agent_run(ends[1]);
    }
    close(ends[1]);
    *fd = ends[0];
    return NULL;
}

int local_agent_reap(pid_t pid)
{
    int wait_status = 0;
    waitpid(pid, &wait_status, 0);
    /* The job has left our session. A child still in it is the shell's doing, as in `keel run > >(tee log)`.
     */
    if (wait_status != 0)
        descendants_kill(getsid(0));
    return wait_status;
}
