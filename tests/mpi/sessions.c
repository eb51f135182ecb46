/* Sessions before, beside and after the world model, and communicators made from groups. The argument is a
 * list of steps: `s` opens and finalizes a session, `t` does so in several threads at once, `i` and `f` are
 * MPI_Init and MPI_Finalize, and `o` and `c` open and close a session that stays open in between.
 *
 * Run: -n 5 -- tss
 * Run: -n 3 -- sisfs
 * Run: -n 2 -- ifss
 * Run: -n 2 -- iofsc
 */
#include <pthread.h>
#include <string.h>

#include "support/check.h"

enum { THREADS = 3, LONG = 100000 };

static int errors_heard;

static MPI_Session open_session(void)
{
    MPI_Session session;
    CHECK_CLASS(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    return session;
}

static MPI_Group everyone_in(MPI_Session session)
{
    MPI_Group group;
    CHECK_CLASS(MPI_Group_from_session_pset(session, "mpi://WORLD", &group), MPI_SUCCESS);
    return group;
}

/* Frees the group. */
static MPI_Comm found(MPI_Group group, const char *tag)
{
    MPI_Comm comm;
    CHECK_CLASS(MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm), MPI_SUCCESS);
    MPI_Group_free(&group);
    return comm;
}

static int sum_over(MPI_Comm comm, int value)
{
    int sum = 0;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static void hear(MPI_Session *session, int *code, ...)
{
    CHECK(*session == MPI_SESSION_NULL);
    CHECK_CLASS(*code, MPI_ERR_INFO_VALUE);
    errors_heard++;
}

static void a_bad_hint_goes_to_the_given_handler(void)
{
    MPI_Info info;
    MPI_Errhandler handler;
    MPI_Session session;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "many");
    MPI_Session_create_errhandler(hear, &handler);
    errors_heard = 0;
    CHECK_CLASS(MPI_Session_init(info, handler, &session), MPI_ERR_INFO_VALUE);
    CHECK(errors_heard == 1 && session == MPI_SESSION_NULL);
    MPI_Errhandler_free(&handler);
    MPI_Info_free(&info);
}

static void process_sets_are_named_and_measured(MPI_Session session, int size)
{
    char text[MPI_MAX_PSET_NAME_LEN] = "untouched";
    int count, length = 0, is_set;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, text);
    CHECK(count == 2 && length == sizeof "mpi://WORLD" && strcmp(text, "untouched") == 0);
    length = 4;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, text);
    CHECK(length == sizeof "mpi://SELF" && strcmp(text, "mpi") == 0);
    CHECK_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count, &length, text), MPI_ERR_ARG);

    MPI_Info info;
    CHECK_CLASS(MPI_Session_get_pset_info(session, "mpi://NOBODY", &info), MPI_ERR_ARG);
    MPI_Session_get_pset_info(session, "mpi://world", &info);
    MPI_Info_get(info, "mpi_size", 16, text, &is_set);
    CHECK(is_set && strtol(text, NULL, 10) == size);
    MPI_Info_free(&info);
}

/* Each pair has the last rank as its rank 1, and another as its rank 0, and those all begin at once. */
static void groups_with_one_tag_are_not_mixed_up(MPI_Session session, int rank, int size)
{
    MPI_Group everyone = everyone_in(session);
    for (int first = size - 2; first >= 0; first--) {
        MPI_Group pair;
        MPI_Group_incl(everyone, 2, (int[]){first, size - 1}, &pair);
        MPI_Comm comm = found(pair, "pair");
        CHECK_EQUAL(comm != MPI_COMM_NULL, rank == first || rank == size - 1);
        if (comm != MPI_COMM_NULL) {
            CHECK_EQUAL(sum_over(comm, rank), first + size - 1);
            MPI_Comm_free(&comm);
        }
    }
    MPI_Group_free(&everyone);
}

static void only_leaders_need_know_the_other_group(MPI_Session session, int rank, int size)
{
    MPI_Group everyone = everyone_in(session);
    MPI_Group sides[2];
    MPI_Group_range_incl(everyone, 1, (int[][3]){{0, size - 1, 2}}, &sides[0]);
    MPI_Group_difference(everyone, sides[0], &sides[1]);
    int leaders[2] = {(size - 1) / 2, 0};
    int side = rank % 2;
    MPI_Group remote = rank / 2 == leaders[side] ? sides[!side] : MPI_GROUP_NULL;
    MPI_Comm inter;
    CHECK_CLASS(MPI_Intercomm_create_from_groups(sides[side], leaders[side], remote, leaders[!side], "sides",
                                                 MPI_INFO_NULL, MPI_ERRORS_RETURN, &inter),
                MPI_SUCCESS);
    CHECK_EQUAL(sum_over(inter, 1), side ? (size + 1) / 2 : size / 2);
    MPI_Comm_free(&inter);

    /* The leader alone sees the mistake, and all hear of it. */
    CHECK_CLASS(MPI_Intercomm_create_from_groups(everyone, 0, sides[0], 0, "overlap", MPI_INFO_NULL,
                                                 MPI_ERRORS_RETURN, &inter),
                MPI_ERR_GROUP);
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
    MPI_Group_free(&everyone);
}

