/* added.h - the error classes, codes and strings that the program adds.
 *
 * Classes and codes are numbered together from MPI_ERR_LASTCODE + 1, and a class is its own code.
 */
#pragma once

#include "base/error.h"

struct added_code {
    int class;        /* MPI_SUCCESS once it is removed */
    int member_count; /* of a class: the other codes that belong to it */
    char *text;       /* NULL until a string is added */
};

/* NULL unless the program has added this code and not removed it. */
const struct added_code *added_find(int code);

/* The largest class or code in use. */
int added_last(void);

struct error *added_new_class(int *class);
struct error *added_new_code(int class, int *code);
struct error *added_set_string(int code, const char *text);

/* A class must have lost its codes first, and a code its string. */
struct error *added_remove_class(int class);
struct error *added_remove_code(int code);
struct error *added_remove_string(int code);
