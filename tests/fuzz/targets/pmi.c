/* PMI-1 from both sides: a launcher's replies to a rank (r), the map of ranks among them (m), and a foreign
 * rank's requests to the agent (a).
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "boot/pmi/mapping.h"
#include "boot/pmi/pmi.h"
#include "boot/pmi/wire.h"
#include "fuzz/fuzz.h"
#include "launch/agent/pmi.h"
#include "launch/agent/values.h"
#include "launch/format.h"
#include "launch/loop.h"

enum { JOB_SIZE = 100, LARGE_JOB_SIZE = 1 << 20 };

const int fuzz_quick_runs = 2000;

/* In place of the rest of an agent. */

struct node this_node;
static struct keystore values;
static struct error *reported;

void node_report_failure(const struct failure *failure)
{
    reported = error_first(reported, error_new(MPI_ERR_OTHER, "%s", failure->headline));
}

void node_report_conduct(const struct local_rank *rank, enum conduct conduct)
{
}

int values_home_of(const char *key)
{
    return 0;
}

void values_put(int home, const char *key, const void *bytes, size_t length)
{
    REQUIRE(strlen(key) < KEY_ROOM);
    keystore_put(&values, key, bytes, length);
}

void values_get(int home, const char *key, lookup_callback *callback, void *context)
{
    REQUIRE(strlen(key) < KEY_ROOM);
    callback(NULL, keystore_get(&values, key), context);
}

void values_fence(void (*on_passed)(void))
{
    on_passed();
}

static void require_whole_replies(struct evbuffer *replies)
{
    for (char *line; (line = evbuffer_readln(replies, NULL, EVBUFFER_EOL_LF)); free(line))
        REQUIRE(strncmp(line, "cmd=", strlen("cmd=")) == 0 && strstr(line, " rc="));
    REQUIRE(evbuffer_get_length(replies) == 0);
}

static struct error *serve_requests(struct input input)
{
    int rank_end = -1;
    pmi_serve(this_node.ranks, fuzz_socket(input, &rank_end));
    struct evbuffer *replies = evbuffer_new();
    int length = 0;
    do {
        pmi_hear_out(this_node.ranks);
        length = evbuffer_read(replies, rank_end, -1);
    } while (length > 0 || (length < 0 && errno == EAGAIN));
    require_whole_replies(replies);
    evbuffer_free(replies);
    close(rank_end);
    keystore_clear(&values);
    struct error *error = reported;
    reported = NULL;
    return error;
}

static void require_every_rank_placed_once(const struct node_map *map, int size)
{
    REQUIRE(map->node_count >= 1 && map->node_count <= size);
    int placed = 0;
    for (int node = 0; node < map->node_count; node++) {
        struct ranks ranks = {0};
        node_map_list_ranks(map, node, size, &ranks);
        REQUIRE(ranks.size > 0);
        for (int i = 0; i < ranks.size; i++)
            REQUIRE(node_map_find(map, ranks_at(&ranks, i)) == node);
        placed += ranks.size;
        ranks_clear(&ranks);
    }
    REQUIRE(placed == size);
}

static struct error *read_mapping(const char *text)
{
    struct node_map map = {0};
    if (!mapping_parse(text, JOB_SIZE, &map)) {
        REQUIRE(map.block_count == 0);
        return error_new(MPI_ERR_OTHER, "the map is passed over");
    }
    require_every_rank_placed_once(&map, JOB_SIZE);
    node_map_clear(&map);
    return NULL;
}

static struct error *converse(struct job *joined)
{
    struct error *error = pmi1_service.join(joined);
    if (!error && joined->nodes.block_count > 0)
        require_every_rank_placed_once(&joined->nodes, JOB_SIZE);
    if (!error)
        error = pmi1_service.put("address", "some bytes", sizeof "some bytes");
    if (!error)
        error = pmi1_service.fence();
    char value[16];
    int bytes = sizeof value;
    if (!error)
        error = pmi1_service.get(1, "address", value, &bytes);
    REQUIRE(joined->appnum >= 0 && bytes >= 0 && bytes <= (int)sizeof value);
    return error;
}

/* With no PMI_PORT in the environment, nothing is dialled. */
static struct error *join_by(int fd)
{
    char *variables[] = {format_string("PMI_FD=%d", fd), format_string("PMI_SIZE=%d", JOB_SIZE), "PMI_RANK=0",
                         NULL};
    char **before = environ;
    environ = variables;
    struct job joined = {0};
    struct error *error = converse(&joined);
    REQUIRE(!error || strcmp(error->cause, "pmi-bootstrap-failed") == 0);
    environ = before;
    wire_close();
    node_map_clear(&joined.nodes);
    free(variables[0]);
    free(variables[1]);
    return error;
}

static struct error *read_replies(struct input input)
{
    int launcher_end = -1;
    struct error *error = join_by(fuzz_socket(input, &launcher_end));
    close(launcher_end);
    return error;
}

