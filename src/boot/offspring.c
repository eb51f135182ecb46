#include "boot/offspring.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/handover.h"
#include "boot/agent_client.h"
#include "boot/patron.h"

/* Takes over `answer_fd`. */
static struct error *ask_agent(const struct commission *commission, int answer_fd)
{
    int file = -1;
    struct error *error = commission_store(commission, &file);
    if (!error) {
        error = agent_client_spawn(file, answer_fd);
        close(file);
    }
    close(answer_fd);
    return error;
}

struct error *offspring_request(struct commission *commission, int *answer_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return error_os(MPI_ERR_SPAWN, errno, "cannot open a socket for the launcher's answer");
    struct error *error =
        service == &agent_service ? ask_agent(commission, ends[1]) : patron_launch(commission, ends[1]);
    if (error)
        close(ends[0]);
    else
        *answer_fd = ends[0];
    return error;
}

bool offspring_read_answer(int answer_fd, struct spawn_answer *answer)
{
    errno = 0;
    if (handover_receive(answer_fd, answer, sizeof *answer, NULL, &(size_t){0}))
        return true;
    if (errno == EAGAIN)
        return false;
    *answer = spawn_refusal(error_new(MPI_ERR_SPAWN, "the agent of `keel run` hung up without an answer"));
    return true;
}

struct error *offspring_arrive(void)
{
    return agent_client_arrive();
}
