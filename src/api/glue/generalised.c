#include "api/glue/generalised.h"

#include "api/binding/statuses.h"

MPI_Status generalised_blank_status(void)
{
    MPI_Status status = {0};
    status_out(&status, &STATUS_EMPTY);
    return status;
}

/* The program may put any number into a status, and one that is no constant passes as it is. */
static int translated(int number, int as_constant)
{
    return as_constant == NO_SUCH_CONSTANT ? number : as_constant;
}

struct status generalised_status_in(const MPI_Status *status)
{
    struct status core = status_in(status);
    core.source = translated(status->MPI_SOURCE, rank_from_abi(status->MPI_SOURCE));
    core.tag = translated(status->MPI_TAG, tag_from_abi(status->MPI_TAG));
    return core;
}

static int call_query(const struct generalised_callbacks *callbacks, struct status *status)
{
    MPI_Status answer = generalised_blank_status();
    int code = ((MPI_Grequest_query_function *)callbacks->query)(callbacks->state, &answer);
    *status = generalised_status_in(&answer);
    return error_code_from_abi(code);
}

static int call_free(const struct generalised_callbacks *callbacks)
{
    return error_code_from_abi(((MPI_Grequest_free_function *)callbacks->free)(callbacks->state));
}

static int call_cancel(const struct generalised_callbacks *callbacks, bool is_complete)
{
    MPI_Grequest_cancel_function *cancel = (MPI_Grequest_cancel_function *)callbacks->cancel;
    return error_code_from_abi(cancel(callbacks->state, is_complete));
}

static int call_poll(const struct generalised_callbacks *callbacks)
{
    MPI_Status unread = generalised_blank_status();
    void *state = callbacks->state;
    if (callbacks->poll)
        return error_code_from_abi(((MPIX_Grequest_poll_function *)callbacks->poll)(state, &unread));
    return error_code_from_abi(((MPIX_Grequest_wait_function *)callbacks->wait)(1, &state, 0, &unread));
}

static const struct generalised_manner in_c = {call_query, call_free, call_cancel, call_poll};

struct generalised_callbacks generalised_callbacks_in(MPI_Grequest_query_function *query,
                                                      MPI_Grequest_free_function *release,
                                                      MPI_Grequest_cancel_function *cancel,
                                                      MPIX_Grequest_poll_function *poll,
                                                      MPIX_Grequest_wait_function *wait)
{
    return (struct generalised_callbacks){.manner = &in_c,
                                          .query = (void (*)(void))query,
                                          .free = (void (*)(void))release,
                                          .cancel = (void (*)(void))cancel,
                                          .poll = (void (*)(void))poll,
                                          .wait = (void (*)(void))wait};
}