struct error *fuzz_one(struct input input)
{
    char choice = fuzz_take_choice(&input);
    if (choice == 'a')
        return serve_requests(input);
    return choice == 'm' ? read_mapping(input.bytes) : read_replies(input);
}

#define OPENING                                                                                     \
    "rcmd=response_to_init pmi_version=1 rc=0\ncmd=my_kvsname kvsname=k\ncmd=maxes vallen_max=64\n" \
    "cmd=appnum appnum=-1\n"
#define UP_TO_GET OPENING "cmd=get_result value=(vector,(0,4,2))\ncmd=put_result rc=0\ncmd=barrier_out\n"

/* The longest reply is more than a socket holds, so another process writes this one. */
static void require_refusal_of_endless_reply(void)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t launcher = fork();
    if (launcher == 0) {
        close(ends[0]);
        while (dprintf(ends[1], "%*s", KIB, "x") > 0)
            continue;
        _exit(0);
    }
    close(ends[1]);
    struct error *error = join_by(ends[0]);
    REQUIRE(waitpid(launcher, NULL, 0) == launcher && error &&
            strstr(error->message, "longer than 524288 bytes"));
    error_free(error);
}

static void state_reply_cases(void)
{
    fuzz_text_case(UP_TO_GET "cmd=get_result value=m00ff\ncmd=get_result rc=0 value=z7f\n", NULL);
    fuzz_text_case(OPENING "cmd=get_result value=segments=2\ncmd=get_result value=(vector,(0,\n"
                           "cmd=get_result value=3,7))\ncmd=put_result rc=-1 msg=full\n",
                   "msg=full");
    fuzz_text_case(UP_TO_GET "cmd=get_result value=z0g\n", "has damaged the value");
    fuzz_text_case(UP_TO_GET "cmd=get_result value=z012\n", "has damaged the value");
    fuzz_text_case(UP_TO_GET "cmd=get_result value=m\ncmd=get_result value=z00\n", "has damaged the value");
    fuzz_flood_case(UP_TO_GET "cmd=get_result value=z", "00", 17, "\n", "longer than 16 bytes");
    require_refusal_of_endless_reply();
    /* That has left no terminator in the buffer. */
    fuzz_text_case("rcmd=response_to_init rc=0\ncmd=my_kvsname kvsname=k\ncmd=maxes vallen_max=64 and a line "
                   "that never ends",
                   "hung up");
    fuzz_text_case(OPENING "cmd=get_result value=segments=99999999999\ncmd=put_result\ncmd=barrier_out\n"
                           "cmd=get_result value=z\n",
                   NULL);
}

/* Were the group's text read again for each repeat, this would take minutes. */
static void require_repeats_to_cost_no_reading(void)
{
    char *text = format_string("(vector,[0%*s]x%d)", 60000, "", LARGE_JOB_SIZE);
    struct node_map map = {0};
    REQUIRE(mapping_parse(text, LARGE_JOB_SIZE, &map) && map.period == LARGE_JOB_SIZE);
    node_map_clear(&map);
    free(text);
}

static void state_mapping_cases(void)
{
    fuzz_text_case("m(vector,(0,2,4),(2,1,3),0,1)", NULL);
    fuzz_text_case("m(vector, [(0,3,1),3]x4, (4,2147483647,2147483647))", NULL);
    fuzz_text_case("m(vector,(0,99999999999,1))", "passed over");
    require_repeats_to_cost_no_reading();
}

static void state_request_cases(void)
{
    fuzz_text_case("acmd=init pmi_version=1\ncmd=get_maxes\ncmd=get_appnum\ncmd=get_my_kvsname\n"
                   "cmd=get_universe_size\ncmd=put key=a value=b\ncmd=barrier_in\ncmd=get key=a\n"
                   "cmd=get key=PMI_process_mapping\ncmd=lookup_name service=s\ncmd=finalize\n",
                   NULL);
    fuzz_text_case("amcmd=spawn\ntotspawns=2\nendcmd\nmcmd=spawn\nendcmd\ncmd=abort exitcode=3\n", "code 3");
    fuzz_text_case("amcmd=spawn\ntotspawns=-2147483648\nendcmd\n", NULL);
    fuzz_text_case("acmd=fullinit\n", "not of PMI-1");
    fuzz_flood_case("acmd=get key=", "k", KEY_ROOM, "\n", NULL);
    fuzz_flood_case("acmd=put key=a value=", "v", 70000, "", "over 64 KiB");
}

void fuzz_setup(void)
{
    static struct board_slot slot;
    static struct local_rank rank = {.slot = &slot};
    this_node = (struct node){.plan.size = 1, .rank_count = 1, .ranks = &rank};
    node_map_append(&this_node.plan.nodes, 0, 1, 1);
    loop_open(LOOP_ANY_DESCRIPTOR);
    pmi_open();
    state_reply_cases();
    state_mapping_cases();
    state_request_cases();
}