/* The send goes through a communicator that derives from the session's at two removes. */
static void finalizing_completes_buffered_sends_and_freed_receives(MPI_Session *session, MPI_Comm comm)
{
    static int sent[LONG], received[LONG];
    int rank = rank_in(comm);
    int size = size_of(comm);
    MPI_Comm part;
    MPI_Group group;
    MPI_Comm_split(comm, 0, rank, &part);
    MPI_Comm_group(part, &group);
    MPI_Comm ring = found(group, "ring");
    sent[LONG - 1] = rank;
    received[LONG - 1] = -1;
    MPI_Request request;
    MPI_Irecv(received, LONG, MPI_INT, (rank + 1) % size, 0, ring, &request);
    MPI_Request_free(&request);
    MPI_Session_attach_buffer(*session, MPI_BUFFER_AUTOMATIC, 0);
    CHECK_CLASS(MPI_Bsend(sent, LONG, MPI_INT, (rank + size - 1) % size, 0, ring), MPI_SUCCESS);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&part);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(session);
    CHECK(*session == MPI_SESSION_NULL);
    CHECK_EQUAL(received[LONG - 1], (rank + 1) % size);
}

static void files_need_no_world(MPI_Comm comm)
{
    MPI_File file = MPI_FILE_NULL;
    CHECK_CLASS(MPI_File_open(comm, "/dev/null/absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                MPI_ERR_BAD_FILE);
    CHECK_CLASS(MPI_File_open(comm, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_SUCCESS);
    CHECK_CLASS(MPI_File_close(&file), MPI_SUCCESS);
}

static void use_and_finalize(MPI_Session session)
{
    MPI_Comm comm = found(everyone_in(session), "all");
    process_sets_are_named_and_measured(session, size_of(comm));
    groups_with_one_tag_are_not_mixed_up(session, rank_in(comm), size_of(comm));
    only_leaders_need_know_the_other_group(session, rank_in(comm), size_of(comm));
    files_need_no_world(comm);
    finalizing_completes_buffered_sends_and_freed_receives(&session, comm);
}

static void a_session_does_not_take_over_the_world(void)
{
    static int late;
    MPI_Session session = open_session();
    MPI_Comm comm = found(everyone_in(session), "mixed"), part;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_create(comm, world, &part);
    MPI_Group_free(&world);
    MPI_Comm_free(&part);
    MPI_Comm_free(&comm);

    MPI_Request request;
    int rank = rank_in(MPI_COMM_WORLD);
    MPI_Irecv(&late, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    CHECK_CLASS(MPI_Session_finalize(&session), MPI_SUCCESS); /* which would wait for that receive */
    MPI_Ssend(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static void *use_in_thread(void *tag)
{
    MPI_Session session = open_session();
    MPI_Comm comm = found(everyone_in(session), tag);
    int letter = *(unsigned char *)tag;
    CHECK_EQUAL(sum_over(comm, letter), letter * size_of(comm));
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return NULL;
}

static void threads_open_sessions_at_once(void)
{
    static char tags[THREADS][2] = {"a", "b", "c"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, use_in_thread, tags[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    MPI_Session lasting = MPI_SESSION_NULL;
    bool has_world = false;
    for (const char *step = argv[1]; *step; step++) {
        if (*step == 's') {
            a_bad_hint_goes_to_the_given_handler();
            use_and_finalize(open_session());
        } else if (*step == 't') {
            threads_open_sessions_at_once();
        } else if (*step == 'o') {
            lasting = open_session();
        } else if (*step == 'c') {
            use_and_finalize(lasting);
        } else if (*step == 'i') {
            has_world = MPI_Init(&argc, &argv) == MPI_SUCCESS;
        } else {
            CHECK_EQUAL(sum_over(MPI_COMM_WORLD, 1), size_of(MPI_COMM_WORLD));
            if (strchr(argv[1], 'o'))
                a_session_does_not_take_over_the_world();
            MPI_Finalize();
        }
        int is_initialized;
        MPI_Initialized(&is_initialized);
        CHECK_EQUAL(is_initialized, has_world);
    }
}
