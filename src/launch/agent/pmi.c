#include "launch/agent/pmi.h"

#include <errno.h>
#include <libelf.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "launch/agent/values.h"
#include "launch/loop.h"

enum { LONGEST_NAME = 256, LONGEST_KEY = 64, LONGEST_VALUE = 1024, LONGEST_REQUEST = 64 * KIB };

#define VALUE_REPLY "cmd=get_result rc=0 msg=success value="

/* MPICH's older clients take the rest of a line that does not fit in this for the next reply. */
enum { CLIENT_LINE_BYTES = 1024 };

struct client {
    struct local_rank *rank;
    struct event *readable; /* NULL once closed */
    struct evbuffer *unread;
    bool is_in_barrier;
    bool is_in_spawn; /* the one request that has several lines */
    int spawns_left;  /* of those that share one reply */
};

static struct {
    struct client *clients; /* by position on the node */
    int barrier_count;
    char mapping[LONGEST_VALUE + 1]; /* empty if it is too long to tell */
} pmi;

/* Clients wait for each reply, so the socket has room for it. */
static PRINTF_LIKE(2) void reply(const struct client *client, const char *format, ...)
{
    char line[LONGEST_VALUE + 128];
    va_list arguments;
    va_start(arguments, format);
    int length = (int)smaller(vsnprintf(line, sizeof line, format, arguments), sizeof line - 1);
    va_end(arguments);
    line[length] = '\n';
    if (client->readable)
        send(event_get_fd(client->readable), line, length + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static const char *field(const struct words *request, const char *name)
{
    const char *value = words_get(request, name);
    return value ? value : "";
}

static void on_init(struct client *client, const struct words *request)
{
    bool is_known = strcmp(field(request, "pmi_version"), "1") == 0;
    reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d", is_known ? 0 : -1);
    if (!is_known)
        return;
    atomic_store(&client->rank->slot->state, RANK_INITIALIZED);
    node_report_conduct(client->rank, CONDUCT_JOINED_PMI);
}

static void on_get_maxes(struct client *client, const struct words *request)
{
    reply(client, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d rc=0", LONGEST_NAME, LONGEST_KEY,
          LONGEST_VALUE);
}

static void on_get_appnum(struct client *client, const struct words *request)
{
    reply(client, "cmd=appnum appnum=%d rc=0", client->rank->appnum);
}

static void on_get_universe_size(struct client *client, const struct words *request)
{
    reply(client, "cmd=universe_size size=%d rc=0", this_node.plan.size);
}

static void on_get_my_kvsname(struct client *client, const struct words *request)
{
    reply(client, "cmd=my_kvsname kvsname=kvs_%lu_0 rc=0", elf_gnu_hash(this_node.plan.key));
}

static void on_put(struct client *client, const struct words *request)
{
    const char *key = field(request, "key");
    const char *value = field(request, "value");
    if (strlen(key) >= KEY_ROOM || strlen(value) > LONGEST_VALUE) {
        reply(client, "cmd=put_result rc=-1 msg=too_long");
        return;
    }
    values_put(values_home_of(key), key, value, strlen(value));
    reply(client, "cmd=put_result rc=0 msg=success");
}

static void on_value(const struct value_header *header, const struct value *value, void *client)
{
    if (value)
        reply(client, VALUE_REPLY "%s", value->bytes);
    else
        reply(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
}

static void on_get(struct client *client, const struct words *request)
{
    const char *key = field(request, "key");
    if (strcmp(key, "PMI_process_mapping") == 0)
        on_value(NULL, pmi.mapping[0] ? &(struct value){.bytes = pmi.mapping} : NULL, client);
    else if (strlen(key) >= KEY_ROOM)
        on_value(NULL, NULL, client);
    else
        values_get(values_home_of(key), key, on_value, client);
}

static void release_barrier(void)
{
    pmi.barrier_count = 0;
    for (int i = 0; i < this_node.rank_count; i++) {
        pmi.clients[i].is_in_barrier = false;
        reply(&pmi.clients[i], "cmd=barrier_out rc=0");
    }
}

static void on_barrier_in(struct client *client, const struct words *request)
{
    if (client->is_in_barrier)
        return;
    client->is_in_barrier = true;
    if (++pmi.barrier_count == this_node.rank_count)
        values_fence(release_barrier);
}

static void on_finalize(struct client *client, const struct words *request)
{
    atomic_store(&client->rank->slot->state, RANK_FINALIZED);
    reply(client, "cmd=finalize_ack rc=0");
}

static void on_abort(struct client *client, const struct words *request)
{
    int code = strtol(field(request, "exitcode"), NULL, 10);
    struct failure failure = failure_new(client->rank->number, board_exit_status(code),
                                         "had its own MPI library abort the job with code %d", code);
    error_cure(error_cause(&failure.error, "app-abort"), "read the rank's last lines of output");
    node_report_failure(&failure);
}

static const struct pmi_command {
    const char *name;
    void (*handle)(struct client *client, const struct words *request);
    const char *refusal; /* the reply's name, where there is no handler */
} pmi_commands[] = {
    {"init", .handle = on_init},
    {"get_maxes", .handle = on_get_maxes},
    {"get_appnum", .handle = on_get_appnum},
    {"get_universe_size", .handle = on_get_universe_size},
    {"get_my_kvsname", .handle = on_get_my_kvsname},
    {"put", .handle = on_put},
    {"get", .handle = on_get},
    {"barrier_in", .handle = on_barrier_in},
    {"finalize", .handle = on_finalize},
    {"abort", .handle = on_abort},
    {"publish_name", .refusal = "publish_result"},
    {"unpublish_name", .refusal = "unpublish_result"},
    {"lookup_name", .refusal = "lookup_result"},
};

static void report_stranger(struct failure failure)
{
    error_cure(error_cause(&failure.error, "launcher-mismatch"),
               "run it without --own-mpi, or with its own library's launcher");
    node_report_failure(&failure);
}

static void dispatch(struct client *client, const struct words *request)
{
    const char *name = field(request, "cmd");
    for (const struct pmi_command *command = pmi_commands; command < pmi_commands + COUNT_OF(pmi_commands);
         command++) {
        if (strcmp(name, command->name) != 0)
            continue;
        if (command->handle)
            command->handle(client, request);
        else
            reply(client, "cmd=%s rc=-1 msg=not_supported", command->refusal);
        return;
    }
    report_stranger(
        failure_new(client->rank->number, 1, "made a request that is not of PMI-1: '%.60s'", name));
}

static void skip_spawn_line(struct client *client, const struct words *line)
{
    const char *total = words_get(line, "totspawns");
    if (total && client->spawns_left <= 0)
        client->spawns_left = (int)clamp(strtol(total, NULL, 10), 1, COMMISSION_MOST_PROGRAMS);
    client->is_in_spawn = strcmp(line->bytes, "endcmd") != 0;
    if (!client->is_in_spawn && --client->spawns_left <= 0)
        reply(client, "cmd=spawn_result rc=-1 msg=not_supported");
}

static void handle_line(struct client *client, char *line, size_t length)
{
    struct words request = {line, length + 1};
    for (char *space = strchr(line, ' '); space; space = strchr(space + 1, ' '))
        *space = '\0';
    if (client->is_in_spawn || words_get(&request, "mcmd"))
        skip_spawn_line(client, &request);
    else
        dispatch(client, &request);
}

static void handle_lines(struct client *client)
{
    size_t length = 0;
    char *line = NULL;
    while ((line = evbuffer_readln(client->unread, &length, EVBUFFER_EOL_LF))) {
        handle_line(client, line, length);
        free(line);
    }
}

static void on_readable(int fd, short what, void *context)
{
    struct client *client = context;
    int length = evbuffer_read(client->unread, fd, -1);
    if (length < 0 && errno == EAGAIN)
        return;
    handle_lines(client);
    if (evbuffer_get_length(client->unread) > LONGEST_REQUEST)
        report_stranger(
            failure_new(client->rank->number, 1, "made a PMI request of over %d KiB", LONGEST_REQUEST / KIB));
    else if (length > 0)
        return;
    loop_unwatch(client->readable);
    evbuffer_free(client->unread);
    client->readable = NULL;
}

/* A client that is given no mapping has the ranks compare their hosts' names. */
static void describe_mapping(const struct node_map *map)
{
    struct evbuffer *text = evbuffer_new();
    evbuffer_add_printf(text, "(vector");
    for (const struct node_block *block = map->blocks; block < map->blocks + map->block_count; block++)
        evbuffer_add_printf(text, ",(%d,%d,%d)", block->first_node, block->node_count, block->ranks_per_node);
    evbuffer_add_printf(text, ")");
    if (evbuffer_get_length(text) + sizeof(VALUE_REPLY "\n") <= CLIENT_LINE_BYTES)
        evbuffer_remove(text, pmi.mapping, LONGEST_VALUE);
    evbuffer_free(text);
}

void pmi_open(void)
{
    pmi.clients = memory_zeroed(this_node.rank_count, sizeof *pmi.clients);
    describe_mapping(&this_node.plan.nodes);
}

void pmi_serve(struct local_rank *rank, int fd)
{
    struct client *client = &pmi.clients[rank - this_node.ranks];
    evutil_make_socket_nonblocking(fd);
    *client = (struct client){.rank = rank, .unread = evbuffer_new()};
    client->readable = loop_watch(fd, on_readable, client);
}

void pmi_hear_out(const struct local_rank *rank)
{
    struct client *client = &pmi.clients[rank - this_node.ranks];
    if (client->readable)
        on_readable(event_get_fd(client->readable), EV_READ, client);
}
