/* errhandler.h - error handlers, and raising an error on the object that it belongs to.
 *
 * Owns: an object holds a reference to its handler, and so does each handle that the program was given.
 */
#pragma once

#include "base/error.h"
#include "base/object.h"

/* What a communicator, a window, a file and a session begin with. An `owner` below is one of them. */
struct __attribute__((may_alias)) guarded {
    struct object object;
    struct errhandler *errhandler;
};

/* A handler of the program's. `invoke` calls it in the manner of the binding that it came through, with
 * the lock let go, and gives the code for the failed call to return. */
struct errhandler_callback {
    enum object_kind kind; /* of the objects that it is for */
    void (*function)(void);
    int (*invoke)(const struct errhandler_callback *callback, struct object *owner, int code);
    void *state;
    void (*release_state)(void *state); /* or NULL */
};

struct errhandler {
    struct object object;
    struct errhandler_callback callback; /* zero in the predefined handlers */
    int64_t loans;                       /* handles that the program has yet to free */
};

/* MPI_ERRORS_ARE_FATAL. */
extern struct errhandler *const errhandler_default;

/* What MPI_COMM_WORLD, MPI_COMM_SELF and windows start with. The program sees MPI_ERRORS_ARE_FATAL. */
extern struct errhandler errhandler_unset;

/* Whether the errors of a window, or of a communicator that has inherited it, count as those of no object.
 * For an ABI to set when it is loaded. */
extern bool errhandler_unset_defers;

/* The owner of an error in a call that was to make an object with this handler, which is then called with
 * the null handle. NULL if the handler is NULL or for another kind. It lasts until the thread's next call. */
struct object *errhandler_stand_in(enum object_kind kind, struct errhandler *handler);

/* Whether the handler suits that kind of object. */
struct error *errhandler_check(const struct errhandler *handler, enum object_kind kind);

/* Hands an error to the handler of the object that it blames, or else of `owner`, or else of MPI_COMM_SELF,
 * and frees it. Returns the error's code, if the handler returns. `call` is the MPI call with its arguments.
 *
 * The bindings do this with whatever a core function returns. */
int errhandler_raise(struct object *owner, struct error *error, const char *call);

/* Whether an error on the object ends the job. */
bool errhandler_is_fatal(const void *owner);

void errhandler_create(const struct errhandler_callback *callback, struct errhandler **handler);
struct error *errhandler_set(void *owner, struct errhandler *handler);
void errhandler_get(void *owner, struct errhandler **handler);
void errhandler_call(void *owner, int code);
struct error *errhandler_free(struct errhandler **handler);
