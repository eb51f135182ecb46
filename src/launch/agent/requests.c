#include "launch/agent/requests.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/handover.h"
#include "launch/agent/commissions.h"
#include "launch/agent/coroner.h"
#include "launch/agent/deathwatch.h"
#include "launch/agent/fence.h"
#include "launch/agent/herald.h"
#include "launch/agent/joins.h"
#include "launch/agent/node.h"
#include "launch/agent/values.h"
#include "launch/descendants.h"

static void send_reply(int connection, struct join_reply *reply, const int *fds, size_t fd_count)
{
    handover_send(connection, reply, offsetof(struct join_reply, value) + reply->length, fds, fd_count);
    joins_hang_up(connection);
}

static void send_verdict(int connection, enum join_verdict verdict)
{
    send_reply(connection, &(struct join_reply){.verdict = verdict}, NULL, 0);
}

/* The first caller is the rank. While it lives, others are programs that it started. After it, they are a
 * wrapper's next command, which may run alone only if that is the whole job anyway. */
static enum join_verdict admit(struct local_rank *rank, pid_t caller)
{
    if (rank->is_dead)
        return JOIN_RANK_SPENT;
    if (rank->mpi_pid == 0) {
        rank->mpi_pid = caller;
        deathwatch_begin(rank);
        node_report_conduct(rank, CONDUCT_JOINED_KEEL);
        return JOIN_ACCEPTED;
    }
    bool is_helper = caller != rank->mpi_pid && !descendants_has_ended(rank->mpi_pid);
    return is_helper || this_node.plan.size == 1 ? JOIN_ALONE : JOIN_RANK_SPENT;
}

/* The map of an irregular job can be larger than any datagram. */
static int node_map_file(void)
{
    static int fd = -1;
    if (fd >= 0)
        return fd;
    const struct node_map *map = &this_node.plan.nodes;
    size_t bytes = map->block_count * sizeof *map->blocks;
    fd = memfd_create("keel-nodes", MFD_CLOEXEC);
    if (fd < 0 || write(fd, map->blocks, bytes) != (ssize_t)bytes)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot store the map of the job's nodes"));
    return fd;
}

static void answer_join(int connection, struct local_rank *rank, pid_t caller)
{
    struct join_reply reply = {.verdict = admit(rank, caller),
                               .size = this_node.plan.size,
                               .appnum = rank->appnum,
                               .universe_size = this_node.plan.universe_size,
                               .block_count = this_node.plan.nodes.block_count,
                               .length = sizeof this_node.plan.parent_port};
    memcpy(reply.value, this_node.plan.parent_port, reply.length);
    snprintf(reply.host, sizeof reply.host, "%s", this_node.name);
    int fds[JOIN_DESCRIPTORS] = {[JOIN_MEMORY] = this_node.memory_fd,
                                 [JOIN_NODE_MAP] = node_map_file(),
                                 [JOIN_NEWS_FILE] = herald_file()};
    send_reply(connection, &reply, fds, reply.verdict == JOIN_ACCEPTED ? JOIN_DESCRIPTORS : 0);
}

/* Returns the value's home. The space keeps these keys apart from PMI's, which cannot have one. */
static int name_value(const struct join_request *request, char key[KEY_ROOM])
{
    snprintf(key, KEY_ROOM, "%d %.*s", request->rank, JOIN_NAME_ROOM, request->name);
    return node_map_find(&this_node.plan.nodes, request->rank);
}

static void answer_put(int connection, const struct join_request *request)
{
    char key[KEY_ROOM];
    values_put(name_value(request, key), key, request->value, request->length);
    send_verdict(connection, JOIN_ACCEPTED);
}

static void on_value(const struct value_header *header, const struct value *value, void *connection)
{
    struct join_reply reply = {.verdict = value ? JOIN_ACCEPTED : JOIN_NO_VALUE};
    if (value) {
        reply.length = (int)smaller((int64_t)value->length, sizeof reply.value);
        memcpy(reply.value, value->bytes, reply.length);
    }
    send_reply((int)(intptr_t)connection, &reply, NULL, 0);
}

static void answer_get(int connection, const struct join_request *request)
{
    char key[KEY_ROOM];
    values_get(name_value(request, key), key, on_value, (void *)(intptr_t)connection);
}

