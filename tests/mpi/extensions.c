/* MPICH's extensions and Fortran conversions. The standard ABI has none, and only starts and ends here.
 *
 * Run: -n 2
 */
#include <string.h>
#include <unistd.h>

#include "support/check.h"

#ifndef MPI_ABI_VERSION
int MPIX_Stream_create(MPI_Info info, int *stream);

struct record {
    int calls, code, releases;
};

static void release(void *state)
{
    ((struct record *)state)->releases++;
}

static void add(void *in, void *inout, MPI_Count length, MPI_Datatype type, void *state)
{
    CHECK(type == MPI_INT && length == 1);
    *(int *)inout += *(int *)in;
    ((struct record *)state)->calls++;
}

static void note(MPI_Comm comm, int code, void *state)
{
    CHECK(comm == MPI_COMM_SELF);
    ((struct record *)state)->code = code;
}

static void callbacks_get_their_state_and_release_it(void)
{
    struct record record = {0};
    MPI_Op op = MPI_OP_NULL;
    int sum = 2;
    MPIX_Op_create_x(add, release, true, &record, &op);
    MPI_Reduce_local(&(int){3}, &sum, 1, MPI_INT, op);
    MPI_Op_free(&op);
    CHECK(sum == 5 && record.calls == 1 && record.releases == 1);

    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPIX_Comm_create_errhandler_x(note, release, &record, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    CHECK_CLASS(MPIX_Stream_create(MPI_INFO_NULL, &sum), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(record.code, MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_EQUAL(record.releases, 2);
}

static void a_type_lists_its_runs(void)
{
    MPI_Datatype columns = MPI_DATATYPE_NULL;
    MPI_Type_vector(3, 2, 5, MPI_INT, &columns);
    MPI_Count count = 0;
    MPI_Count bytes = 0;
    MPIX_Type_iov_len(columns, -1, &count, &bytes);
    CHECK(count == 3 && bytes == 24);
    MPIX_Type_iov_len(columns, 23, &count, &bytes);
    CHECK(count == 2 && bytes == 16);
    MPIX_Iov runs[4];
    MPIX_Type_iov(columns, 1, runs, 4, &count);
    CHECK(count == 2 && runs[1].iov_base == (void *)40 && runs[1].iov_len == 8);
    for (int i = 0, order[] = {0, 1, 2, 1, 0, 2}; i < 6; i++) {
        MPIX_Type_iov(columns, order[i], runs, 1, &count);
        CHECK(count == 1 && (MPI_Aint)runs[0].iov_base == 20L * order[i] && runs[0].iov_len == 8);
    }
    MPI_Type_free(&columns);
}

static void a_status_crosses_to_fortran_and_back(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    char text[3];
    MPI_Irecv(text, 3, MPI_CHAR, 0, 9, MPI_COMM_SELF, &request);
    CHECK(!MPIX_Request_is_complete(request));
    MPI_Send("ab", 3, MPI_CHAR, 0, 9, MPI_COMM_SELF);
    while (!MPIX_Request_is_complete(request))
        MPIX_Stream_progress(MPIX_STREAM_NULL);
    MPI_Status status = {0};
    MPI_Wait(&request, &status);

    MPI_Fint old[MPI_F_STATUS_SIZE];
    MPI_F08_status modern;
    MPI_Status back;
    int count = 0;
    MPI_Status_c2f(&status, old);
    MPI_Status_f2f08(old, &modern);
    MPI_Status_f082c(&modern, &back);
    MPI_Get_count(&back, MPI_CHAR, &count);
    CHECK(old[MPI_F_TAG] == 9 && modern.MPI_TAG == 9 && count == 3);
    CHECK_CLASS(MPI_Status_c2f(MPI_STATUS_IGNORE, old), MPI_ERR_ARG);
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)) == MPI_COMM_SELF);
}

static void a_progress_thread_receives_while_the_program_does_not(void)
{
    int other = 1 - rank_in(MPI_COMM_WORLD);
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPIX_Start_progress_thread(MPIX_STREAM_NULL);
    MPI_Irecv(&received, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&other, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
    while (!MPIX_Request_is_complete(request))
        usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, 1 - other);
    MPIX_Stop_progress_thread(MPIX_STREAM_NULL);
    CHECK_CLASS(MPIX_Stop_progress_thread(MPIX_STREAM_NULL), MPI_ERR_OTHER);
}

static void small_questions_have_answers(void)
{
    int answer = -1;
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &answer);
    CHECK(answer == 0 && MPIX_Query_cuda_support() == 0);
    CHECK_CLASS(MPIX_GPU_query_support(77, &answer), MPI_ERR_ARG);

    MPI_Info info = MPI_INFO_NULL;
    char text[8] = "";
    MPI_Info_create(&info);
    MPIX_Info_set_hex(info, "key", "\x01\xfe", 2);
    MPI_Info_get_string(info, "key", &(int){sizeof text}, text, &answer);
    CHECK(strcmp(text, "01FE") == 0);
    MPI_Info_free(&info);
}
#endif

int main(void)
{
    CHECK_EQUAL(MPI_Init(NULL, NULL), MPI_SUCCESS);
#ifndef MPI_ABI_VERSION
    callbacks_get_their_state_and_release_it();
    a_type_lists_its_runs();
    a_status_crosses_to_fortran_and_back();
    a_progress_thread_receives_while_the_program_does_not();
    small_questions_have_answers();
#endif
    return MPI_Finalize();
}
