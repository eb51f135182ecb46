/* datarep.h - how values are stored in a file: as in memory, in external32, or as the program says.
 *
 * Owns: a representation that the program has registered stays until the process ends.
 */
#pragma once

#include "datatype/buffer.h"

/* The program's functions, and the binding's ways of calling them, which return an error code. */
struct datarep_callbacks {
    void (*read)(void), (*write)(void); /* either may be NULL, for no conversion */
    void (*extent)(void);
    void *state;
    int (*convert)(void (*function)(void), const struct buffer *memory, int64_t count, void *stored,
                   int64_t position, void *state);
    int (*measure)(void (*function)(void), struct datatype *type, int64_t *extent, void *state);
    int64_t count_limit; /* the most values that one call can be told of */
};

struct datarep {
    char name[MPI_MAX_DATAREP_STRING];
    enum { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_REGISTERED } kind;
    struct datarep_callbacks callbacks;
    const struct datarep *next;
};

extern const struct datarep *const datarep_native;

struct error *datarep_register(const char *name, const struct datarep_callbacks *callbacks);
struct error *datarep_find(const char *name, const struct datarep **datarep);

/* A reference to the type as it lies in a file: with each basic value at its stored size, and with the
 * distances that count in extents scaled to match. In stored_type.c. */
struct error *datarep_stored_type(const struct datarep *datarep, struct datatype *type,
                                  struct datatype **stored);

/* Whether data has to go through the two calls below on its way to the file, or from it. */
bool datarep_converts(const struct datarep *datarep, bool is_write);

/* `stored_type` is that of the buffer's type, and `stored` holds the values with no gaps. */
struct error *datarep_encode(const struct datarep *datarep, const struct buffer *memory,
                             const struct datatype *stored_type, void *stored);

/* Converts the whole values among the first `*bytes`, and sets that to what they take in memory. */
struct error *datarep_decode(const struct datarep *datarep, const struct buffer *memory,
                             const struct datatype *stored_type, void *stored, int64_t *bytes);
