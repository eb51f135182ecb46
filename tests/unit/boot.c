/* What ranks do with a launcher's store. The ranks are forked, and the store is shared memory that keeps to
 * the rules of the strictest launcher: short texts, which cannot be read before the next fence. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/cgroup.h"
#include "base/handover.h"
#include "base/numbers.h"
#include "base/random_name.h"
#include "boot/census.h"
#include "boot/exchange.h"
#include "boot/meeting.h"
#include "boot/pmi/store.h"
#include "boot/service.h"
#include "support/unit.h"

enum { ENTRIES = 512, TEXT_BYTES = 200, RANK_SECONDS = 60 };

static struct {
    pthread_barrier_t barrier;
    atomic_int count;
    struct entry {
        atomic_int fence; /* the one that publishes it, counted from 1 */
        char key[STORE_KEY_BYTES], text[TEXT_BYTES];
    } entries[ENTRIES];
    atomic_int settled;
} * shared;

static int fences, fetches;

static void expect(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d expected %s\n", job.rank, what);
    _exit(1);
}

static void expect_success(struct error *error)
{
    if (error)
        error_die(error);
}

static void expect_failure(struct error *error, const char *words)
{
    expect(error && strstr(error->message, words), words);
    error_free(error);
}

static struct error *put_text(const char *key, const char *text)
{
    int position = atomic_fetch_add(&shared->count, 1);
    expect(position < ENTRIES && strlen(text) < TEXT_BYTES && !strpbrk(text, " =;\n"), "a short, plain text");
    struct entry *entry = &shared->entries[position];
    snprintf(entry->key, sizeof entry->key, "%s", key);
    snprintf(entry->text, sizeof entry->text, "%s", text);
    entry->fence = fences + 1;
    return NULL;
}

static struct error *get_text(int owner, const char *key, const char **text)
{
    for (struct entry *entry = shared->entries; entry < shared->entries + ENTRIES; entry++) {
        *text = entry->text;
        if (entry->fence > 0 && entry->fence <= fences && strcmp(entry->key, key) == 0)
            return NULL;
    }
    return service_failure("rank %d has no key %s", owner, key);
}

static struct store store = {.text_bytes = TEXT_BYTES, .put = put_text, .get = get_text};

static struct error *put(const char *name, const void *value, int bytes)
{
    return store_put(&store, name, value, bytes);
}

static struct error *fence(void)
{
    pthread_barrier_wait(&shared->barrier);
    fences++;
    return NULL;
}

static struct error *get(int rank, const char *name, void *value, int *bytes)
{
    fetches++;
    return store_get(&store, rank, name, value, bytes);
}

static struct service launcher = {.put = put, .fence = fence, .get = get};

/* Runs the first `count` ranks of a job. */
static void run_ranks(int count, int size, void (*act)(void))
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &attributes, count);
    for (int rank = 0; rank < count; rank++) {
        if (fork() != 0)
            continue;
        alarm(RANK_SECONDS);
        job = (struct job){.rank = rank, .size = size};
        store.rank = rank;
        service = &launcher;
        act();
        _exit(0);
    }
    int failures = 0;
    for (int status = 0; wait(&status) > 0;)
        failures += status != 0;
    munmap(shared, sizeof *shared);
    assert_int_equal(failures, 0);
}

static void swap_values(void)
{
    static const int lengths[] = {0, 1, 98, 99, 100, 198, EXCHANGE_VALUE_LIMIT};
    unsigned char value[EXCHANGE_VALUE_LIMIT];
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        char name[] = {(char)('a' + i), '\0'};
        for (int j = 0; j < lengths[i]; j++)
            value[j] = j + job.rank;
        expect_success(exchange_put(name, value, lengths[i]));
        expect_success(exchange_fence());
        int bytes = sizeof value;
        expect_success(exchange_get(1 - job.rank, name, value, &bytes));
        expect(bytes == lengths[i], "the length that was put");
        for (int j = 0; j < bytes; j++)
            expect(value[j] == (j + 1 - job.rank) % 256, "the bytes that were put");
    }
    expect_failure(exchange_get(0, "e", value, &(int){99}), "longer than 99 bytes");
    expect_failure(exchange_get(0, "x", value, &(int){99}), "no key");
}

TEST(binary_values_of_any_length_cross_a_store_of_short_texts)
{
    run_ranks(2, 2, swap_values);
}

static void add(void *own, const void *other)
{
    *(int *)own += *(const int *)other;
}

static void sum_twice(void)
{
    for (int round = 1; round <= 2; round++) {
        int sum = round * (job.rank + 1);
        fetches = 0;
        expect_success(exchange_combine(&sum, sizeof sum, add));
        expect(sum == round * job.size * (job.size + 1) / 2, "each rank counted once");
        expect(fetches <= 36, "a few dozen values");
    }
}

TEST(combining_counts_each_rank_once_and_burdens_none)
{
    static const int sizes[] = {1, 2, 32, 33, 70};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        run_ranks(sizes[i], sizes[i], sum_twice);
}

static struct error *get_until_first_node_is_lost(int rank, const char *name, void *value, int *bytes)
{
    if (rank == 0 && job.rank % 2 == 0)
        return error_new(MPIX_ERR_PROC_FAILED, "its node is lost");
    return get(rank, name, value, bytes);
}

static struct error *settle(const char *name, void *value, int bytes)
{
    (void)name;
    int first = 0;
    if (!atomic_compare_exchange_strong(&shared->settled, &first, *(int *)value))
        memcpy(value, &first, bytes);
    return NULL;
}

