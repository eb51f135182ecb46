/* extensions.h - MPICH's own MPIX_ calls, where they need more than a row of the table. */
#pragma once

#include "api/binding/handles.h"
#include "datatype/op.h"
#include "mpi/errors/errhandler.h"
#include "mpi/info/info.h"

void extension_create_op(MPIX_User_function_x *function, MPIX_Destructor_function *destructor,
                         bool is_commutative, void *state, struct op **op);

/* `function` is the MPIX_X_errhandler_function_x of that kind of object. */
void extension_create_errhandler(void (*function)(void), MPIX_Destructor_function *destructor, void *state,
                                 struct errhandler **handler, enum object_kind kind);

struct error *extension_set_hex(struct info *info, const char *key, const void *value, int bytes);

/* A null request counts as complete. It makes no progress. */
bool extension_request_is_complete(MPI_Request request);

void extension_make_progress(void);
struct error *extension_start_thread(void);
struct error *extension_stop_thread(void);

/* For the questions about GPUs and thread communicators. */
static inline bool extension_is_absent(void)
{
    return false;
}

static inline void extension_answer_no(bool *answer)
{
    *answer = false;
}

NEW_ERROR extension_unsupported(void);
