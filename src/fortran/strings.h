/* strings.h - between Fortran's strings, which are padded with blanks, and C's. */
#pragma once

#include "fortran/library.h"

enum {
    STRING_LIMIT = MPI_MAX_LIBRARY_VERSION_STRING, /* the longest that any call returns */
    STRING_UNWRITTEN = 1, /* the first character of a result, until a call writes it */
};

/* Allocated, and without the blanks at its end and, unless they are kept, at its start. */
char *string_in(const char *text, size_t length, bool keeps_indent);
void string_out(char *text, size_t length, const char *result);

/* For calls that take the room in a string and give back the length needed. `found` may be NULL. */
int string_room(int length);
void string_length_out(int *length, int needed, int code, const int *found);

/* The command lines of MPI_Comm_spawn. `list` is what C takes, and NULL for MPI_ARGV_NULL. */
struct strings {
    void *list;
    int inner_lists; /* if it is a list of lists */
};

struct strings arguments_in(const char *arguments, size_t length);
struct strings commands_in(const char *commands, int count, size_t length);
struct strings argument_lists_in(const char *arguments, int count, size_t length);
void strings_release(struct strings *strings);
