/* What a fabric delivers: the network's frames and bundles, with and without the job's key. Each is a byte
 * for its length, and then its bytes.
 */
#include <stdlib.h>
#include <string.h>

#include "base/counters.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/wrap.h"
#include "fuzz/fuzz.h"
#include "transport/jobs.h"
#include "transport/net/links.h"
#include "transport/net/net.h"
#include "transport/net/networks.h"

enum { JOB_SIZE = 3, OTHER_JOB_SIZE = 2, KEY = 0x5eed, OTHER_KEY = 0x7007, LONGEST_PACKET = 4 * KIB };

const int fuzz_quick_runs = 5000;

static void (*on_packet)(const void *packet, int64_t bytes);
static int64_t effects, delivered_bytes;

/* In place of libfabric, UCX and the engine. */

static struct error *open_fabric(struct uplink uplink, const struct fabric_needs *needs,
                                 struct fabric_traits *traits)
{
    on_packet = needs->on_packet;
    *traits = (struct fabric_traits){.longest_packet = LONGEST_PACKET, .address = ""};
    return NULL;
}

static void read_all(const void *bytes, int64_t length)
{
    static volatile char last;
    REQUIRE(length >= 0 && length <= UINT8_MAX);
    for (int64_t i = 0; i < length; i++)
        last = (char)(last ^ ((const char *)bytes)[i]);
    effects++;
}

static struct error *connect_to(const void *address, int bytes, struct endpoint **endpoint)
{
    read_all(address, bytes);
    *endpoint = (struct endpoint *)&effects;
    return NULL;
}

static void disconnect(struct endpoint *endpoint)
{
}

static enum attempt send_to(struct endpoint *endpoint, const void *packet, int64_t bytes,
                            struct region *region, struct operation *operation)
{
    effects++;
    return ATTEMPT_DONE;
}

static struct error *pin(void *start, int64_t bytes, enum access access, struct region **region)
{
    *region = start;
    return NULL;
}

static const struct fabric stand_in = {
    .open = open_fabric, .connect = connect_to, .disconnect = disconnect, .send = send_to, .pin = pin};
const struct network_facts networks[NETWORK_COUNT] = {{.name = "stand-in", .fabric = &stand_in}};

struct error *networks_rule_out(enum network network)
{
    return NULL;
}

static bool take_packet(struct link *link, const void *packet, int64_t bytes)
{
    REQUIRE(link->process >= 0 && link->process < JOB_SIZE + OTHER_JOB_SIZE && (uintptr_t)packet % 8 == 0);
    read_all(packet, bytes);
    delivered_bytes += bytes;
    return true;
}

static bool is_from_stranger(const char *bytes, size_t length)
{
    struct frame frame = {.source = -1};
    if (length >= sizeof frame)
        memcpy(&frame, bytes, sizeof frame);
    int size = frame.key == KEY + OTHER_KEY ? OTHER_JOB_SIZE : 0;
    return frame.source < 0 || frame.source >= (frame.key == KEY ? JOB_SIZE : size);
}

/* In an allocation of just its size, where one of odd length is out of alignment. */
static void deliver(const char *bytes, size_t length)
{
    char *room = memory_alloc(length % 2 + length);
    int64_t effects_before = effects;
    int64_t foreign_before = counters.foreign_packets;
    on_packet(memcpy(room + length % 2, bytes, length), (int64_t)length);
    bool is_strange = is_from_stranger(bytes, length);
    REQUIRE(counters.foreign_packets - foreign_before == is_strange);
    REQUIRE(!is_strange || effects == effects_before);
    free(room);
}

/* Leaves each link as before its first use. Returns whether any had been given up. */
static bool forget_links(void)
{
    bool has_mute = false;
    for (int process = 0; process < jobs_process_count(); process++) {
        struct net_link *link = links_peek(process);
        if (!link || !link->link.transport)
            continue;
        has_mute |= link->state == LINK_MUTE;
        net_transport.forget(&link->link);
        *link = (struct net_link){.next_sent = WRAP_START, .next_due = WRAP_START};
    }
    return has_mute;
}

