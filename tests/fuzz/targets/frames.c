/* What launcher, relays and agents tell each other: a stream of frames that begins with the plan (p), one
 * between the launchers of a family, which has none (f), and the line with which a relay greets (g).
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/news.h"
#include "fuzz/fuzz.h"
#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/family/testament.h"
#include "launch/lookup.h"
#include "launch/loop.h"
#include "launch/muster/charge.h"
#include "launch/relay/greeting.h"
#include "launch/relay/split.h"

const int fuzz_quick_runs = 2000;

static struct plan plan;
static bool is_closed, has_damaged_plan;

static void require_round_trip(void)
{
    struct evbuffer *first = evbuffer_new(), *second = evbuffer_new(), *third = evbuffer_new();
    struct plan again = {0};
    plan_encode(&plan, plan.first_host, plan.host_count, first);
    plan_encode(&plan, plan.first_host, plan.host_count, second);
    REQUIRE(plan_decode(first, &again));
    plan_encode(&again, again.first_host, again.host_count, third);
    size_t length = evbuffer_get_length(second);
    REQUIRE(evbuffer_get_length(third) == length);
    length -= plan.nodes.block_count * sizeof(struct node_block); /* these have padding */
    REQUIRE(again.nodes.period == plan.nodes.period && again.nodes.node_count == plan.nodes.node_count);
    REQUIRE(memcmp(evbuffer_pullup(second, -1), evbuffer_pullup(third, -1), length) == 0);
    plan_clear(&again);
    evbuffer_free(first);
    evbuffer_free(second);
    evbuffer_free(third);
}

/* As a relay and an agent do. */
static void use_plan(void)
{
    struct node_range *parts = memory_zeroed(plan.fan_out + 2, sizeof *parts);
    struct node_range whole = {plan.first_host, plan.host_count};
    REQUIRE(split_nodes(whole, plan.first_host, plan.fan_out, parts) >= 1);
    free(parts);
    REQUIRE(plan_host_name(&plan, plan.first_host) && strlen(plan.key) <= JOIN_KEY_DIGITS);
    REQUIRE(node_map_find(&plan.nodes, plan.size - 1) < plan.nodes.node_count);
    REQUIRE(plan_appnum(&plan, plan.size - 1) < plan.program_count);
    for (int i = 0; i < plan.program_count; i++) {
        free(words_vector(&plan.programs[i].arguments, 0));
        free(words_vector(&plan.programs[i].environment, 0));
        REQUIRE(plan.programs[i].demand.threads >= 1);
    }
}

static void take_plan(struct evbuffer *body)
{
    REQUIRE(plan.size == 0);
    if (plan_decode(body, &plan)) {
        use_plan();
        require_round_trip();
    } else {
        has_damaged_plan = true;
        plan_clear(&plan);
    }
}

static void take(struct evbuffer *body, void *place, size_t length)
{
    REQUIRE(evbuffer_remove(body, place, length) == (int)length);
}

static void require_rank(int rank)
{
    REQUIRE(rank >= 0 && rank < plan.size);
}

static void require_host(int node)
{
    REQUIRE(node >= plan.first_host && node - plan.first_host < plan.host_count);
}

static void use_failure(const struct failure *failure)
{
    REQUIRE(strlen(failure->headline) < sizeof failure->headline);
    REQUIRE(strlen(failure->error.message) < sizeof failure->error.message);
    failure_is_news(&(struct failure_filter){0}, failure);
    for (int i = 0; i < failure->evidence_count; i++)
        REQUIRE(strlen(failure->evidence[i]) < EVIDENCE_LINE_BYTES);
    char place[PLACE_TEXT_BYTES];
    for (int i = 0; i < failure->backtrace.count; i++)
        trace_format_place(&failure->backtrace.frames[i], place);
    if (failure->backtrace.count > 0)
        trace_format_place(&failure->backtrace.frames[failure->backtrace.culprit], place);
}

static void use_waits(struct evbuffer *body)
{
    while (evbuffer_get_length(body) > 0) {
        struct rank_wait wait;
        struct source_place place = {0};
        take(body, &wait, sizeof wait);
        require_rank(wait.rank);
        take(body, &place, wait.has_place ? sizeof place : 0);
        REQUIRE(strlen(place.function) < sizeof place.function);
    }
}

