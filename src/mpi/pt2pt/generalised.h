/* generalised.h - requests for operations that the program carries out itself. */
#pragma once

#include "msg/request.h"

struct generalised_callbacks;

/* How the callbacks of one language are called. Each returns what the callback did, as the core's code. */
struct generalised_manner {
    int (*query)(const struct generalised_callbacks *callbacks, struct status *status);
    int (*free)(const struct generalised_callbacks *callbacks);
    int (*cancel)(const struct generalised_callbacks *callbacks, bool is_complete);
    int (*poll)(const struct generalised_callbacks *callbacks); /* or, lacking that one, `wait` */
};

/* Any of the functions may be NULL. The last two are MPICH's extension. */
struct generalised_callbacks {
    const struct generalised_manner *manner;
    void (*query)(void), (*free)(void), (*cancel)(void), (*poll)(void), (*wait)(void);
    void *state;
};

void generalised_start(const struct generalised_callbacks *callbacks, void *state, struct request **request);
struct error *generalised_complete(struct request *request);

/* A class is a set of callbacks under a number. It lasts as long as the process. */
void generalised_create_class(const struct generalised_callbacks *callbacks, int *class);
struct error *generalised_start_of_class(int class, void *state, struct request **request);

/* For a binding of another language, whose request was started through C's. */
void generalised_set_manner(struct request *request, const struct generalised_manner *manner);

/* The rest is for completion.c. */

extern const struct request_type generalised_type;
extern int generalised_polled_count; /* of the unfinished requests that move only when they are polled */

static inline bool is_generalised(const struct request *request)
{
    return request->type == &generalised_type;
}

static inline bool generalised_any_is_polled(void)
{
    return generalised_polled_count > 0;
}

/* Polls those of the requests that need it, and says whether there was one. Requests may be NULL. */
bool generalised_poll(int count, struct request **requests);

/* For a complete request. Retiring queries it, frees it and sets it to NULL. `status` may be NULL. */
struct error *generalised_query(struct request *request, struct status *status);
struct error *generalised_retire(struct request **request, struct status *status);

struct error *generalised_cancel(struct request *request);

/* Sets `request` to NULL. The handle of an unfinished one stays good for MPI_Grequest_complete. */
struct error *generalised_free(struct request **request);
