/* Generalised requests, the buffers of buffered sends, cancelled sends, and requests that are freed early.
 *
 * Run: -n 2
 * Run: -n 2 KEEL_UNEXPECTED_BYTES=64K KEEL_LARGE_COPY=pipeline
 */
#include <malloc.h>
#include <pthread.h>

#include "support/check.h"
#include "support/nodes.h"

/* Sends of these lengths wait for their receive. */
enum { LONG = 1 << 20, HUGE = 10 * LONG };

struct job {
    MPI_Request request;
    int queries, frees, cancels, polls_left;
    int free_result;
    bool was_complete;
};

static int query(void *state, MPI_Status *status)
{
    struct job *job = state;
    job->queries++;
    status->MPI_SOURCE = MPI_PROC_NULL;
    status->MPI_TAG = 12;
    MPI_Status_set_cancelled(status, job->cancels > 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *state)
{
    struct job *job = state;
    job->frees++;
    return job->free_result;
}

static int cancel(void *state, int is_complete)
{
    struct job *job = state;
    job->cancels++;
    job->was_complete = is_complete;
    return MPI_SUCCESS;
}

static int poll_job(void *state, MPI_Status *status)
{
    (void)status;
    struct job *job = state;
    return --job->polls_left == 0 ? MPI_Grequest_complete(job->request) : MPI_SUCCESS;
}

static void *complete_job(void *job)
{
    MPI_Grequest_complete(((struct job *)job)->request);
    return NULL;
}

static void callbacks_run_when_the_standard_says(void)
{
    struct job job = {0};
    MPI_Status status;
    int flag, count;
    MPI_Grequest_start(query, release, cancel, &job, &job.request);
    MPI_Test(&job.request, &flag, &status);
    MPI_Cancel(&job.request);
    CHECK(!flag && job.queries == 0 && job.cancels == 1 && !job.was_complete);
    CHECK_CLASS(MPI_Start(&job.request), MPI_ERR_REQUEST);
    MPI_Grequest_complete(job.request);
    CHECK_CLASS(MPI_Grequest_complete(job.request), MPI_ERR_REQUEST);
    MPI_Cancel(&job.request);
    MPI_Request_get_status(job.request, &flag, MPI_STATUS_IGNORE);
    CHECK(flag && job.was_complete && job.queries == 1 && job.frees == 0);
    MPI_Wait(&job.request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    MPI_Test_cancelled(&status, &flag);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 12 && count == 3 && flag);
    CHECK(job.queries == 2 && job.frees == 1 && job.request == MPI_REQUEST_NULL);
}

static void a_freed_request_lasts_until_it_is_completed(void)
{
    struct job job = {.free_result = MPI_ERR_IO};
    MPI_Grequest_start(query, release, cancel, &job, &job.request);
    MPI_Request_free(&(MPI_Request){job.request});
    CHECK_EQUAL(job.frees, 0);
    CHECK_EQUAL(MPI_Grequest_complete(job.request), MPI_ERR_IO);
    CHECK(job.frees == 1 && job.queries == 0);
}

static void polls_and_threads_complete_requests(void)
{
    struct job jobs[3] = {{.polls_left = 5}, {.polls_left = 9, .free_result = MPI_ERR_IO}};
    MPIX_Grequest_class class;
    MPIX_Grequest_class_create(query, release, cancel, poll_job, NULL, &class);
    CHECK_CLASS(MPIX_Grequest_class_allocate(class + 1, NULL, &jobs[0].request), MPI_ERR_ARG);
    MPIX_Grequest_class_allocate(class, &jobs[0], &jobs[0].request);
    MPIX_Grequest_start(query, release, cancel, poll_job, NULL, &jobs[1], &jobs[1].request);
    MPI_Grequest_start(query, release, cancel, &jobs[2], &jobs[2].request);
    MPI_Request requests[3] = {jobs[0].request, jobs[1].request, jobs[2].request};
    MPI_Status statuses[3];
    pthread_t thread;
    pthread_create(&thread, NULL, complete_job, &jobs[2]);
    CHECK_CLASS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    pthread_join(thread, NULL);
    for (int i = 0; i < 3; i++)
        CHECK(jobs[i].polls_left == 0 && jobs[i].frees == 1 && statuses[i].MPI_ERROR == jobs[i].free_result);
}

static void a_communicators_buffer_comes_before_the_processes(void)
{
    static char data[2000], room[1000];
    MPI_Comm comm;
    void *detached;
    int size;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    CHECK_CLASS(MPI_Buffer_attach(room, -1), MPI_ERR_ARG);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_attach_buffer(comm, room, sizeof room);
    CHECK_CLASS(MPI_Comm_attach_buffer(comm, room, sizeof room), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bsend(data, sizeof data, MPI_CHAR, 0, 0, comm), MPI_ERR_BUFFER);
    MPI_Comm_detach_buffer(comm, &detached, &size);
    CHECK(detached == room && size == sizeof room);
    CHECK_CLASS(MPI_Bsend(data, sizeof data, MPI_CHAR, 0, 0, comm), MPI_SUCCESS);
    MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC && size == 0);
    MPI_Comm_free(&comm);
}

