/* What another job says: a port's name as it is (n) or with its check made right (c), and all that its leader
 * sends while two groups get acquainted (g). Nothing is dialled.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "coll/coll.h"
#include "fuzz/fuzz.h"
#include "mpi/comm/acquaint.h"
#include "mpi/dynamic/port_name.h"
#include "mpi/session/session.h"
#include "msg/bulletin.h"
#include "msg/foreign/lifelines.h"
#include "msg/foreign/ties.h"
#include "transport/net/links.h"
#include "transport/net/net.h"
#include "transport/net/networks.h"
#include "transport/transports.h"

enum { OWN_KEY = 1, OTHER_KEY = 2 };

const int fuzz_quick_runs = 5000;

/* In place of the layers below, for a group of one whose network is open. */

static struct datatype byte = {.size = 1};
struct datatype *const datatype_byte = &byte;
struct fabric_traits fabric_traits = {.address = "address", .address_bytes = 8};
const struct network_facts networks[NETWORK_COUNT] = {{.name = "a"}, {.name = "b"}, {.name = "c"},
                                                      {.name = "d"}, {.name = "e"}, {.name = "f"}};
static struct site here = {
    .place = 7, .host = "here", .address_count = 1, .addresses[0].v4.sin_family = AF_INET};

const struct site *site_here(void)
{
    return &here;
}

enum network net_network(void)
{
    return NETWORK_OFI_TCP;
}

bool net_is_on_loopback(void)
{
    return false;
}

struct error *site_find_interface(const struct site *site, char name[IF_NAMESIZE])
{
    fuzz_fail("the network is open", __FILE__, __LINE__);
}

struct error *networks_rule_out(enum network network)
{
    fuzz_fail("the network is open", __FILE__, __LINE__);
}

struct error *transports_open_late(struct uplink uplink)
{
    fuzz_fail("the network is open", __FILE__, __LINE__);
}

bool session_was_ever_opened(void)
{
    return true;
}

struct error *coll_bcast(struct coll *coll, const struct buffer *data, int root)
{
    return NULL;
}

struct error *coll_allgather(struct coll *coll, const struct buffer *mine, const struct buffer *each)
{
    memcpy(each->base, mine->base, mine->count);
    return NULL;
}

struct error *lifelines_offer(struct gate_pass *pass)
{
    return NULL;
}

struct error *lifelines_check_offer(void)
{
    return NULL;
}

struct error *lifelines_tie(int process, bool stands_for_job, const struct site *site,
                            const struct gate_pass *pass)
{
    REQUIRE(strlen(site->host) < sizeof site->host);
    REQUIRE(site->address_count >= 0 && site->address_count <= SITE_ADDRESS_LIMIT);
    return NULL;
}

int ties_admit(struct other_job *other, int rank, const void *address, int address_bytes)
{
    static volatile char last;
    REQUIRE(rank >= 0 && rank < other->size && address_bytes >= 0);
    for (int i = 0; i < address_bytes; i++)
        last = (char)(last ^ ((const char *)address)[i]);
    return other->first + rank;
}

void ties_greet(const struct ranks *members)
{
}

bool bulletin_is_dead(int process)
{
    return false;
}

struct error *bulletin_death_error(int process)
{
    abort();
}

/* The other leader. While `recording` is open, it is this one's mirror image. */

static struct input unread;
static FILE *recording;

/* Room for a pile that is allowed, but that cannot come, would only cost time. */
static bool promises_in_vain(struct buffer theirs)
{
    const struct parley_label *label = theirs.base;
    int64_t bytes = 0;
    return theirs.count == sizeof *label && !__builtin_mul_overflow(label->stride, label->count, &bytes) &&
           bytes > MIB && bytes <= PARLEY_LARGEST_PILE;
}

static struct error *swap(struct parley *parley, struct buffer mine, struct buffer theirs)
{
    if (recording) {
        fwrite(memcpy(theirs.base, mine.base, mine.count), 1, mine.count, recording);
        return NULL;
    }
    if ((size_t)theirs.count > unread.length)
        return error_new(MPI_ERR_OTHER, "the other end closed the connection");
    memcpy(theirs.base, unread.bytes, theirs.count);
    unread = (struct input){unread.bytes + theirs.count, unread.length - theirs.count};
    return promises_in_vain(theirs) ? error_new(MPI_ERR_OTHER, "the other end closed the connection") : NULL;
}

static struct error *get_acquainted(void)
{
    struct group group = {0};
    ranks_append(&group.ranks, 0);
    struct comm local = {.group = &group};
    struct ranks remote = {0};
    struct error *error = acquaint_groups(&(struct parley){&local, 0, swap}, &remote);
    REQUIRE(error ? error->code > 0 : remote.size > 0);
    for (int rank = 0; !error && rank < remote.size; rank++) {
        int process = ranks_at(&remote, rank);
        REQUIRE(process >= 0 && process < jobs_process_count() && ranks_find(&remote, process) == rank);
    }
    ranks_clear(&remote);
    ranks_clear(&group.ranks);
    jobs_teardown();
    return error;
}

