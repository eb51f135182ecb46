/* One of several jobs that connect: `partner PLAY` opens a port and prints its name, and `partner PLAY NAME`
 * connects to it. Each checks its own results. */
#include <signal.h>
#include <unistd.h>

#include "support/bridge.h"

enum { BURST = 500 };

static char port[MPI_MAX_PORT_NAME];
static bool is_server;

static void say(const char *line)
{
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("%s\n", line);
    fflush(stdout);
}

static MPI_Comm meet(void)
{
    MPI_Comm inter;
    if (is_server)
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    else
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    return inter;
}

static void try_window(MPI_Comm all)
{
    int *own = NULL;
    MPI_Win window;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, all, &own, &window);
    own[0] = own[1] = 0;
    int rank = rank_in(all);
    int size = size_of(all);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK_EQUAL(own[0], (rank + size - 1) % size);
    for (int target = 0; target < size; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, target, 1, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_unlock(target, window);
    }
    MPI_Barrier(all);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    CHECK_EQUAL(own[1], size);
    MPI_Win_unlock(rank, window);
    MPI_Win_free(&window);
}

static void try_file(MPI_Comm all, const char *path)
{
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_CLASS(MPI_File_open(all, path, mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    int rank = rank_in(all);
    CHECK_CLASS(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    MPI_File_sync(file);
    MPI_Barrier(all);
    int next = (rank + 1) % size_of(all);
    int got = -1;
    MPI_File_read_at_all(file, next * (MPI_Offset)sizeof got, &got, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, next);
    CHECK_CLASS(MPI_File_close(&file), MPI_SUCCESS);
}

static void share(void)
{
    MPI_Comm inter = meet();
    MPI_Comm all;
    MPI_Intercomm_merge(inter, is_server, &all);
    try_window(all);
    try_file(all, "common");
    MPI_Comm_disconnect(&all);
    MPI_Comm_disconnect(&inter);
}

static void converse(void)
{
    MPI_Comm inter = meet();
    try_everything(inter, is_server);
    MPI_Comm_disconnect(&inter);
}

static void check_same_processes(MPI_Comm one, MPI_Comm other)
{
    MPI_Group first, second;
    MPI_Comm_remote_group(one, &first);
    MPI_Comm_remote_group(other, &second);
    int result = MPI_UNEQUAL;
    MPI_Group_compare(first, second, &result);
    CHECK_EQUAL(result, MPI_IDENT);
    MPI_Group_free(&first);
    MPI_Group_free(&second);
}

/* Afterwards the server stays out of MPI until its input ends, and the client must not need it. */
static void meet_twice(void)
{
    MPI_Comm first = meet();
    MPI_Comm second = meet();
    check_same_processes(first, second);
    MPI_Comm_disconnect(&first);
    try_messages(second);
    MPI_Comm_disconnect(&second);
    if (is_server)
        CHECK_EQUAL(getchar(), EOF);
}

/* The server introduces its two clients to each other. */
static void introduce(void)
{
    MPI_Comm first = meet();
    int is_first_client = !is_server;
    if (is_server)
        MPI_Bcast(&(int){true}, 1, MPI_INT, rank_in(first) == 0 ? MPI_ROOT : MPI_PROC_NULL, first);
    MPI_Comm second = is_server ? meet() : first;
    if (is_server)
        MPI_Bcast(&(int){false}, 1, MPI_INT, rank_in(first) == 0 ? MPI_ROOT : MPI_PROC_NULL, second);
    else
        MPI_Bcast(&is_first_client, 1, MPI_INT, 0, first);

    MPI_Comm side = MPI_COMM_WORLD;
    bool is_in_pair = is_server || is_first_client;
    if (is_in_pair)
        MPI_Intercomm_merge(first, !is_server, &side);
    MPI_Comm inter;
    MPI_Intercomm_create(side, 0, second, 0, 1, &inter);
    try_everything(inter, is_in_pair);
}

static void send_burst(MPI_Comm inter)
{
    static int large[200000];
    large[199999] = 42;
    MPI_Request request;
    for (int i = 0; i < BURST; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 1, inter);
    MPI_Isend(large, 200000, MPI_INT, 0, 2, inter, &request);
    MPI_Request_free(&request);
}

static void expect_end(MPI_Comm inter)
{
    MPI_Comm_set_errhandler(inter, getenv("FATAL") ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 9, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 9, inter, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, 0, 9, inter), MPIX_ERR_PROC_FAILED);
}

/* The client finalizes while it is connected, and nothing that it sent is lost. */
static void leave(void)
{
    static int large[200000];
    MPI_Comm inter = meet();
    if (!is_server) {
        send_burst(inter);
        return;
    }
    for (int i = 0; rank_in(inter) == 0 && i < remote_size_of(inter); i++) {
        large[199999] = 0;
        MPI_Recv(large, 200000, MPI_INT, i, 2, inter, MPI_STATUS_IGNORE);
        CHECK_EQUAL(large[199999], 42);
    }
    expect_end(inter);
    for (int i = 0; rank_in(inter) == 0 && i < BURST * remote_size_of(inter); i++) {
        int got = -1;
        CHECK_CLASS(MPI_Recv(&got, 1, MPI_INT, i / BURST, 1, inter, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(got, i % BURST);
    }
    CHECK_CLASS(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
}

/* The test ends the first client, and the server goes on with another. */
static void be_killed(void)
{
    MPI_Comm inter = meet();
    try_messages(inter);
    MPI_Barrier(inter);
    MPI_Barrier(MPI_COMM_WORLD);
    say("met");
    if (!is_server)
        pause();
    expect_end(inter);
    CHECK_CLASS(MPI_Barrier(inter), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
    converse();
}

/* The client's job survives the death of its last rank, and so does what the two have together. */
static void lose_a_rank(void)
{
    MPI_Comm inter = meet();
    MPI_Comm all, shrunk;
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Intercomm_merge(inter, !is_server, &all), MPI_SUCCESS);
    MPIX_Comm_agree(all, &(int){0});
    if (rank_in(all) == size_of(all) - 1)
        raise(SIGKILL);
    CHECK_CLASS(MPI_Barrier(all), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPIX_Comm_shrink(all, &shrunk), MPI_SUCCESS);
    check_ranks_in(shrunk, rank_in(all), size_of(all) - 1);
}

/* Over standard input, which is a socket. What follows on it is the program's. */
static void join(void)
{
    MPI_Comm inter;
    MPI_Comm_join(STDIN_FILENO, &inter);
    char letter = 0;
    CHECK(write(STDIN_FILENO, "x", 1) == 1 && read(STDIN_FILENO, &letter, 1) == 1);
    CHECK_EQUAL(letter, 'x');
    try_messages(inter);
    MPI_Comm_disconnect(&inter);
}

/* The client has only a session, and so no barrier at its end: its rank 0 is gone while rank 1 still talks.
 */
static int leave_one_by_one(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm, inter;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "client", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, comm, &inter);
    if (rank_in(comm) == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
}

static void serve_stragglers(void)
{
    MPI_Comm inter = meet();
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Ssend(NULL, 0, MPI_INT, 1, 0, inter), MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } plays[] = {{"converse", converse}, {"twice", meet_twice}, {"introduce", introduce},
                 {"leave", leave},       {"killed", be_killed}, {"lose", lose_a_rank},
                 {"join", join},         {"share", share},      {"session", serve_stragglers}};
    is_server = argc == 2;
    if (!is_server)
        snprintf(port, sizeof port, "%s", argv[2]);
    if (!is_server && strcmp(argv[1], "session") == 0)
        return leave_one_by_one();
    MPI_Init_thread(NULL, NULL, getenv("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    if (is_server && rank_in(MPI_COMM_WORLD) == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    if (is_server)
        say(port);
    for (size_t i = 0; i < sizeof plays / sizeof *plays; i++) {
        if (strcmp(plays[i].name, argv[1]) == 0) {
            plays[i].run();
            say("done");
        }
    }
    return MPI_Finalize();
}