static void sum_across_a_loss(void)
{
    launcher.get = get_until_first_node_is_lost;
    launcher.settle = settle;
    job.board = calloc(1, sizeof *job.board);
    job.board->survives = true;
    int sum = 1;
    expect_success(exchange_combine(&sum, sizeof sum, add));
    expect(sum == shared->settled && sum >= job.size - 1, "one sum, of all the living");
}

TEST(all_have_one_combination_though_only_some_got_the_first_ranks)
{
    run_ranks(5, 5, sum_across_a_loss);
}

static void count_hosts(void)
{
    static const char hosts[] = "qqbqabba";
    static const char nodes[] = "00102112";
    job.host[0] = hosts[job.rank];
    expect_success(census_take());
    for (int rank = 0; rank < job.size; rank++)
        expect(node_map_find(&job.nodes, rank) == nodes[rank] - '0', "nodes numbered as they appear");
    expect(job.rank == 0 || fetches == 1, "one value to fetch");
}

TEST(without_a_map_the_hosts_are_compared)
{
    run_ranks(8, 8, count_hosts);
}

static int64_t alternate_unevenly(int rank)
{
    return rank % 3 == 2 ? 5 : 70;
}

static void ask_launcher(void)
{
    launcher.node_of = alternate_unevenly;
    expect_success(census_take());
    expect(job.nodes.block_count == 1200, "a map of several pages");
    for (int rank = 0; rank < job.size; rank++)
        expect(node_map_find(&job.nodes, rank) == (rank % 3 == 2), "the launcher's nodes");
}

TEST(a_map_longer_than_a_value_arrives_whole)
{
    run_ranks(2, 1800, ask_launcher);
}

static void keep_if_equal(void *own, const void *other)
{
    if (*(uint64_t *)own != *(const uint64_t *)other)
        *(uint64_t *)own = 0;
}

static void meet_on_two_nodes(void)
{
    node_map_append(&job.nodes, 0, 2, 1);
    expect_success(meeting_hold());
    expect(job.neighbours.size == 3 - job.rank % 2 && job.local_rank == job.rank / 2, "every other rank");
    job.board->slots[job.local_rank].pid = job.rank + 1;
    expect_success(exchange_combine(&job.key, sizeof job.key, keep_if_equal));
    expect(job.key != 0, "one key");
    for (int i = 0; i < job.neighbours.size; i++)
        expect(job.board->slots[i].pid == ranks_at(&job.neighbours, i) + 1, "the neighbours' board");
}

TEST(each_node_shares_a_board_and_the_job_a_key)
{
    run_ranks(5, 5, meet_on_two_nodes);
}

static cpu_set_t allowed;
static int processors_in_use;

static void meet_while_bound(void)
{
    int processor = -1;
    for (int passed = 0; passed <= job.rank % processors_in_use;)
        passed += CPU_ISSET(++processor, &allowed);
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(processor, &own);
    sched_setaffinity(0, sizeof own, &own);
    node_map_append(&job.nodes, 0, 1, job.size);
    expect_success(meeting_hold());
    expect(job.board->is_crowded == (job.size > processors_in_use), "crowding by all ranks' processors");
}

TEST(a_node_is_crowded_when_its_ranks_together_have_too_few_processors)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    int usable = (int)smaller(CPU_COUNT(&allowed), cgroup_processors("/proc/self/cgroup", "/sys/fs/cgroup"));
    for (processors_in_use = 1; processors_in_use <= smaller(usable, 2); processors_in_use++) {
        run_ranks(2, 2, meet_while_bound);
        run_ranks(3, 3, meet_while_bound);
    }
}

/* Before the guest calls on its host, somebody without the key does. */
static struct error *get_after_stranger(int rank, const char *name, void *value, int *bytes)
{
    struct error *error = get(rank, name, value, bytes);
    if (strcmp(name, "socket") != 0)
        return error;
    struct join_request request = {.version = JOIN_VERSION};
    int connection = handover_connect(value);
    expect(handover_send(connection, &request, sizeof request, NULL, 0), "a host that listens");
    expect(!handover_receive(connection, &request, sizeof request, &(int){0}, &(size_t){1}), "no answer");
    close(connection);
    return error;
}

static void meet_with_stranger(void)
{
    launcher.get = get_after_stranger;
    node_map_append(&job.nodes, 0, 1, job.size);
    expect_success(meeting_hold());
}

TEST(a_caller_without_the_key_gets_nothing_and_harms_nothing)
{
    run_ranks(3, 3, meet_with_stranger);
}

static void look_for_absent_host(void)
{
    node_map_append(&job.nodes, 0, 1, job.size);
    if (job.rank == 1) {
        expect_failure(meeting_hold(), "cannot reach rank 0");
        return;
    }
    char name[JOIN_KEY_DIGITS];
    random_name_fill(name, sizeof name);
    expect_success(exchange_put("key", name, sizeof name));
    expect_success(exchange_put("socket", name, sizeof name / 2));
    expect_success(exchange_fence());
}

TEST(a_neighbour_that_is_not_on_the_node_is_an_error)
{
    run_ranks(2, 2, look_for_absent_host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_values_of_any_length_cross_a_store_of_short_texts),
        cmocka_unit_test(combining_counts_each_rank_once_and_burdens_none),
        cmocka_unit_test(all_have_one_combination_though_only_some_got_the_first_ranks),
        cmocka_unit_test(without_a_map_the_hosts_are_compared),
        cmocka_unit_test(a_map_longer_than_a_value_arrives_whole),
        cmocka_unit_test(each_node_shares_a_board_and_the_job_a_key),
        cmocka_unit_test(a_node_is_crowded_when_its_ranks_together_have_too_few_processors),
        cmocka_unit_test(a_caller_without_the_key_gets_nothing_and_harms_nothing),
        cmocka_unit_test(a_neighbour_that_is_not_on_the_node_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
