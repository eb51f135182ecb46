/* family PLAY [ARGUMENT...] - a job that spawns itself, for system/test_spawning.py. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "support/deaths.h"

static char self[PATH_MAX];
static char **words; /* the play and its arguments, which the children get too */
static MPI_Comm parent;

static bool is_child(void)
{
    return parent != MPI_COMM_NULL;
}

static bool says(const char *word, const char *wanted)
{
    return word && strcmp(word, wanted) == 0;
}

static MPI_Comm spawn(MPI_Comm comm, int count, const char *hosts)
{
    MPI_Info info;
    MPI_Info_create(&info);
    if (hosts)
        MPI_Info_set(info, "host", hosts);
    MPI_Comm children;
    CHECK_CLASS(MPI_Comm_spawn(self, words, count, info, 0, comm, &children, MPI_ERRCODES_IGNORE),
                MPI_SUCCESS);
    MPI_Info_free(&info);
    return children;
}

static void say_where(void)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(host, &(int){0});
    printf("child %d on %s\n", rank_in(MPI_COMM_WORLD), host);
}

/* place COUNT [HOSTS] */
static void place(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, atoi(words[1]), words[2]);
    MPI_Barrier(inter);
    if (is_child())
        say_where();
    MPI_Comm_disconnect(&inter);
}

/* retry COUNT, where the first free host is out of reach. */
static void retry(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm children;
    if (!is_child())
        CHECK_CLASS(
            MPI_Comm_spawn(self, words, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE),
            MPI_ERR_SPAWN);
    place();
}

/* churn COUNT. A barrier has both ends speak first, and each child may get what its forerunner left. */
static void churn(void)
{
    int count = is_child() ? 1 : atoi(words[1]);
    for (int i = 0; i < count; i++) {
        MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_SELF, 1, NULL);
        MPI_Barrier(inter);
        MPI_Comm_disconnect(&inter);
    }
    if (!is_child())
        printf("%d children\n", count);
}

static int universe_size(void)
{
    int *size = NULL;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &size, &(int){0});
    return *size;
}

static void universe(void)
{
    printf("%d\n", universe_size());
}

static void census(void)
{
    MPI_Send(&(int){universe_size()}, 1, MPI_INT, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
}

/* In a universe of one slot, the child asks grandchildren for the family's size until only two are in it. */
static void inherit(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    bool is_heir = is_child();
    MPI_Comm_disconnect(&inter);
    words[0] = "census";
    for (int size = 0, pause = 100000; is_heir && size != 2; pause *= 2) {
        CHECK(pause < 20000000);
        usleep(pause);
        inter = spawn(MPI_COMM_WORLD, 1, NULL);
        MPI_Recv(&size, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        MPI_Comm_disconnect(&inter);
    }
}

/* The child speaks once its parent's process has gone. */
static void outlive(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, is_child() ? 0 : MPI_ROOT, inter);
    MPI_Comm_disconnect(&inter);
    while (is_child() && kill(pid, 0) == 0)
        usleep(5000);
    if (is_child())
        printf("alone with %s\n", getenv("HEIRLOOM"));
}

/* Both jobs write lines that are longer than a pipe takes at once. */
static void chatter(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    static char line[20001];
    memset(line, is_child() ? 'c' : 'p', sizeof line - 1);
    MPI_Barrier(inter);
    for (int i = 0; i < 200; i++)
        puts(line);
    MPI_Comm_disconnect(&inter);
}

/* fail child|parent|nobody abort|kill. The others wait for ever. */
static void fail(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 2, NULL);
    MPI_Barrier(inter);
    puts("ready");
    bool is_last = rank_in(inter) == size_of(inter) - 1;
    if (is_last && says(words[1], is_child() ? "child" : "parent")) {
        die_if(says(words[2], "kill"));
        MPI_Abort(MPI_COMM_WORLD, 7);
    }
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
}

/* try COMMAND [ARGUMENT...] prints the error. */
static void try_command(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Info info;
    MPI_Info_create(&info);
    if (getenv("HOSTS"))
        MPI_Info_set(info, "host", getenv("HOSTS"));
    MPI_Comm children;
    int code =
        MPI_Comm_spawn(words[1], words + 2, 2, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    CHECK_CLASS(code, MPI_ERR_SPAWN);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    puts(text);
    MPI_Info_free(&info);
}

static MPI_Comm merged(MPI_Comm inter, bool is_new)
{
    MPI_Comm all;
    MPI_Intercomm_merge(inter, is_new, &all);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    return all;
}

/* The last rank's wait ends only by a revocation, from a rank that has heard of the death. */
static MPI_Comm replace_first_rank(MPI_Comm all, bool kills_itself)
{
    meet(all);
    if (rank_in(all) == 0) {
        die_if(kills_itself);
        puts("doomed");
        pause();
    }
    if (rank_in(all) == size_of(all) - 1) {
        CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 1, 0, all, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    } else {
        CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, all, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
        MPIX_Comm_revoke(all);
    }
    MPI_Comm survivors;
    CHECK_CLASS(MPIX_Comm_shrink(all, &survivors), MPI_SUCCESS);
    CHECK_EQUAL(size_of(survivors), 2);
    return merged(spawn(survivors, 1, NULL), false);
}

/* replace ROUNDS [wait], with three ranks. In each round the oldest dies, or waits to be killed. */
static void replace(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm all = is_child() ? merged(parent, true) : MPI_COMM_WORLD;
    if (is_child() && words[2])
        say_where();
    int round = 0;
    for (;; round++) {
        CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &round, 1, MPI_INT, MPI_MAX, all), MPI_SUCCESS);
        if (round == atoi(words[1]))
            break;
        all = replace_first_rank(all, !words[2]);
    }
    meet(all);
    printf("rank %d of %d is done\n", rank_in(all), size_of(all));
}