static void answer_settle(int connection, const struct join_request *request)
{
    char key[KEY_ROOM];
    snprintf(key, KEY_ROOM, "settled %.*s", JOIN_NAME_ROOM, request->name);
    values_settle(key, request->value, request->length, on_value, (void *)(intptr_t)connection);
}

static void answer_fence(int connection, struct local_rank *rank)
{
    int gate = fence_gate();
    send_reply(connection, &(struct join_reply){.verdict = JOIN_ACCEPTED}, &gate, 1);
    fence_enter(rank);
}

static void take_news(int connection, const struct join_request *request, struct local_rank *rank)
{
    struct news news;
    memcpy(&news, request->value, sizeof news);
    herald_hear(rank, &news);
    joins_hang_up(connection);
}

static void answer_notice(int connection, const struct join_request *request)
{
    channel_send(&this_node.channel, FRAME_NOTICE, request->value, request->length);
    send_verdict(connection, JOIN_ACCEPTED);
}

static void answer_last_words(int connection, const struct join_request *request, struct local_rank *rank,
                              pid_t caller)
{
    struct last_words words;
    memcpy(&words, request->value, sizeof words);
    struct hearing hearing = coroner_hear(rank, caller, &words);
    struct join_reply reply = {.verdict = JOIN_ACCEPTED, .length = sizeof hearing.milliseconds};
    memcpy(reply.value, &hearing.milliseconds, reply.length);
    send_reply(connection, &reply, &hearing.line, hearing.line >= 0);
}

static void answer_spawn(int connection, struct local_rank *rank, struct enclosures *enclosed)
{
    if (enclosed->count != JOIN_SPAWN_DESCRIPTORS) {
        send_verdict(connection, JOIN_NO_DESCRIPTORS);
        return;
    }
    commissions_send(rank, enclosed->fds[JOIN_COMMISSION], enclosed->fds[JOIN_ANSWER_SOCKET]);
    enclosed->count = 0;
    send_verdict(connection, JOIN_ACCEPTED);
}

/* Every rank waits for this, so that the launcher hears of it before it hears of any later failure. */
static void answer_arrival(int connection)
{
    static bool is_told;
    if (!is_told)
        channel_send(&this_node.channel, FRAME_ARRIVED, NULL, 0);
    is_told = true;
    send_verdict(connection, JOIN_ACCEPTED);
}

static bool is_sound(const struct join_request *request)
{
    return request->rank >= 0 && request->rank < this_node.plan.size && request->length >= 0 &&
           request->length <= JOIN_VALUE_ROOM;
}

static void answer_own_rank(int connection, const struct join_request *request, struct local_rank *rank,
                            pid_t caller, struct enclosures *enclosed)
{
    switch (request->kind) {
    case JOIN_AS_RANK:
        answer_join(connection, rank, caller);
        break;
    case JOIN_PUT:
        answer_put(connection, request);
        break;
    case JOIN_SETTLE:
        answer_settle(connection, request);
        break;
    case JOIN_FENCE:
        answer_fence(connection, rank);
        break;
    case JOIN_NEWS:
        take_news(connection, request, rank);
        break;
    case JOIN_NOTICE:
        answer_notice(connection, request);
        break;
    case JOIN_LAST_WORDS:
        answer_last_words(connection, request, rank, caller);
        break;
    case JOIN_SPAWN:
        answer_spawn(connection, rank, enclosed);
        break;
    case JOIN_ARRIVED:
        answer_arrival(connection);
        break;
    default:
        joins_hang_up(connection);
    }
}

void requests_answer(int connection, struct join_request *request, pid_t caller, struct enclosures *enclosed)
{
    struct local_rank *rank = is_sound(request) ? node_find_rank(request->rank) : NULL;
    if (request->version != JOIN_VERSION)
        send_verdict(connection, JOIN_WRONG_VERSION);
    else if (request->kind == JOIN_GET && is_sound(request)) /* its rank may be of any node */
        answer_get(connection, request);
    else if (rank)
        answer_own_rank(connection, request, rank, caller, enclosed);
    else
        joins_hang_up(connection);
}
