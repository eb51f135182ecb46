/* Dies in the way that its argument names: on rank 1, or on every rank with a second argument. The comments
 * that begin with "line:" are what tests/system/test_backtraces.py finds line numbers by. */
#undef NDEBUG
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-*,misc-no-recursion): the faults are the point */

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero, sink;

static inline __attribute__((always_inline)) void store(void)
{
    *nowhere = 1; /* line: store */
}

static __attribute__((noinline)) void segv(void)
{
    store(); /* line: segv */
}

static void *work(void *unused)
{
    segv(); /* line: work */
    return unused;
}

static void threads(void)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    pthread_join(workers[0], NULL);
}

static __attribute__((noinline)) void recurse(void)
{
    volatile unsigned char room[256] = {0};
    if (!zero)
        recurse(); /* line: recurse */
    sink = room[0];
}

static void null_call(void)
{
    no_function(); /* line: null_call */
    sink++;
}

static void assertion(void)
{
    assert(zero == 1); /* line: assertion */
}

static void divide(void)
{
    sink = 7 / zero; /* line: divide */
}

static void illegal(void)
{
    __asm__ volatile(".4byte 0x00000b0f"); /* line: illegal. UD2 on x86-64, and UDF on AArch64 */
}

static void bus(void)
{
    volatile unsigned char *past_end = mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    sink = *past_end; /* line: bus */
}

static void bad_buffer(void)
{
    MPI_Send((void *)64, 100, MPI_INT, 0, 0, MPI_COMM_WORLD); /* line: bad_buffer */
    sink++;
}

static void bad_rank(void)
{
    MPI_Send(NULL, 0, MPI_INT, 9999, 0, MPI_COMM_WORLD); /* line: bad_rank */
    sink++;
}

static void give_up(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7); /* line: give_up */
    sink++;
}

static void child_crashes(void)
{
    int status = 0;
    if (fork() == 0)
        segv();
    wait(&status);
    exit(WTERMSIG(status) == SIGSEGV ? 3 : 4);
}

static sigjmp_buf safety;

static void jump_to_safety(int signal)
{
    siglongjmp(safety, signal);
}

static void recover(void)
{
    signal(SIGSEGV, jump_to_safety);
    if (sigsetjmp(safety, 1) == 0)
        segv();
    puts("recovered");
}

static struct sigaction earlier_action;

static void pass_on(int signal)
{
    sigaction(signal, &earlier_action, NULL);
    raise(signal);
}

/* As Python's faulthandler does. */
static void raise_again(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_NODEFER}, &earlier_action);
    segv();
}

static void abort_job(int signal)
{
    MPI_Abort(MPI_COMM_WORLD, signal > 0); /* NOLINT(bugprone-signal-handler,cert-*): as Charm++ does */
}

static void caught_segv(void)
{
    signal(SIGSEGV, abort_job);
    segv();
}

static void caught_assertion(void)
{
    signal(SIGABRT, abort_job);
    assertion();
}

static void catch_endings(void)
{
    signal(SIGINT, abort_job);
    signal(SIGTERM, abort_job);
    puts("ready");
    for (;;)
        pause();
}

static void give_up_while_blocking(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    give_up();
}

/* What the kernel sends a process that reads memory with an error. A process may send it to itself. */
static void faulty_memory(void)
{
    siginfo_t info = {.si_signo = SIGBUS, .si_code = BUS_MCEERR_AO};
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGBUS, &info);
}
/* NOLINTEND(clang-analyzer-*,misc-no-recursion) */

static const struct {
    const char *name;
    void (*run)(void);
} ways[] = {
    {"segv", segv},
    {"threads", threads},
    {"recurse", recurse},
    {"null_call", null_call},
    {"assertion", assertion},
    {"divide", divide},
    {"illegal", illegal},
    {"bus", bus},
    {"faulty_memory", faulty_memory},
    {"bad_buffer", bad_buffer},
    {"bad_rank", bad_rank},
    {"give_up", give_up},
    {"child_crashes", child_crashes},
    {"recover", recover},
    {"raise_again", raise_again},
    {"caught_segv", caught_segv},
    {"caught_assertion", caught_assertion},
    {"catch_endings", catch_endings},
    {"give_up_while_blocking", give_up_while_blocking},
};

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "before_init") == 0)
        segv();
    if (strcmp(argv[1], "recover_early") == 0)
        signal(SIGSEGV, jump_to_safety);
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "recover_early") == 0 && sigsetjmp(safety, 1) == 0)
        segv();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0 && (rank == 1 || argc > 2))
            ways[i].run(); /* line: main */
    }
    return MPI_Finalize();
}
