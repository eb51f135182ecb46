#include "boot/agent_client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/handover.h"
#include "base/memory.h"
#include "boot/exchange.h"

_Static_assert((int)EXCHANGE_NAME_LIMIT <= JOIN_NAME_ROOM && (int)EXCHANGE_VALUE_LIMIT <= JOIN_VALUE_ROOM,
               "what is exchanged must fit in a request");

/* Copied from the environment, which the program may change after MPI_Init. */
static struct {
    char socket_name[sizeof(struct sockaddr_un)];
    char key[JOIN_KEY_DIGITS];
    int rank;
    int news_fd;
} agent;

struct call {
    struct join_request request;
    struct join_reply reply;
    size_t sent_count; /* of `fds`, with the request */
    size_t fd_count;   /* how many come with an acceptance */
    int fds[JOIN_DESCRIPTORS];
};

static bool is_offered(void)
{
    return getenv(JOIN_SOCKET_VARIABLE) != NULL;
}

static struct error *read_environment(void)
{
    const char *key = getenv(JOIN_KEY_VARIABLE);
    const char *rank = getenv(JOIN_RANK_VARIABLE);
    if (!key || strlen(key) != JOIN_KEY_DIGITS || !rank) {
        struct error *error = error_new(MPI_ERR_OTHER, "%s is set, but %s or %s is missing or damaged",
                                        JOIN_SOCKET_VARIABLE, JOIN_KEY_VARIABLE, JOIN_RANK_VARIABLE);
        return error_cure(error, "have the wrapper pass on every KEEL_JOB_ variable");
    }
    snprintf(agent.socket_name, sizeof agent.socket_name, "%s", getenv(JOIN_SOCKET_VARIABLE));
    memcpy(agent.key, key, JOIN_KEY_DIGITS);
    agent.rank = strtol(rank, NULL, 10);
    return NULL;
}

static struct error *converse(int connection, struct call *call)
{
    struct ucred peer;
    if (!join_peer_is_own_user(connection, &peer))
        return error_cure(error_new(MPI_ERR_OTHER, "the agent of `keel run` belongs to another user"),
                          "change user before `keel run`, not in a wrapper under it");
    size_t length = offsetof(struct join_request, value) + call->request.length;
    size_t fd_count = call->fd_count;
    bool is_sent = handover_send(connection, &call->request, length, call->fds, call->sent_count);
    if (is_sent && call->request.kind == JOIN_NEWS)
        return NULL;
    if (!is_sent || !handover_receive(connection, &call->reply, sizeof call->reply, call->fds, &fd_count))
        return error_new(MPI_ERR_OTHER,
                         "the agent of `keel run` hung up: the job has ended, or %s or %s is wrong",
                         JOIN_KEY_VARIABLE, JOIN_RANK_VARIABLE);
    if (call->reply.verdict == JOIN_ACCEPTED && fd_count != call->fd_count)
        return error_os(MPI_ERR_OTHER, EMFILE, "cannot receive files from the agent of `keel run`");
    return NULL;
}

static struct error *ask_agent(struct call *call)
{
    memcpy(call->request.key, agent.key, JOIN_KEY_DIGITS);
    call->request.version = JOIN_VERSION;
    int connection = handover_connect(agent.socket_name);
    if (connection < 0) {
        struct error *error = error_os(MPI_ERR_OTHER, errno, "cannot reach the agent of `keel run`");
        return error_cure(error, "a container must share the host's network namespace; if the job is over, "
                                 "unset " JOIN_SOCKET_VARIABLE);
    }
    struct error *error = converse(connection, call);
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

/* Closes the file. */
static struct error *read_node_map(int fd, int block_count, struct node_map *map)
{
    struct node_block *blocks = memory_zeroed(block_count, sizeof *blocks);
    size_t bytes = block_count * sizeof *blocks;
    struct error *error = NULL;
    if (pread(fd, blocks, bytes, 0) != (ssize_t)bytes)
        error = error_os(MPI_ERR_OTHER, errno, "cannot read the map of the job's nodes");
    for (int i = 0; i < block_count && !error; i++)
        node_map_append(map, blocks[i].first_node, blocks[i].node_count, blocks[i].ranks_per_node);
    free(blocks);
    close(fd);
    return error;
}

static struct error *join(struct job *joined)
{
    struct error *error = read_environment();
    struct call call = {.request = {.kind = JOIN_AS_RANK, .rank = agent.rank}, .fd_count = JOIN_DESCRIPTORS};
    if (!error)
        error = ask_agent(&call);
    if (error || call.reply.verdict == JOIN_ALONE)
        return error;
    if (call.reply.verdict != JOIN_ACCEPTED)
        return refusal(call.reply.verdict, agent.rank);
    error = read_node_map(call.fds[JOIN_NODE_MAP], call.reply.block_count, &joined->nodes);
    if (error)
        return error;

