#include "mpi/errors/errcode.h"

#include <stdio.h>

#include "mpi/errors/added.h"
#include "mpi/errors/classes.h"

/* Slot 0 stays empty: a code with it is a bare class. */
enum { SLOT_COUNT = ERRCODE_MOST_REMEMBERED + 1 };

static struct {
    int code;
    char text[MPI_MAX_ERROR_STRING];
} recent[SLOT_COUNT];
static int last_slot;

static int remember(const struct error *error)
{
    last_slot = last_slot % ERRCODE_MOST_REMEMBERED + 1;
    char *text = recent[last_slot].text;
    const char *class = classes_describe(error->code);
    int length = snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", class, error->message);
    if (error->cure[0] && length < MPI_MAX_ERROR_STRING)
        snprintf(text + length, MPI_MAX_ERROR_STRING - length, "; try: %s", error->cure);
    recent[last_slot].code = error->code | last_slot << ERRCODE_CLASS_BITS;
    return recent[last_slot].code;
}

/* Programs compare these with ==: the first two as the standard lets them, the others as Open MPI does. */
static bool stays_bare(int code)
{
    return code == MPI_ERR_IN_STATUS || code == MPI_ERR_PENDING || code == MPIX_ERR_PROC_FAILED ||
           code == MPIX_ERR_PROC_FAILED_PENDING || code == MPIX_ERR_REVOKED;
}

int errcode_from_error(struct error *error)
{
    if (!error)
        return MPI_SUCCESS;
    int code = error->code;
    if (!error->keeps_code && !stays_bare(code) && code <= ERRCODE_CLASS_MASK)
        code = remember(error);
    error_free(error);
    return code;
}

struct error *errcode_from_callback(int code, const char *callback)
{
    if (code == MPI_SUCCESS)
        return NULL;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    errcode_string(code, text, &length);
    struct error *error = error_new(code, "the program's %s failed (%s)", callback, text);
    error->keeps_code = true;
    return error;
}

/* Whether the code is a predefined class with a slot. */
static bool has_slot(int code)
{
    int class = code & ERRCODE_CLASS_MASK;
    return code > ERRCODE_CLASS_MASK && code <= MPI_ERR_LASTCODE && class != MPI_SUCCESS &&
           classes_describe(class);
}

void errcode_class(int code, int *class)
{
    const struct added_code *added = added_find(code);
    if (added)
        *class = added->class;
    else if (classes_describe(code))
        *class = code;
    else
        *class = has_slot(code) ? code & ERRCODE_CLASS_MASK : MPI_ERR_UNKNOWN;
}

static const char *text_of(int code)
{
    const struct added_code *added = added_find(code);
    if (added)
        return added->text ? added->text : "";
    if (classes_describe(code))
        return classes_describe(code);
    if (!has_slot(code))
        return "not an error code of this MPI library";
    int slot = code >> ERRCODE_CLASS_BITS;
    return recent[slot].code == code ? recent[slot].text : classes_describe(code & ERRCODE_CLASS_MASK);
}

void errcode_string(int code, char *text, int *length)
{
    *length = snprintf(text, MPI_MAX_ERROR_STRING, "%s", text_of(code));
}