static void use_testament(struct evbuffer *body)
{
    struct testament *testament = memory_alloc(sizeof *testament);
    take(body, testament, sizeof *testament);
    struct report report = testament_open(testament, &(struct report){0});
    json_decref(report_json(&report));
    report_clear(&report);
    REQUIRE(testament_refusal(testament).result == SPAWN_REFUSED);
    free(testament);
}

/* Holds a frame to what its handler takes for granted, where there is a plan to know the job by. */
static void use_numbers(enum frame_kind kind, struct evbuffer *body)
{
    union {
        int number;
        struct piece_header piece;
        struct first_rank first;
        struct parted_nodes parted;
        struct news news;
    } told = {0};
    evbuffer_copyout(body, &told, sizeof told);
    if (kind == FRAME_OUTPUT) {
        require_rank(told.piece.rank);
        REQUIRE(told.piece.stream == STDOUT_FILENO || told.piece.stream == STDERR_FILENO);
    } else if (kind == FRAME_RELIEF) {
        require_host(node_map_find(&plan.nodes, told.number));
    } else if (kind == FRAME_FIRST_RANK) {
        require_rank(told.first.rank);
        REQUIRE(told.first.conduct < CONDUCT_COUNT);
    } else if (kind == FRAME_PARTED) {
        require_host(told.parted.first);
        require_host(told.parted.first + told.parted.count - 1);
    } else if (kind == FRAME_NEWS && told.news.kind == NEWS_DEATH) {
        require_rank(told.news.process);
        REQUIRE(plan.survives && told.news.count <= plan.size - told.news.process);
    } else if (kind == FRAME_DEATH) {
        require_rank(told.number);
    } else if (kind == FRAME_CONTACT || kind == FRAME_NODE_LOST || kind == FRAME_FAULT ||
               kind == FRAME_SPAWN || kind == FRAME_SPAWNED) {
        require_host(told.number);
    } else if (kind == FRAME_WAITS) {
        use_waits(body);
    }
}

static void on_frame(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    union {
        struct node_loss loss;
        struct failure failure;
        struct node_fault fault;
        struct value_header value;
    } told;
    if (channel->plan && kind != FRAME_PLAN)
        use_numbers(kind, body);
    if (kind == FRAME_PLAN) {
        take_plan(body);
    } else if (kind == FRAME_FAILURE || kind == FRAME_DEATH) {
        take(body, &told, sizeof told.failure);
        use_failure(&told.failure);
    } else if (kind == FRAME_NODE_LOST) {
        take(body, &told, sizeof told.loss);
        use_failure(&told.loss.failure);
    } else if (kind == FRAME_FAULT) {
        take(body, &told, sizeof told.fault);
        charge_of_fault(&told.fault.fault);
    } else if (kind == FRAME_PUT || kind == FRAME_ADD || kind == FRAME_GET || kind == FRAME_VALUE) {
        take(body, &told, sizeof told.value);
        REQUIRE(strlen(told.value.key) < KEY_ROOM &&
                (kind != FRAME_ADD || evbuffer_get_length(body) == sizeof(int)));
    } else if (kind == FRAME_TESTAMENT) {
        use_testament(body);
    }
}

static void on_close(struct channel *channel)
{
    is_closed = true;
}

/* A channel tells of damage on standard error. */
static struct error *read_stream(struct input input, bool has_plan)
{
    char said[KIB] = "";
    FILE *terminal = stderr;
    stderr = fmemopen(said, sizeof said - 1, "w");
    int other_end = -1;
    int fd = fuzz_socket(input, &other_end);
    struct channel channel = {.on_frame = on_frame, .on_close = on_close, .plan = has_plan ? &plan : NULL};
    channel_open(&channel, loop, fd, fd);
    is_closed = false;
    has_damaged_plan = false;
    while (!is_closed)
        event_base_loop(loop, EVLOOP_ONCE);
    channel_close(&channel);
    close(other_end);
    plan_clear(&plan);
    fclose(stderr);
    stderr = terminal;
    if (has_damaged_plan)
        return error_new(MPI_ERR_INTERN, "the plan is damaged");
    return said[0] ? error_new(MPI_ERR_INTERN, "%s", said) : NULL;
}

#define PASSWORD "0123456789abcdef0123456789abcdef"

