#include "launch/relay/local_agent.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/agent/agent.h"
#include "launch/descendants.h"

/* Shared with the agent. To send a frame takes memory, and the agent may be in the middle of one. */
static struct error *last_error;

static void leave_last_error(const struct error *error)
{
    *last_error = *error;
    _exit(1);
}

const struct error *local_agent_last_error(void)
{
    return last_error->message[0] ? last_error : NULL;
}

struct error *local_agent_start(pid_t *pid, int *fd)
{
    last_error = mmap(NULL, sizeof *last_error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (last_error == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot share a page with the agent");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(MPI_ERR_SPAWN, errno, "cannot open a channel to the agent");
    descendants_adopt();
    *pid = fork();
    if (*pid < 0)
        return error_of_task(MPI_ERR_SPAWN, errno, "cannot start the agent");
    if (*pid == 0) {
        error_on_death(leave_last_error);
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
