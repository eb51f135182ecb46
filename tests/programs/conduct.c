/* A rank that behaves, or misbehaves, as its arguments say: conduct MODE [ARGUMENT].
 * Where one rank is at fault, it is rank 1. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank, size;
static char *own_path;
static char *argument;

static int number(void)
{
    return (int)strtol(argument, NULL, 10);
}

static void wait_for_ever(void)
{
    int nothing;
    MPI_Recv(&nothing, 1, MPI_INT, MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Prints "rank size sum appnum", where the sum shows that the ranks reached each other. */
static void hello(void)
{
    int sum = 0;
    int *appnum = NULL;
    int has_appnum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &has_appnum);
    printf("%d %d %d %d\n", rank, size, sum, has_appnum ? *appnum : 0);
}

static void name_library(void)
{
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &library);
    printf("%d %s\n", size, library.dli_fname);
}

static void crash(void)
{
    if (rank != 1)
        wait_for_ever();
    printf("last line\n");
    fprintf(stderr, "last complaint\n");
    raise(number());
}

static void abort_job(void)
{
    if (rank != 1)
        wait_for_ever();
    printf("the reason, with no newline");
    MPI_Abort(MPI_COMM_WORLD, number());
}

static void exit_early(void)
{
    if (rank != 1)
        wait_for_ever();
    exit(number());
}

static void send_to_nobody(void)
{
    MPI_Send(&rank, 1, MPI_INT, size + 5, 0, MPI_COMM_WORLD);
}

static void fail_after_finalize(void)
{
    MPI_Finalize();
    if (rank == 1)
        exit(number());
    sleep(1);
    printf("results of rank %d\n", rank);
    exit(0);
}

static void hang(void)
{
    printf("ready\n");
    wait_for_ever();
}

static void start_child(void)
{
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, own_path, NULL, NULL, (char *[]){own_path, argument, NULL}, environ) == 0)
        waitpid(child, &status, 0);
    if (status != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    hello();
}

static void *do_nothing(void *context)
{
    return context;
}

static void start_small_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, number());
    if (pthread_create(&thread, &attributes, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0)
        printf("joined\n");
    pthread_attr_destroy(&attributes);
}

static const struct {
    const char *name;
    void (*act)(void);
} modes[] = {
    {"hello", hello},
    {"library", name_library},
    {"crash", crash},
    {"abort", abort_job},
    {"exit", exit_early},
    {"bad-call", send_to_nobody},
    {"fail-late", fail_after_finalize},
    {"hang", hang},
    {"child", start_child},
    {"thread", start_small_thread},
};

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (strcmp(argv[1], "too-soon") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    own_path = argv[0];
    argument = argv[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++) {
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].act();
    }
    MPI_Finalize();
    return 0;
}