static void a_flush_waits_only_for_earlier_messages(void)
{
    static int data[LONG];
    MPI_Comm comm;
    MPI_Request early, late;
    int flag;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    data[LONG - 1] = 1;
    MPI_Bsend(data, LONG, MPI_INT, 0, 1, comm);
    MPI_Comm_iflush_buffer(comm, &early);
    MPI_Test(&early, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    data[LONG - 1] = 2;
    MPI_Bsend(data, LONG, MPI_INT, 0, 2, comm);
    MPI_Comm_iflush_buffer(comm, &late);
    MPI_Recv(data, LONG, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&early, MPI_STATUS_IGNORE);
    MPI_Test(&late, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag && data[LONG - 1] == 1);
    MPI_Recv(data, LONG, MPI_INT, 0, 2, comm, MPI_STATUS_IGNORE);
    MPI_Comm_flush_buffer(comm);
    MPI_Test(&late, &flag, MPI_STATUS_IGNORE);
    CHECK(flag && data[LONG - 1] == 2);
    MPI_Comm_free(&comm);
}

static void buffered_sends_leave_nothing_for_a_later_call_to_free(void)
{
    enum { COUNT = 1000, SLACK = 16 * COUNT };
    static MPI_Request receives[COUNT];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, comm, &receives[i]);
    bool has_pools = uses_network();
    MPI_Barrier(MPI_COMM_WORLD);
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < COUNT; i++)
        MPI_Bsend(NULL, 0, MPI_INT, 0, 0, comm);
    CHECK(has_pools || mallinfo2().uordblks < before + SLACK);
    MPI_Barrier(MPI_COMM_WORLD); /* or what the other sends next would count */
    MPI_Waitall(COUNT, receives, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comm);
}

typedef int send_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static bool ends_cancelled(MPI_Request *request)
{
    MPI_Status status;
    int is_cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    return is_cancelled;
}

/* Three messages with one tag: the first has been received, the second is cancelled, the third stays. */
static void cancel_the_middle_one(send_function *start, bool is_persistent, int count)
{
    static int data[3][LONG / 64];
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++) {
        data[i][count - 1] = i;
        start(data[i], count, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
        if (is_persistent)
            MPI_Start(&requests[i]);
    }
    static int room[LONG / 64];
    MPI_Recv(room, count, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(!ends_cancelled(&requests[0]));
    CHECK(ends_cancelled(&requests[1]));
    MPI_Recv(room, count, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(room[count - 1], 2);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    for (int i = 0; is_persistent && i < 3; i++)
        MPI_Request_free(&requests[i]);
}

static void an_unmatched_send_is_cancelled_though_it_has_left(void)
{
    static const int counts[] = {1, 1500};
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < 2; i++) {
        cancel_the_middle_one(MPI_Isend, false, counts[i]);
        cancel_the_middle_one(MPI_Ibsend, false, counts[i]);
        cancel_the_middle_one(MPI_Send_init, true, counts[i]);
        cancel_the_middle_one(MPI_Bsend_init, true, counts[i]);
    }
    static int data[LONG];
    MPI_Request request;
    MPI_Ibsend(data, LONG, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    CHECK(ends_cancelled(&request));
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void a_message_may_not_end_inside_an_element(void)
{
    int room[3];
    MPI_Datatype gapped;
    MPI_Type_vector(2, 1, 2, MPI_INT, &gapped);
    MPI_Type_commit(&gapped);
    CHECK_CLASS(
        MPI_Sendrecv("abc", 3, MPI_CHAR, 0, 0, room, 1, gapped, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
        MPI_ERR_TYPE);
    CHECK_CLASS(
        MPI_Sendrecv(&(int){4}, 1, MPI_INT, 0, 0, room, 1, gapped, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE),
        MPI_SUCCESS);
    MPI_Type_free(&gapped);
}

static void finalizing_completes_freed_requests(void)
{
    static char data[HUGE], never;
    int rank = rank_in(MPI_COMM_WORLD);
    MPI_Request request;
    MPI_Irecv(&never, 1, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    data[HUGE - 1] = (char)(rank == 0);
    if (rank == 0)
        MPI_Isend(data, HUGE, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(data, HUGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Finalize();
    CHECK_EQUAL(data[HUGE - 1], 1);
}

/* The first and the last of three messages leave gaps that are each too short for a fourth. */
static void room_in_several_gaps_is_enough(void)
{
    static char data[3 * LONG / 2], room[3 * (LONG + MPI_BSEND_OVERHEAD)];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_attach_buffer(comm, room, sizeof room);
    for (int tag = 0; tag < 3; tag++)
        CHECK_CLASS(MPI_Bsend(data, LONG, MPI_CHAR, 0, tag, comm), MPI_SUCCESS);
    CHECK_CLASS(MPI_Bsend(data, LONG, MPI_CHAR, 0, 3, comm), MPI_ERR_BUFFER);
    for (int tag = 0; tag < 3; tag += 2)
        MPI_Recv(data, LONG, MPI_CHAR, 0, tag, comm, MPI_STATUS_IGNORE);
    data[sizeof data - 1] = 7;
    CHECK_CLASS(MPI_Bsend(data, sizeof data, MPI_CHAR, 0, 3, comm), MPI_SUCCESS);
    CHECK_CLASS(MPI_Bsend(data, LONG, MPI_CHAR, 0, 4, comm), MPI_ERR_BUFFER);
    data[sizeof data - 1] = 0;
    MPI_Recv(data, LONG, MPI_CHAR, 0, 1, comm, MPI_STATUS_IGNORE);
    MPI_Recv(data, sizeof data, MPI_CHAR, 0, 3, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(data[sizeof data - 1], 7);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    callbacks_run_when_the_standard_says();
    a_freed_request_lasts_until_it_is_completed();
    polls_and_threads_complete_requests();
    a_communicators_buffer_comes_before_the_processes();
    a_flush_waits_only_for_earlier_messages();
    room_in_several_gaps_is_enough();
    buffered_sends_leave_nothing_for_a_later_call_to_free();
    an_unmatched_send_is_cancelled_though_it_has_left();
    a_message_may_not_end_inside_an_element();
    finalizing_completes_freed_requests();
}
