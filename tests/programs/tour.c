/* Visits each chapter of MPI once, and checks what it gets. Every error is fatal.
 *
 *   tour FILE    the chapters that need no other job; FILE is for MPI-IO
 *   tour spawn   ports, names, and a spawned child
 */
#include <mpi.h>
#include <string.h>

#include "support/check.h"

enum { LONG_COUNT = 40000, SHORT_COUNT = 16, MOST_RANKS = 8 };

static int rank, size, left, right;
static int sent[LONG_COUNT], got[LONG_COUNT];

static int value_of(int owner, int index)
{
    return owner * LONG_COUNT + index + 1;
}

/* Also clears the buffer, so that no later check passes on old data. */
static void check_got(int owner, int count, int stride)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(got[i], value_of(owner, i * stride));
    memset(got, 0, sizeof got);
}

static void check_sum_over(MPI_Comm comm, int wanted)
{
    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, wanted);
}

static int sum_of_ranks(void)
{
    return size * (size - 1) / 2;
}

static void pass_around(int count)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Isend(sent, count, MPI_INT, right, 1, MPI_COMM_WORLD, &request);
    MPI_Mprobe(left, 1, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(got, count, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_got(left, count, 1);
}

static void visit_messages(void)
{
    pass_around(SHORT_COUNT);
    pass_around(LONG_COUNT / 8);
    pass_around(LONG_COUNT);

    static char room[4096];
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(sent, SHORT_COUNT, MPI_INT, right, 2, MPI_COMM_WORLD);
    MPI_Recv(got, SHORT_COUNT, MPI_INT, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    check_got(left, SHORT_COUNT, 1);

    memcpy(got, sent, sizeof got);
    MPI_Sendrecv_replace(got, LONG_COUNT, MPI_INT, right, 3, left, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_got(left, LONG_COUNT, 1);
}

static void visit_partitions(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Psend_init(sent, 2, SHORT_COUNT, MPI_INT, right, 4, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(got, 2, SHORT_COUNT, MPI_INT, left, 4, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Waitall(2, requests, statuses);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    check_got(left, 2 * SHORT_COUNT, 1);
}

static void visit_datatypes(void)
{
    MPI_Datatype evens;
    MPI_Type_vector(LONG_COUNT / 2, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Sendrecv(sent, 1, evens, right, 5, got, LONG_COUNT / 2, MPI_INT, left, 5, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&evens);
    check_got(left, LONG_COUNT / 2, 2);
}

static void visit_collectives(void)
{
    MPI_Allreduce(sent, got, LONG_COUNT, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    check_got(size - 1, LONG_COUNT, 1);

    MPI_Request request;
    MPI_Iscan(sent, got, LONG_COUNT, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_got(0, LONG_COUNT, 1);

    MPI_Alltoall_init(sent, 1, MPI_INT, got, 1, MPI_INT, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    for (int i = 0; i < size; i++)
        CHECK_EQUAL(got[i], value_of(i, rank));
}

static void visit_communicators(void)
{
    MPI_Comm half, both, merged;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 0, 6, &both);
    MPI_Intercomm_merge(both, rank != 0, &merged);
    CHECK_EQUAL(rank_in(merged), rank);
    check_sum_over(merged, sum_of_ranks());
    MPI_Comm_free(&merged);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

static void visit_attributes(void)
{
    MPI_Comm copy;
    int key = 0, is_found = 0, *found = NULL;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_attr(copy, key, (void *)&found, &is_found);
    CHECK(is_found && found == &rank);
    MPI_Comm_free(&copy);
    MPI_Comm_free_keyval(&key);
}

static void visit_topologies(void)
{
    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &(int){true}, false, &ring);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, ring);
    CHECK(got[0] == left && got[1] == right);
    MPI_Comm_free(&ring);

    MPI_Info info;
    MPI_Comm part;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "Package");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, rank, info, &part);
    MPI_Info_free(&info);
    printf("rank %d shares a package with %d\n", rank, part == MPI_COMM_NULL ? 0 : size_of(part));
    if (part != MPI_COMM_NULL)
        MPI_Comm_free(&part);
}

static void put_and_get(MPI_Win *window, MPI_Aint place)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, *window);
    MPI_Put(sent, LONG_COUNT, MPI_INT, right, place, LONG_COUNT, MPI_INT, *window);
    MPI_Win_unlock(right, *window);
    MPI_Win_fence(0, *window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, got, LONG_COUNT, MPI_INT, rank, place, LONG_COUNT, MPI_INT,
                       MPI_NO_OP, *window);
    MPI_Win_fence(0, *window);
    check_got(left, LONG_COUNT, 1);
    MPI_Win_free(window);
}

static void visit_windows(void)
{
    MPI_Win window;
    void *memory = NULL;
    MPI_Win_allocate(sizeof sent, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&memory, &window);
    put_and_get(&window, 0);

    static int own[LONG_COUNT];
    MPI_Win_create(own, sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    put_and_get(&window, 0);

    MPI_Aint place = 0, places[MOST_RANKS];
    MPI_Alloc_mem(sizeof sent, MPI_INFO_NULL, (void *)&memory);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, memory, sizeof sent);
    MPI_Get_address(memory, &place);
    MPI_Allgather(&place, 1, MPI_AINT, places, 1, MPI_AINT, MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Put(sent, SHORT_COUNT, MPI_INT, right, places[right], SHORT_COUNT, MPI_INT, window);
    MPI_Win_flush(right, window);
    MPI_Get(got, SHORT_COUNT, MPI_INT, right, places[right], SHORT_COUNT, MPI_INT, window);
    MPI_Win_unlock_all(window);
    check_got(rank, SHORT_COUNT, 1);
    MPI_Win_free(&window);
    MPI_Free_mem(memory);
}

/* Each rank sees every size-th integer, from its owner's on. */
static void view_as(MPI_File file, int owner)
{
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, owner * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
}

static void visit_files(const char *path)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset bytes = 0;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, size * sizeof(int));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_preallocate(file, sizeof sent);

    view_as(file, rank);
    MPI_File_write_all(file, sent, SHORT_COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite(file, sent + SHORT_COUNT, 2, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    view_as(file, left);
    MPI_File_read_all(file, got, SHORT_COUNT + 2, MPI_INT, MPI_STATUS_IGNORE);
    check_got(left, SHORT_COUNT + 2, 1);
    MPI_File_close(&file);
}

static void visit_sessions(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "tour", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    check_sum_over(comm, sum_of_ranks());
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void visit_recovery(void)
{
    MPI_Comm comm, shrunk;
    int flag = 1 << rank | 1 << MOST_RANKS;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPIX_Comm_agree(comm, &flag);
    CHECK_EQUAL(flag, 1 << MOST_RANKS);
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Comm_revoke(comm);
    MPIX_Comm_shrink(comm, &shrunk);
    check_sum_over(shrunk, sum_of_ranks());
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&comm);
}

static void visit_tools(void)
{
    int count = 0;
    CHECK_EQUAL(MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_get_num(&count), MPI_SUCCESS);
    CHECK(count > 0);
    MPI_T_finalize();
}

static void visit_names(void)
{
    char port[MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("tour", MPI_INFO_NULL, port);
    MPI_Lookup_name("tour", MPI_INFO_NULL, found);
    CHECK_EQUAL(strcmp(found, port), 0);
    MPI_Unpublish_name("tour", MPI_INFO_NULL, port);
    MPI_Close_port(port);
}

static void visit_child(const char *own_path)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        visit_names();
        MPI_Comm_spawn(own_path, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    }
    MPI_Sendrecv(sent, LONG_COUNT, MPI_INT, 0, 7, got, LONG_COUNT, MPI_INT, 0, 7, other, MPI_STATUS_IGNORE);
    check_got(0, LONG_COUNT, 1);
    MPI_Comm_disconnect(&other);
}

static void visit_chapters(const char *path)
{
    visit_messages();
    visit_partitions();
    visit_datatypes();
    visit_collectives();
    visit_communicators();
    visit_attributes();
    visit_topologies();
    visit_windows();
    visit_files(path);
    visit_sessions();
    visit_recovery();
    visit_tools();
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(count == 2 && size <= MOST_RANKS);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (int i = 0; i < LONG_COUNT; i++)
        sent[i] = value_of(rank, i);

    if (strcmp(words[1], "spawn") == 0)
        visit_child(words[0]);
    else
        visit_chapters(words[1]);
    MPI_Finalize();
    printf("rank %d is right\n", rank);
    return 0;
}