    joined->rank = agent.rank;
    joined->size = call.reply.size;
    joined->appnum = call.reply.appnum;
    joined->universe_size = call.reply.universe_size;
    memcpy(joined->parent_port, call.reply.value, sizeof joined->parent_port);
    joined->key = handover_key_for_ranks(agent.key);
    memcpy(joined->host, call.reply.host, sizeof joined->host);
    int node = node_map_find(&joined->nodes, joined->rank);
    node_map_list_ranks(&joined->nodes, node, joined->size, &joined->neighbours);
    joined->local_rank = ranks_find(&joined->neighbours, joined->rank);
    joined->memory_fd = call.fds[JOIN_MEMORY];
    agent.news_fd = call.fds[JOIN_NEWS_FILE];
    return NULL;
}

static struct join_request request_with(enum join_kind kind, const char *name, const void *value, int bytes)
{
    struct join_request request = {.kind = kind, .rank = agent.rank, .length = bytes};
    memccpy(request.name, name, '\0', sizeof request.name);
    memcpy(request.value, value, bytes);
    return request;
}

static struct error *hand_over(enum join_kind kind, const char *name, const void *value, int bytes)
{
    if (bytes > JOIN_VALUE_ROOM)
        return error_new(MPI_ERR_INTERN, "the value '%s' has %d bytes, and the agent takes %d", name, bytes,
                         JOIN_VALUE_ROOM);
    return ask_agent(&(struct call){.request = request_with(kind, name, value, bytes)});
}

static struct error *put(const char *name, const void *value, int bytes)
{
    return hand_over(JOIN_PUT, name, value, bytes);
}

static struct error *fence(void)
{
    struct call call = {.request = {.kind = JOIN_FENCE, .rank = agent.rank}, .fd_count = 1};
    struct error *error = ask_agent(&call);
    if (error)
        return error;
    struct pollfd gate = {.fd = call.fds[0], .events = POLLIN};
    TEMP_FAILURE_RETRY(poll(&gate, 1, -1));
    close(gate.fd);
    if (!(gate.revents & POLLIN))
        return error_new(MPI_ERR_OTHER, "the job ended while this rank waited for the others to start");
    return NULL;
}

/* In a job that survives, fences pass without the dead. */
static struct error *lack_of_value(int rank, const char *name)
{
    if (!job.board->survives)
        return error_new(MPI_ERR_OTHER, "rank %d has published no value '%s'", rank, name);
    struct error *error =
        error_new(MPIX_ERR_PROC_FAILED, "rank %d has died, and its value '%s' is missing", rank, name);
    error->dead_process = rank;
    return error;
}

static struct error *get(int rank, const char *name, void *value, int *bytes)
{
    struct call call = {.request = {.kind = JOIN_GET, .rank = rank}};
    memccpy(call.request.name, name, '\0', sizeof call.request.name);
    struct error *error = ask_agent(&call);
    if (error)
        return error;
    if (call.reply.verdict != JOIN_ACCEPTED)
        return lack_of_value(rank, name);
    if (call.reply.length > *bytes)
        return error_new(MPI_ERR_INTERN, "rank %d's value '%s' has %d bytes, and there is room for %d", rank,
                         name, call.reply.length, *bytes);
    *bytes = call.reply.length;
    memcpy(value, call.reply.value, *bytes);
    return NULL;
}

/* A proposal can be lost with a relay. */
static struct error *settle(const char *name, void *value, int bytes)
{
    struct call call = {.request = request_with(JOIN_SETTLE, name, value, bytes)};
    do {
        struct error *error = ask_agent(&call);
        if (error)
            return error;
    } while (call.reply.verdict == JOIN_NO_VALUE);
    memcpy(value, call.reply.value, bytes);
    return NULL;
}

static void give_notice(enum notice kind, const struct error *words)
{
    struct join_notice notice = {kind, *words};
    error_free(hand_over(JOIN_NOTICE, "", &notice, sizeof notice)); /* it fails only if the job is over */
}

bool boot_spread_news(const struct news *news)
{
    if (service != &agent_service)
        return false;
    struct error *error = hand_over(JOIN_NEWS, "", news, sizeof *news);
    if (error)
        error_die(error); /* the other ranks would wait for it for ever */
    return true;
}

struct error *agent_client_spawn(int commission_file, int answer_fd)
{
    struct call call = {.request = {.kind = JOIN_SPAWN, .rank = agent.rank},
                        .sent_count = JOIN_SPAWN_DESCRIPTORS,
                        .fds = {[JOIN_COMMISSION] = commission_file, [JOIN_ANSWER_SOCKET] = answer_fd}};
    struct error *error = ask_agent(&call);
    if (error || call.reply.verdict == JOIN_ACCEPTED)
        return error;
    return error_os(MPI_ERR_SPAWN, EMFILE, "the agent of `keel run` cannot take the request");
}

struct error *agent_client_arrive(void)
{
    return hand_over(JOIN_ARRIVED, "", "", 0);
}

struct news boot_read_news(uint32_t index)
{
    struct news news;
    if (pread(agent.news_fd, &news, sizeof news, (off_t)(index * sizeof news)) != sizeof news)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot read the job's news from file descriptor %d",
                           agent.news_fd));
    return news;
}

const struct service agent_service = {.name = "keel run",
                                      .is_offered = is_offered,
                                      .join = join,
                                      .put = put,
                                      .fence = fence,
                                      .get = get,
                                      .settle = settle,
                                      .notice = give_notice};