static void spawn_bereaved(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    die_if(rank_in(MPI_COMM_WORLD) == 2);
    MPI_Comm children;
    CHECK_CLASS(
        MPI_Comm_spawn(self, words, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE),
        MPIX_ERR_PROC_FAILED);
    puts("told");
}

/* The parent dies, and then its child. */
static void perish(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    if (is_child())
        CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    die_if(true);
}

/* The only parent dies, and its child waits to be ended. */
static void orphan(void)
{
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    die_if(!is_child());
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    puts("orphaned");
    pause();
}

/* serve NAME publishes a port, and leaves it to MPI_Finalize to withdraw the name. */
static void serve(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name(words[1], MPI_INFO_NULL, port);
    puts("published");
    MPI_Comm client;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &client);
    MPI_Comm_disconnect(&client);
}

static void visit(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Lookup_name(words[1], MPI_INFO_NULL, port);
    MPI_Comm server;
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &server);
    MPI_Comm_disconnect(&server);
    puts("visited");
}

/* The parent finalizes while its children agree. */
static void abstain(void)
{
    MPI_Comm all;
    MPI_Intercomm_merge(is_child() ? parent : spawn(MPI_COMM_WORLD, 2, NULL), is_child(), &all);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    MPI_Barrier(all);
    if (!is_child())
        return;
    CHECK_CLASS(MPIX_Comm_agree(all, &(int){1}), MPIX_ERR_PROC_FAILED);
    MPIX_Comm_failure_ack(all);
    CHECK_CLASS(MPIX_Comm_agree(all, &(int){1}), MPI_SUCCESS);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPIX_Comm_agree(parent, &(int){1}), MPIX_ERR_PROC_FAILED);
    MPIX_Comm_failure_ack(parent);
    CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, parent, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
    puts("told");
}

/* The child finalizes, opens a session, and calls its parent's port. */
static void revisit(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    if (!is_child()) {
        MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Send(port, sizeof port, MPI_CHAR, 0, 0, inter);
        CHECK_CLASS(MPI_Recv(NULL, 0, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
        CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPIX_ERR_PROC_FAILED);
        return;
    }
    MPI_Recv(port, sizeof port, MPI_CHAR, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Finalize();
    MPI_Session session;
    MPI_Group group;
    MPI_Comm alone;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    MPI_Comm_create_from_group(group, "alone", MPI_INFO_NULL, MPI_ERRORS_RETURN, &alone);
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, alone, &inter), MPIX_ERR_PROC_FAILED);
    puts("refused");
    MPI_Comm_free(&alone);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    exit(0);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

/* The child calls its parent's port and gives up, while the parent is in other calls. */
static void pester(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter = is_child() ? parent : spawn(MPI_COMM_WORLD, 1, NULL);
    if (!is_child())
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Barrier(inter);
    int descriptors = count_descriptors();
    MPI_Bcast(port, sizeof port, MPI_CHAR, is_child() ? 0 : MPI_ROOT, inter);
    if (is_child()) {
        MPI_Info info;
        MPI_Comm never;
        MPI_Info_create(&info);
        MPI_Info_set(info, "timeout", "1");
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        CHECK_CLASS(MPI_Comm_connect(port, info, 0, MPI_COMM_SELF, &never), MPI_ERR_PORT);
        MPI_Info_free(&info);
    }
    MPI_Barrier(inter);
    while (!is_child() && count_descriptors() > descriptors)
        MPI_Iprobe(0, 0, inter, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&inter);
}

static void dawdle(void)
{
    if (!is_child() && rank_in(MPI_COMM_WORLD) == 1)
        sleep(3);
    place();
}

/* A rank whose errors return heeds everyone, since anyone could revoke. */
static void deadlock_afterwards(void)
{
    place();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (!is_child())
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static const struct {
    const char *name;
    void (*run)(void);
} plays[] = {{"place", place},
             {"churn", churn},
             {"universe", universe},
             {"outlive", outlive},
             {"chatter", chatter},
             {"fail", fail},
             {"try", try_command},
             {"replace", replace},
             {"perish", perish},
             {"orphan", orphan},
             {"serve", serve},
             {"visit", visit},
             {"bereaved", spawn_bereaved},
             {"retry", retry},
             {"census", census},
             {"inherit", inherit},
             {"abstain", abstain},
             {"revisit", revisit},
             {"pester", pester},
             {"dawdle", dawdle},
             {"deadlock", deadlock_afterwards}};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    CHECK(realpath("/proc/self/exe", self));
    words = argv + 1;
    MPI_Comm_get_parent(&parent);
    for (size_t i = 0; i < sizeof plays / sizeof *plays; i++) {
        if (says(words[0], plays[i].name))
            plays[i].run();
    }
    MPI_Finalize();
}
