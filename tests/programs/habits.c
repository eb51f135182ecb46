/* What programs do to their own process: habits FILE ROUNDS HABIT...
 *   storm     timers whose handlers restart no system call, from before MPI_Init until the exit
 *   deaf      ignores SIGCHLD and SIGPIPE
 *   forks     starts children in every way, while the library's own threads run
 *   litter    leaves a child behind
 *   spawn     spawns a copy of itself with the same habits
 *   serve     publishes the name `habit`, accepts one caller, leaves a child behind, and is killed
 *   call      connects to that, and expects to hear of its death
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/medley.h"

enum { STORM_MICROSECONDS = 250, CHILD_STATUS = 5, CHILD_SECONDS = 100 };

static char **words;
static atomic_int signals_taken;
static atomic_bool is_traffic_over;
static _Thread_local bool is_programs_thread;

static bool has_habit(const char *name)
{
    for (char **word = words + 3; *word; word++)
        if (strcmp(*word, name) == 0)
            return true;
    return false;
}

static void count_signal(int number)
{
    static const char complaint[] = "a library's thread took a signal that was meant for the program\n";
    if (!is_programs_thread && write(STDERR_FILENO, complaint, sizeof complaint - 1) != 0)
        _exit(number);
    signals_taken++;
}

static void start_storm(void)
{
    struct timeval period = {.tv_usec = STORM_MICROSECONDS};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

/* As in many programs. A child that calls exit() runs it too. */
static void finalize_at_exit(void)
{
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (!is_finalized)
        MPI_Finalize();
}

static void fork_child_that_exits(int rank)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(CHILD_SECONDS);
        int is_finalized = 0;
        MPI_Finalized(&is_finalized);
        exit(is_finalized || rank_in(MPI_COMM_WORLD) == rank ? CHILD_STATUS : 1);
    }
    int status = 0;
    CHECK_EQUAL(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    CHECK_EQUAL(status, W_EXITCODE(CHILD_STATUS, 0));
}

static void leave_child_behind(void)
{
    if (fork() == 0) {
        sleep(CHILD_SECONDS);
        _exit(0);
    }
}

static void run_commands(void)
{
    CHECK_EQUAL(system("exit 3"), W_EXITCODE(3, 0));
    FILE *pipe = popen("echo x", "r");
    char letter = 0;
    CHECK_EQUAL(TEMP_FAILURE_RETRY(read(fileno(pipe), &letter, 1)), 1);
    CHECK_EQUAL(letter, 'x');
    pclose(pipe);
}

static void *fork_meanwhile(void *rank)
{
    for (int i = 0; i < 5 && !is_traffic_over; i++)
        fork_child_that_exits(*(int *)rank);
    return NULL;
}

static pthread_t start_forking_thread(int *rank)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, fork_meanwhile, rank), 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

/* Across a network the window hires the attendant, and the burst starts the minder. */
static void fork_amid_traffic(struct medley *medley)
{
    int rank = rank_in(MPI_COMM_WORLD);
    int cell = 0;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    is_traffic_over = false;
    pthread_t thread = start_forking_thread(&rank);
    medley_play(medley);
    is_traffic_over = true;
    pthread_join(thread, NULL);
    run_commands();
    fork_child_that_exits(rank);
    MPI_Win_free(&win);
}

static void meet_relatives(MPI_Comm relatives)
{
    if (relatives == MPI_COMM_NULL)
        MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives,
                       MPI_ERRCODES_IGNORE);
    int remote_size = 0;
    int sum = 0;
    MPI_Comm_remote_size(relatives, &remote_size);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, relatives);
    CHECK_EQUAL(sum, remote_size);
    MPI_Comm_disconnect(&relatives);
}

static void serve_and_die(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("habit", MPI_INFO_NULL, port);
    puts("published");
    fflush(stdout);
    MPI_Comm caller;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &caller);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, caller, MPI_STATUS_IGNORE);
    leave_child_behind();
    raise(SIGKILL);
}

static void call_and_mourn(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Lookup_name("habit", MPI_INFO_NULL, port);
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &server);
    MPI_Comm_set_errhandler(server, MPI_ERRORS_RETURN);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, server);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, server, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    MPI_Comm_free(&server);
}

int main(int argc, char **argv)
{
    words = argv;
    is_programs_thread = true;
    if (has_habit("storm"))
        start_storm();
    if (has_habit("deaf")) {
        signal(SIGCHLD, SIG_IGN);
        signal(SIGPIPE, SIG_IGN);
    }
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    atexit(finalize_at_exit);
    int rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    struct medley medley = {.random = {test_seed()}, .file = words[1]};
    while (parent == MPI_COMM_NULL && medley.round < atoi(words[2])) {
        if (has_habit("forks"))
            fork_amid_traffic(&medley);
        else
            medley_play(&medley);
    }
    if (has_habit("spawn"))
        meet_relatives(parent);
    if (has_habit("serve"))
        serve_and_die();
    if (has_habit("call"))
        call_and_mourn();
    if (has_habit("litter"))
        leave_child_behind();
    MPI_Finalize();
    if (has_habit("forks"))
        fork_child_that_exits(rank);
    while (has_habit("storm") && signals_taken == 0)
        pause();
    if (parent == MPI_COMM_NULL)
        dprintf(STDOUT_FILENO, "%d signals\n", signals_taken);
}