static struct error *read_greeting(const char *line)
{
    char identity[IDENTITY_ROOM];
    struct contact contact;
    if (greeting_read_announcement(line, identity, &contact))
        return NULL;
    bool is_good = greeting_read(line, PASSWORD) == GREETING_GOOD;
    REQUIRE(!is_good || strstr(line, PASSWORD));
    return is_good ? NULL : error_new(MPI_ERR_OTHER, "it is no greeting");
}

struct error *fuzz_one(struct input input)
{
    char choice = fuzz_take_choice(&input);
    return choice == 'g' ? read_greeting(input.bytes) : read_stream(input, choice != 'f');
}

/* The cases. */

static struct evbuffer *script;

/* Of five ranks on three hosts, as the relay of the first two gets it. */
static struct plan sound_plan(void)
{
    struct plan made = {.size = 5, .survives = true, .fan_out = 2, .silence_seconds = 10, .program_count = 1};
    made.programs = memory_zeroed(1, sizeof *made.programs);
    made.programs[0] = (struct program){.demand = {.rank_count = 5, .threads = 1},
                                        .path = memory_string("/bin/app"),
                                        .directory = memory_string("/"),
                                        .arguments = words_from_vector((char *[]){"app", "", NULL}),
                                        .environment = words_from_vector((char *[]){"A=1", NULL})};
    plan_add_host(&made, "n1", NULL);
    plan_add_host(&made, "n2", "me");
    node_map_append(&made.nodes, 0, 2, 2);
    node_map_append(&made.nodes, 2, 1, 1);
    return made;
}

static void add(enum frame_kind kind, const void *body, size_t length)
{
    channel_lay_aside(script, kind, body, length);
}

