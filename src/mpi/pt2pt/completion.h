/* completion.h - starting, cancelling, testing and waiting for requests of any kind.
 *
 * A request may be NULL, which is MPI_REQUEST_NULL, unless a function says otherwise; so may a status or an
 * array of them. Completing a request that is not persistent frees it and sets it to NULL. A status is
 * filled only for a request that the call reports as complete.
 */
#pragma once

#include "msg/request.h"

struct error *completion_wait(struct request **request, struct status *status);
struct error *completion_test(struct request **request, bool *done, struct status *status);

struct error *completion_wait_any(int count, struct request **requests, int *index, struct status *status);
struct error *completion_test_any(int count, struct request **requests, int *index, bool *done,
                                  struct status *status);

/* When a request has failed these return MPI_ERR_IN_STATUS, and each status holds its own error code. */
struct error *completion_wait_all(int count, struct request **requests, struct status *statuses);
struct error *completion_test_all(int count, struct request **requests, bool *done, struct status *statuses);
struct error *completion_wait_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses);
struct error *completion_test_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses);

/* MPI_Request_get_status and its relatives: the tests, leaving the requests as they are. */
struct error *completion_peek(struct request *request, bool *done, struct status *status);
struct error *completion_peek_any(int count, struct request **requests, int *index, bool *done,
                                  struct status *status);
struct error *completion_peek_all(int count, struct request **requests, bool *done, struct status *statuses);
struct error *completion_peek_some(int count, struct request **requests, int *done_count, int *indices,
                                   struct status *statuses);

/* The requests of these four are not NULL. */
struct error *completion_start(struct request *request);
struct error *completion_start_all(int count, struct request **requests);
struct error *completion_cancel(struct request *request);
struct error *completion_free(struct request **request);
