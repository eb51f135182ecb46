/* languages.h - what the C library exports for Fortran and C++ libraries on top of it.
 *
 * The MPII_ names are MPICH's, so that a vendor's library of bindings also loads. Handles are ints here.
 */
#pragma once

enum { ATTRIBUTE_POINTER = 0, ATTRIBUTE_INTEGER = 1 }; /* the low bit of a `form` */

/* A getter stores a whole MPI_Aint. */
int MPII_Comm_set_attr(int comm, int keyval, void *value, int form);
int MPII_Type_set_attr(int type, int keyval, void *value, int form);
int MPII_Win_set_attr(int win, int keyval, void *value, int form);
int MPII_Comm_get_attr(int comm, int keyval, void *value, int *flag, int form);
int MPII_Type_get_attr(int type, int keyval, void *value, int *flag, int form);
int MPII_Win_get_attr(int win, int keyval, void *value, int *flag, int form);

/* Has a key's callbacks called through these. */
typedef int copy_proxy(void (*function)(void), int owner, int keyval, void *state, int form, void *value,
                       void **copy, int *is_inherited);
typedef int delete_proxy(void (*function)(void), int owner, int keyval, int form, void *value, void *state);
void MPII_Keyval_set_proxy(int keyval, copy_proxy *on_copy, delete_proxy *on_delete);

/* Has a generalised request's callbacks called as Fortran subroutines. */
void MPII_Grequest_set_lang_f77(int request);

/* `redirect` turns the address from which a C function was called into the one that a report should show. */
void keel_redirect_call_sites(const void *(*redirect)(const void *address));

/* A copy of the program's buffers. The functions run under the library's lock, on any thread. */
struct staging {
    void (*copy_in)(struct staging *staging);  /* before each start of a persistent request */
    void (*copy_out)(struct staging *staging); /* on completion */
    void (*release)(struct staging *staging);
};

/* For a new request that was given such a copy, and is not partitioned. */
void keel_stage_request(int request, struct staging *staging);

/* Raises MPI_ERR_BUFFER on a communicator, window or file, and returns its code. */
int keel_refuse_buffer(const char *call, int owner, const char *why);
