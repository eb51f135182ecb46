/* The budget holds while the messages of a sender that had borrowed much of it outlast their sender.
 *
 * Run: -n 3 --survive KEEL_UNEXPECTED_BYTES=256K
 */
#include "support/deaths.h"

enum { BUDGET = 256 << 10, BYTES = 1000, FLOOD = 2 * BUDGET / BYTES, ROUNDS = 4 };
enum { RECEIVER, BORROWER, LATECOMER };
enum { DATA, DONE };

static char data[BYTES];

static void start_flood(MPI_Request requests[FLOOD])
{
    for (int i = 0; i < FLOOD; i++)
        MPI_Isend(data, BYTES, MPI_BYTE, RECEIVER, DATA, MPI_COMM_WORLD, &requests[i]);
    MPI_Ssend(NULL, 0, MPI_BYTE, RECEIVER, DONE, MPI_COMM_WORLD);
}

static void await_flood(int source)
{
    MPI_Recv(NULL, 0, MPI_BYTE, source, DONE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void take_flood(int source)
{
    for (int i = 0; i < FLOOD; i++)
        CHECK_CLASS(MPI_Recv(data, BYTES, MPI_BYTE, source, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                    MPI_SUCCESS);
}

static unsigned long long peak(void)
{
    int index = 0;
    unsigned long long bytes = 0;
    MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_T_pvar_get_index("unexpected_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK, &index);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &(int){0});
    CHECK_EQUAL(MPI_T_pvar_read(session, handle, &bytes), MPI_SUCCESS);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return bytes;
}

static void receive(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        await_flood(BORROWER);
        take_flood(BORROWER);
    }
    await_flood(BORROWER);
    await_failures(MPI_COMM_WORLD, 1);

    MPI_Send(NULL, 0, MPI_BYTE, LATECOMER, DONE, MPI_COMM_WORLD);
    await_flood(LATECOMER);
    CHECK(peak() > BUDGET / 4 && peak() <= BUDGET);
    take_flood(LATECOMER);
}

int main(void)
{
    static MPI_Request requests[FLOOD];
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int rank = rank_in(MPI_COMM_WORLD);
    if (rank == RECEIVER)
        receive();
    if (rank == LATECOMER)
        await_flood(RECEIVER);
    for (int round = 0; rank != RECEIVER && round < (rank == BORROWER ? ROUNDS + 1 : 1); round++) {
        start_flood(requests);
        die_if(round == ROUNDS);
        MPI_Waitall(FLOOD, requests, MPI_STATUSES_IGNORE);
    }
    check_survivors(2);
    MPI_Finalize();
    return 0;
}