struct error *fuzz_one(struct input input)
{
    int64_t foreign_before = counters.foreign_packets;
    int64_t total = (int64_t)input.length;
    delivered_bytes = 0;
    while (input.length > 0) {
        int64_t stated = (unsigned char)fuzz_take_choice(&input);
        size_t length = smaller(stated, (int64_t)input.length);
        deliver(input.bytes, length);
        input = (struct input){input.bytes + length, input.length - length};
    }
    REQUIRE(delivered_bytes <= total);
    if (forget_links())
        return error_new(MPI_ERR_OTHER, "a link is given up");
    return counters.foreign_packets > foreign_before ? error_new(MPI_ERR_OTHER, "a frame is dropped") : NULL;
}

static struct {
    char bytes[KIB];
    size_t length;
} script;

/* The sequence numbers of the cases count from a link's first. */
static void add(struct frame frame, const void *content, size_t length)
{
    if (frame.kind >= WORD_KINDS)
        frame.sequence += WRAP_START;
    script.bytes[script.length] = (char)(sizeof frame + length);
    char *end = mempcpy(script.bytes + script.length + 1, &frame, sizeof frame);
    script.length = (char *)mempcpy(end, content, length) - script.bytes;
}

static void finish_case(int64_t expected_bytes, const char *refusal)
{
    fuzz_case(script.bytes, script.length, refusal);
    REQUIRE(delivered_bytes == expected_bytes);
    script.length = 0;
}

static void state_sound_cases(void)
{
    static const int64_t bundle[] = {3, 'a', 16, 'b', 'c'};
    add((struct frame){KEY, 1, FRAME_HELLO, .amount = 0}, "address", 8);
    add((struct frame){KEY, 1, FRAME_BUNDLE, .sequence = 1}, bundle, sizeof bundle);
    add((struct frame){KEY, 1, FRAME_PACKET, .padding = 3, .is_cramped = true, .returned = 256}, "packet.",
        8);
    add((struct frame){KEY, 1, FRAME_TALLY, .amount = 2}, "", 0);
    finish_case(3 + 16 + 5, NULL);
    add((struct frame){KEY + OTHER_KEY, 1, FRAME_PACKET, .sequence = 0}, "odd", 3);
    add((struct frame){KEY, 2, LEDGER_CREDIT, .amount = 4096}, "", 0);
    add((struct frame){KEY, 2, LEDGER_RECALL, .amount = 0}, "", 0);
    add((struct frame){KEY, 2, LEDGER_REFUND, .amount = 512}, "", 0);
    finish_case(3, NULL);
}

static void state_refused_cases(void)
{
    add((struct frame){KEY + 1, 1, FRAME_PACKET, .sequence = 0}, "strange", 8);
    add((struct frame){KEY, JOB_SIZE, FRAME_PACKET, .sequence = 0}, "strange", 8);
    add((struct frame){KEY + OTHER_KEY, OTHER_JOB_SIZE, FRAME_HELLO, .amount = 0}, "strange", 8);
    finish_case(0, "dropped");
    add((struct frame){KEY, 1, FRAME_PACKET, .padding = 9, .sequence = 0}, "packet.", 8);
    finish_case(0, "given up");
    add((struct frame){KEY, 1, FRAME_BUNDLE + 1, .sequence = 0}, "packet.", 8);
    finish_case(0, "given up");
    add((struct frame){KEY, 1, LEDGER_CREDIT, .amount = INT64_MAX}, "", 0);
    finish_case(0, "given up");
    static const int64_t lengths[] = {-8, 9, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        add((struct frame){KEY, 1, FRAME_BUNDLE, .sequence = 0}, (int64_t[]){lengths[i], 0},
            2 * sizeof(int64_t));
        finish_case(0, "given up");
    }
}

void fuzz_setup(void)
{
    static struct board board;
    job.board = &board;
    job.key = KEY;
    job.size = JOB_SIZE;
    settings.silence_seconds = 10;
    struct other_job *other = NULL;
    REQUIRE(!jobs_meet(OTHER_KEY, OTHER_JOB_SIZE, "elsewhere", &other));
    REQUIRE(!net_open_late(take_packet, (struct uplink){0, "none"}));
    state_sound_cases();
    state_refused_cases();
}
