/* foreign.h - attributes and callbacks that come from Fortran or C++. The calls are those of languages.h. */
#pragma once

#include "api/binding/handles.h"
#include "datatype/op.h"
#include "mpi/attribute/keyval.h"
#include "mpi/errors/errhandler.h"

/* `owner` is a communicator, a datatype or a window. Fortran's number for a predefined key is C's plus one.
 */
struct error *foreign_set_attribute(void *owner, struct keyval *key, void *value, int form);
struct error *foreign_get_attribute(void *owner, int keyval, intptr_t *value, bool *found);

/* These change how an object's callbacks are called, right after it was made through C's function. */
void foreign_mark_key(struct keyval *key, void *on_copy, void *on_delete);
void foreign_mark_request(struct request *request);
void foreign_mark_op(struct op *op, void *caller);
void foreign_mark_handler(struct errhandler *handler, void *caller);

/* A reduction function of mpi_f08 takes its arguments as C's does, so there is nothing to change. */
static inline void foreign_accept_op(struct op *op)
{
    (void)op;
}
