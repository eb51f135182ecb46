/* errcode.h - error codes: the integers that stand for errors once they reach the program.
 *
 * A code up to MPI_ERR_LASTCODE has its class in the low 7 bits and, above them, a slot in a ring of recent
 * messages, where MPI_Error_string finds the facts. Larger codes are those that the program added.
 *
 * Threads: under the library's lock.
 */
#pragma once

#include "base/error.h"

enum { ERRCODE_CLASS_BITS = 7, ERRCODE_CLASS_MASK = (1 << ERRCODE_CLASS_BITS) - 1 };
enum { ERRCODE_MOST_REMEMBERED = MPI_ERR_LASTCODE >> ERRCODE_CLASS_BITS };

/* Frees the error and returns a code for it, as for `status.error`. NULL gives MPI_SUCCESS. */
int errcode_from_error(struct error *error);

/* The outcome of a callback that returned `code`: NULL for MPI_SUCCESS, otherwise an error that reaches the
 * program as that very code. `callback` completes "the program's ...", such as "attribute copy function". */
struct error *errcode_from_callback(int code, const char *callback);

/* A number that is no error code, as a callback may return, is of the class MPI_ERR_UNKNOWN. */
void errcode_class(int code, int *class);

/* `text` has room for MPI_MAX_ERROR_STRING characters. */
void errcode_string(int code, char *text, int *length);
