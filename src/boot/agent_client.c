#include "boot/agent_client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/join.h"

bool agent_client_is_offered(void)
{
    return getenv(JOIN_SOCKET_VARIABLE) != NULL;
}

static struct error *read_request(struct join_request *request)
{
    const char *key = getenv(JOIN_KEY_VARIABLE);
    const char *rank = getenv(JOIN_RANK_VARIABLE);
    if (!key || strlen(key) != JOIN_KEY_DIGITS || !rank) {
        struct error *error = error_new(MPI_ERR_OTHER, "%s is set, but %s or %s is missing or damaged",
                                        JOIN_SOCKET_VARIABLE, JOIN_KEY_VARIABLE, JOIN_RANK_VARIABLE);
        return error_cure(error, "have the wrapper pass on every KEEL_JOB_ variable");
    }
    *request =
        (struct join_request){.version = JOIN_VERSION, .kind = JOIN_AS_RANK, .rank = strtol(rank, NULL, 10)};
    memcpy(request->key, key, JOIN_KEY_DIGITS);
    return NULL;
}

static struct error *reach_agent(int connection)
{
    struct sockaddr_un address;
    socklen_t length = join_address(getenv(JOIN_SOCKET_VARIABLE), &address);
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, length)) != 0) {
        struct error *error = error_os(MPI_ERR_OTHER, errno, "cannot reach the agent of `keel run`");
        return error_cure(error, "a container must share the host's network namespace; if the job is over, "
                                 "unset " JOIN_SOCKET_VARIABLE);
    }
    struct ucred peer;
    if (!join_peer_is_own_user(connection, &peer))
        return error_cure(error_new(MPI_ERR_OTHER, "the agent of `keel run` belongs to another user"),
                          "change user before `keel run`, not in a wrapper under it");
    return NULL;
}

static struct error *exchange(int connection, const struct join_request *request, struct join_reply *reply,
                              int *memory_fd)
{
    union join_control control;
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(send(connection, request, sizeof *request, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) <= 0)
        return error_new(MPI_ERR_OTHER,
                         "the agent of `keel run` hung up: the job has ended, or %s or %s is wrong",
                         JOIN_KEY_VARIABLE, JOIN_RANK_VARIABLE);
    if (CMSG_FIRSTHDR(&message))
        memcpy(memory_fd, CMSG_DATA(&control.header), sizeof *memory_fd);
    else if (reply->verdict == JOIN_ACCEPTED)
        return error_cause(error_os(MPI_ERR_OTHER, EMFILE, "cannot receive the node's shared memory"),
                           "too-many-open-files");
    return NULL;
}

static struct error *ask_agent(const struct join_request *request, struct join_reply *reply, int *memory_fd)
{
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open a socket to the agent of `keel run`");
    struct error *error = reach_agent(connection);
    if (!error)
        error = exchange(connection, request, reply, memory_fd);
    close(connection);
    return error;
}

static struct error *refusal(enum join_verdict verdict, int rank)
{
    if (verdict == JOIN_RANK_SPENT)
        return error_cure(
            error_new(MPI_ERR_OTHER, "rank %d has already run an MPI program in this job", rank),
            "start each MPI program with a `keel run` of its own");
    struct error *error = error_new(MPI_ERR_OTHER, "the program's library is Keel " KEEL_VERSION
                                                   ", and `keel run` is of another release");
    return error_cure(error_cause(error, "launcher-mismatch"), "use the launcher that came with the library");
}

struct error *agent_client_join(struct job *joined)
{
    struct join_request request = {0};
    struct join_reply reply = {0};
    int memory_fd = -1;
    struct error *error = read_request(&request);
    if (!error)
        error = ask_agent(&request, &reply, &memory_fd);
    if (error || reply.verdict == JOIN_ALONE)
        return error;
    if (reply.verdict != JOIN_ACCEPTED)
        return refusal(reply.verdict, request.rank);

    joined->rank = request.rank;
    joined->size = reply.size;
    joined->appnum = reply.appnum;
    memcpy(joined->host, reply.host, sizeof joined->host);
    ranks_append_run(&joined->neighbours, reply.first_neighbour, 1, reply.neighbour_count);
    node_map_append(&joined->nodes, 0, 1, reply.size);
    joined->local_rank = request.rank - reply.first_neighbour;
    joined->memory_fd = memory_fd;
    return NULL;
}
