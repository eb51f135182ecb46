/* The store of incidents, under many writers, their deaths, and a directory that takes nothing. */
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/history/history.h"
#include "doctor/history/incident_file.h"
#include "support/unit.h"

enum { WRITERS = 50, ROUNDS = 8, TEXT = 32 };

static char place[] = "/tmp/keel-history-XXXXXX";

static int make_place(void **state)
{
    (void)state;
    memset(strrchr(place, '-') + 1, 'X', strlen("XXXXXX"));
    return mkdtemp(place) && chdir(place) == 0 ? setenv("KEEL_STATE_DIR", place, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_place(void **state)
{
    (void)state;
    return nftw(place, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static struct incident fault_of(const char *node, const char *identity)
{
    return (struct incident){.node = node, .cause = "node-failure", .source = "run", .identity = identity};
}

static bool records(struct incident incident)
{
    struct error *error = history_record(&incident);
    bool is_recorded = !error;
    error_free(error);
    return is_recorded;
}

static int count_in(const struct history *history, const char *node)
{
    const struct node_record *record = history_find(history, node);
    return record ? record->count : 0;
}

static int count_of(const char *node)
{
    struct history history;
    assert_null(history_load(&history));
    int count = count_in(&history, node);
    history_clear(&history);
    return count;
}

TEST(one_identity_is_one_incident_of_each_node_and_keeps_its_first_time)
{
    struct incident first = fault_of("nid1", "job 1");
    first.time = time(NULL) - DAY_SECONDS;
    assert_true(records(first));
    assert_true(records(fault_of("NID1.example.org", "job 1")));
    assert_true(records(fault_of("nid2", "job 1")));
    assert_true(records(fault_of("nid2", NULL)));
    assert_true(records(fault_of("nid2", NULL)));

    struct history history;
    assert_null(history_load(&history));
    assert_int_equal(history_find(&history, "nid1")->standing, NODE_SUSPECT);
    assert_int_equal(history_find(&history, "nid1")->incidents[0].time, first.time);
    assert_int_equal(history_find(&history, "nid2")->standing, NODE_BAD);
    assert_int_equal(history.incident_count, 3);
    assert_null(history_find(&history, "nid3"));
    history_clear(&history);
}

TEST(files_are_named_as_in_the_first_release)
{
    assert_true(records(fault_of("nid0042.example.org", "job 1")));
    assert_int_equal(access("incidents/388d4dd2e74d9a06-c61aff69f5fa6c99.json", F_OK), 0);
}

TEST(what_names_no_node_is_refused)
{
    const char *const names[] = {"",     "..",   "../x",     "a/b",       "-x",       "a,b",
                                 "a[1]", "$(x)", "a\033[2J", "LocalHost", "127.0.0.1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(records(fault_of(names[i], NULL)));
    assert_int_not_equal(access("incidents", F_OK), 0);
}

TEST(a_detail_may_be_any_bytes)
{
    static char detail[100000] = "\"\033[2J\xff\n";
    memset(detail + strlen(detail), 'x', sizeof detail / 2);
    struct incident incident = fault_of("nid1", "\xff/..");
    incident.detail = detail;
    assert_true(records(incident));

    struct history history;
    assert_null(history_load(&history));
    assert_int_equal(history.incident_count, 1);
    assert_memory_equal(history.incidents[0].detail, "\"?[2J??x", 8);
    history_clear(&history);
}

TEST(a_place_that_takes_nothing_is_an_error_and_no_signal)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max});
    bool is_recorded = records(fault_of("nid1", NULL));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(is_recorded);
    assert_int_equal(count_of("nid1"), 0);

    setenv("KEEL_STATE_DIR", "/dev/null/state", 1);
    assert_false(records(fault_of("nid1", NULL)));
    struct history history = history_glance((const char *[]){"nid1"}, 1);
    assert_int_equal(history.count, 0);
}

static int count_opened_files(int watch)
{
    _Alignas(struct inotify_event) char events[16384];
    ssize_t length = read(watch, events, sizeof events);
    int count = 0;
    for (char *at = events; at < events + length;) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        count += !(event->mask & IN_ISDIR);
        at += sizeof *event + event->len;
    }
    return count;
}

TEST(a_launch_opens_a_few_files_of_its_own_nodes)
{
    for (int i = 0; i < 3 * HISTORY_GLANCE; i++) {
        char identity[TEXT];
        snprintf(identity, sizeof identity, "job %d", i);
        assert_true(records(fault_of("often", identity)));
        assert_true(records(fault_of("elsewhere", identity)));
    }
    assert_true(records(fault_of("once", NULL)));
    int watch = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watch, "incidents", IN_OPEN) >= 0);

    struct history history =
        history_glance((const char *[]){"Often.example.org", "once", "never", "once"}, 4);
    assert_int_equal(count_opened_files(watch), HISTORY_GLANCE + 1);
    assert_int_equal(history.count, 2);
    assert_int_equal(count_in(&history, "often"), HISTORY_GLANCE);
    assert_int_equal(count_in(&history, "once"), 1);
    history_clear(&history);
    close(watch);
}