static struct error *read_name(const char *name)
{
    struct port_address address;
    struct error *error = port_name_read(name, &address);
    if (error)
        return error;
    char written[PORT_NAME_BYTES], written_again[PORT_NAME_BYTES];
    struct port_address again;
    port_name_write(&address, written);
    REQUIRE(!port_name_read(written, &again));
    port_name_write(&again, written_again);
    REQUIRE(strcmp(written, written_again) == 0 &&
            memcmp(&address.pass, &again.pass, sizeof again.pass) == 0);
    REQUIRE(fuzz_is_harmless(address.site.host));
    return NULL;
}

struct error *fuzz_one(struct input input)
{
    char choice = fuzz_take_choice(&input);
    if (choice == 'n')
        return read_name(input.bytes);
    if (choice == 'c') {
        char name[2 * PORT_NAME_BYTES];
        snprintf(name, sizeof name, "%.300s/%08" PRIx32, input.bytes, (uint32_t)hash_of_text(input.bytes));
        return read_name(name);
    }
    unread = input;
    return get_acquainted();
}

/* What a job with these properties sends. The caller frees it. */
static struct input record(int rank, int size)
{
    struct input said = {0};
    recording = open_memstream(&said.bytes, &said.length);
    fputc('g', recording);
    struct job own = job;
    job.key = OTHER_KEY;
    job.rank = rank;
    job.size = size;
    error_free(get_acquainted());
    job = own;
    fclose(recording);
    recording = NULL;
    return said;
}

static void recorded_case(int rank, int size, const char *refusal)
{
    struct input said = record(rank, size);
    fuzz_case(said.bytes, said.length, refusal);
    free(said.bytes);
}

static void label_case(struct parley_label label, const char *refusal)
{
    char said[1 + sizeof label + 2 * KIB];
    memset(said, 'g', sizeof said);
    memcpy(said + 1, &label, sizeof label);
    fuzz_case(said, sizeof said, refusal);
}

/* Makes each pile of one into a pile of two that are the same. */
static void twins_case(void)
{
    struct input said = record(2, 5);
    struct input doubled = {0};
    FILE *stream = open_memstream(&doubled.bytes, &doubled.length);
    fputc('g', stream);
    struct parley_label label;
    for (const char *at = said.bytes + 1; at < said.bytes + said.length; at += sizeof label + label.stride) {
        memcpy(&label, at, sizeof label);
        label.count = 2;
        fwrite(&label, sizeof label, 1, stream);
        for (int i = 0; i < label.count; i++)
            fwrite(at + sizeof label, 1, label.stride, stream);
    }
    fclose(stream);
    fuzz_case(doubled.bytes, doubled.length, "twice");
    free(doubled.bytes);
    free(said.bytes);
}

static void state_greeting_cases(void)
{
    recorded_case(2, 5, NULL);
    recorded_case(5, 5, "damaged");
    recorded_case(-1, 5, "damaged");
    recorded_case(0, INT32_MAX, "ranks together");
    twins_case();
    here.address_count = SITE_ADDRESS_LIMIT + 1;
    struct input said = record(0, 1);
    here.address_count = 1;
    fuzz_case(said.bytes, said.length, "damaged");
    free(said.bytes);
    label_case((struct parley_label){.stride = 8, .count = 1}, "damaged");
    label_case((struct parley_label){.stride = 8, .count = -1}, "damaged");
    label_case((struct parley_label){.stride = 8, .count = 1, .has_failed = true}, "damaged");
    label_case((struct parley_label){.stride = 1LL << 40, .count = 1000}, "over 2 GiB");
    size_t grievance_bytes = offsetof(struct error, keeps_code) + sizeof(int);
    label_case((struct parley_label){.stride = (int64_t)grievance_bytes, .count = 1, .has_failed = true},
               "ggg");
}

#define SECRET "0123456789abcdef0123456789abcdef0123456789abcdef"

void fuzz_setup(void)
{
    static struct board board;
    job = (struct job){.size = 1, .key = OWN_KEY, .board = &board};
    fuzz_text_case("ckeel1/nid7.site/1f/192.0.2.1,2001:db8::1/4000/" SECRET, NULL);
    fuzz_text_case("ckeel1/h/0/::1,::2,::3,::4,::5/1/" SECRET, "changed or cut short");
    fuzz_text_case("nkeel1/h/0//1/" SECRET "/00000000", "changed or cut short");
    fuzz_text_case("n tag#0$\033[2J\r\n", "not the name of a port");
    fuzz_flood_case("nkeel1/", "x", 1000000, "", "changed or cut short");
    state_greeting_cases();
}