static void begin_with(struct plan made)
{
    struct evbuffer *body = evbuffer_new();
    plan_encode(&made, made.first_host, made.host_count, body);
    evbuffer_add(script, "p", 1);
    add(FRAME_PLAN, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    evbuffer_free(body);
    plan_clear(&made);
}

static void finish_case(const char *refusal)
{
    size_t length = evbuffer_get_length(script);
    fuzz_case(evbuffer_pullup(script, -1), length, refusal);
    evbuffer_drain(script, length);
}

static void frame_case(enum frame_kind kind, const void *body, size_t length, const char *refusal)
{
    begin_with(sound_plan());
    add(kind, body, length);
    finish_case(refusal);
}

static void state_plan_cases(void)
{
    struct plan made = sound_plan();
    made.programs[0].demand.rank_count = 4;
    begin_with(made);
    finish_case("plan is damaged");
    made = sound_plan();
    made.programs[0].arguments.length = 2;
    begin_with(made);
    finish_case("plan is damaged");
    made = sound_plan();
    made.nodes.blocks[0].ranks_per_node = 0;
    begin_with(made);
    finish_case("plan is damaged");
    made = sound_plan();
    made.program_count = INT32_MAX;
    evbuffer_add(script, "p", 1);
    add(FRAME_PLAN, &made, offsetof(struct plan, programs));
    finish_case("plan is damaged");
    made.program_count = 1;
    plan_clear(&made);
    evbuffer_add(script, "p", 1);
    add(FRAME_FENCE, NULL, 0);
    finish_case("damaged message");
    frame_case(FRAME_PLAN, "", 0, "damaged message");
}

static void state_small_cases(void)
{
    begin_with(sound_plan());
    add(FRAME_INPUT, "text", 4);
    add(FRAME_OUTPUT, &(struct piece_header){.rank = 4, .stream = STDOUT_FILENO},
        sizeof(struct piece_header));
    add(FRAME_OUTPUT_TAKEN, &(int64_t){256}, sizeof(int64_t));
    add(FRAME_SIGNAL, &(int){SIGTERM}, sizeof(int));
    add(FRAME_RELIEF, &(int){3}, sizeof(int));
    add(FRAME_NEWS, &(struct news){NEWS_DEATH, .process = 2, .count = 3}, sizeof(struct news));
    add(FRAME_PARTED, &(struct parted_nodes){0, 2}, sizeof(struct parted_nodes));
    add(FRAME_FIRST_RANK, &(struct first_rank){CONDUCT_JOINED_PMI, 1}, sizeof(struct first_rank));
    add(FRAME_SURVEY, &(struct survey_order){0}, sizeof(struct survey_order));
    add(FRAME_REJOIN, &(struct branch_standing){0}, sizeof(struct branch_standing));
    add(FRAME_END, &(enum ending){ENDING_ALL}, sizeof(enum ending));
    finish_case(NULL);
    frame_case(FRAME_PUT, &(struct value_header){2, false, "key"}, sizeof(struct value_header), NULL);
    frame_case(FRAME_CONTACT, &(struct node_contact){.node = 1}, sizeof(struct node_contact), NULL);
    frame_case(FRAME_WAITS, &(struct rank_wait){.rank = 4}, sizeof(struct rank_wait), NULL);
    frame_case(FRAME_FAULT, &(struct node_fault){.node = 1}, sizeof(struct node_fault), NULL);
    frame_case(FRAME_NOTICE, &(struct join_notice){0}, sizeof(struct join_notice), NULL);
    struct {
        struct spawn_ticket ticket;
        char commission[4];
    } request = {.ticket.node = 1, .commission = "A1"};
    frame_case(FRAME_SPAWN, &request, sizeof request, NULL);
    frame_case(FRAME_SPAWNED, &(struct spawn_reply){.ticket.node = 1}, sizeof(struct spawn_reply), NULL);

    frame_case(FRAME_OUTPUT, "ab", 2, "damaged message");
    frame_case(FRAME_OUTPUT, &(struct piece_header){.rank = 5, .stream = 1}, sizeof(struct piece_header),
               "damaged message");
    frame_case(FRAME_RELIEF, &(int){4}, sizeof(int), "damaged message");
    frame_case(FRAME_ADD, &(struct value_header){0}, sizeof(struct value_header), "damaged message");
    frame_case(FRAME_CONTACT, &(struct node_contact){.node = 2}, sizeof(struct node_contact),
               "damaged message");
    frame_case(FRAME_WAITS, &(struct rank_wait){.has_place = true}, sizeof(struct rank_wait),
               "damaged message");
}

static void state_large_cases(void)
{
    struct node_loss loss = {1, failure_of_lost_host("n2")};
    frame_case(FRAME_NODE_LOST, &loss, sizeof loss, NULL);
    struct failure failure = failure_of_caught_signal(3, 1, SIGSEGV);
    failure_add_evidence(&failure, "a line");
    failure.backtrace =
        (struct backtrace){.count = 2, .culprit = 1, .frames[1] = {"solve", "a.c", "app", 7, 0}};
    frame_case(FRAME_DEATH, &failure, sizeof failure, NULL);
    failure.evidence_count = EVIDENCE_LINES + 1;
    frame_case(FRAME_FAILURE, &failure, sizeof failure, "damaged message");

    static const struct testament testament = {
        .has_failed = true, .line_count = 1, .lines[0] = {"detail", "x"}};
    evbuffer_add(script, "f", 1);
    add(FRAME_HOST_LOST, "n1", sizeof "n1");
    add(FRAME_TESTAMENT, &testament, sizeof testament);
    finish_case(NULL);
    evbuffer_add(script, "f", 1);
    add(FRAME_REFUSAL, &(struct spawn_answer){.result = SPAWN_REFUSED}, sizeof(struct spawn_answer));
    add(FRAME_HOST_LOST, "n1", strlen("n1"));
    finish_case("damaged message");
}

/* It must be refused by its header alone. */
static void header_case(uint32_t kind, uint32_t length)
{
    begin_with(sound_plan());
    evbuffer_add(script, (uint32_t[]){kind, length}, 2 * sizeof(uint32_t));
    finish_case("damaged message");
}

void fuzz_setup(void)
{
    loop_open(LOOP_ANY_DESCRIPTOR);
    script = evbuffer_new();
    state_plan_cases();
    state_small_cases();
    state_large_cases();
    header_case(FRAME_STATUS, GIB + 1);
    header_case(FRAME_SIGNAL, MIB);
    header_case(FRAME_KIND_COUNT, 0);
    fuzz_text_case("pWelcome to the cluster!\n", "damaged message");
    fuzz_text_case("gkeel-agent-greets " KEEL_VERSION " " PASSWORD, NULL);
    fuzz_text_case("g0: keel-agent-waits n1 192.0.2.1 4000 " PASSWORD " " PASSWORD, NULL);
}