static bool is_victim(int writer)
{
    return writer % 2 == 1;
}

/* Each round blames the writer's own node, and one that all writers blame under the same identity.
 * A victim goes on until it is killed. */
static _Noreturn void write_rounds(int writer, int gate, atomic_int *finished)
{
    char node[TEXT];
    snprintf(node, sizeof node, "nid%d", writer);
    alarm(100);
    if (read(gate, &(char){0}, 1) != 0)
        _exit(1);
    for (int round = 0; round < ROUNDS || is_victim(writer); round++) {
        char identity[TEXT];
        snprintf(identity, sizeof identity, "round %d", round);
        if (!records(fault_of(node, identity)))
            _exit(1);
        *finished = round + 1;
        if (round < ROUNDS && !records(fault_of("shared", identity)))
            _exit(1);
    }
    _exit(0);
}

static void start_writers(pid_t *pids, atomic_int *finished)
{
    int gate[2];
    assert_int_equal(pipe(gate), 0);
    for (int writer = 0; writer < WRITERS; writer++) {
        pids[writer] = fork();
        assert_true(pids[writer] >= 0);
        if (pids[writer] == 0) {
            close(gate[1]);
            write_rounds(writer, gate[0], &finished[writer]);
        }
    }
    close(gate[0]);
    close(gate[1]);
}

static void assert_all_files_are_whole(void)
{
    struct folder folder;
    assert_null(folder_open(&folder));
    for (const char *name = folder_next(&folder); name; name = folder_next(&folder)) {
        if (!folder_is_incident(name))
            continue;
        struct incident_file file = incident_file_read(&folder, name);
        assert_int_equal(file.state, FILE_GOOD);
        incident_clear(&file.incident);
    }
    folder_close(&folder);
}

/* Each dies wherever it happens to be, once it has finished some rounds. */
static void kill_victims(const pid_t *pids, const atomic_int *finished)
{
    for (int living = WRITERS; living > 0;) {
        living = 0;
        for (int writer = 0; writer < WRITERS; writer++) {
            if (is_victim(writer) && finished[writer] > writer % ROUNDS)
                kill(pids[writer], SIGKILL);
            siginfo_t ending = {0};
            waitid(P_PID, pids[writer], &ending, WEXITED | WNOHANG | WNOWAIT);
            living += ending.si_pid == 0;
        }
        assert_all_files_are_whole();
    }
}

TEST(fifty_writers_of_which_half_are_killed_lose_no_finished_incident)
{
    atomic_int *finished =
        mmap(NULL, WRITERS * sizeof *finished, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pids[WRITERS];
    start_writers(pids, finished);
    kill_victims(pids, finished);

    struct history history;
    assert_null(history_load(&history));
    for (int writer = 0; writer < WRITERS; writer++) {
        int status = 0;
        waitpid(pids[writer], &status, 0);
        assert_int_equal(status, is_victim(writer) ? SIGKILL : 0);
        char node[TEXT];
        snprintf(node, sizeof node, "nid%d", writer);
        assert_in_range(count_in(&history, node), finished[writer], finished[writer] + is_victim(writer));
    }
    assert_int_equal(count_in(&history, "shared"), ROUNDS);
    history_clear(&history);
}

#define IN_NEW_PLACE(test) cmocka_unit_test_setup_teardown(test, make_place, remove_place)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_PLACE(one_identity_is_one_incident_of_each_node_and_keeps_its_first_time),
        IN_NEW_PLACE(files_are_named_as_in_the_first_release),
        IN_NEW_PLACE(what_names_no_node_is_refused),
        IN_NEW_PLACE(a_detail_may_be_any_bytes),
        IN_NEW_PLACE(a_place_that_takes_nothing_is_an_error_and_no_signal),
        IN_NEW_PLACE(a_launch_opens_a_few_files_of_its_own_nodes),
        IN_NEW_PLACE(fifty_writers_of_which_half_are_killed_lose_no_finished_incident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
