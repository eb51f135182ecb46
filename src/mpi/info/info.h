/* info.h - info objects: hints as pairs of strings, in the order in which their keys were first set.
 *
 * All of it works before MPI_Init and after MPI_Finalize.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/object.h"

struct info_entry;

struct info {
    struct object object;
    struct info_entry **entries;
    int count, capacity;
    void *index; /* a tsearch() tree of the entries, by key */
};

/* MPI_INFO_ENV. It describes the process from the moment the library is loaded, and MPI_Init adds the job. */
extern struct info info_env;

/* For the library's own hints. `info` may be NULL, and so is the result when the key is not set. */
const char *info_value(const struct info *info, const char *key);

/* Whether the key's value is `word`, in either letter case and between any blanks. */
bool info_says(const struct info *info, const char *key, const char *word);

/* A value that says neither "true" nor "false" gives `otherwise`. */
bool info_flag(const struct info *info, const char *key, bool otherwise);

/* Negative unless the key's value is a whole number, between any blanks. */
int64_t info_number(const struct info *info, const char *key, int base);
/* Sets a key without checking it. */
void info_put(struct info *info, const char *key, const char *value);
/* Sets mpi_memory_alloc_kinds, which is the same for every object. */
void info_put_memory_kinds(struct info *info);

void info_create(struct info **info);
void info_create_env(int argc, char **argv, struct info **info);
void info_dup(struct info *info, struct info **copy);

/* Sets `info` to NULL. */
struct error *info_free(struct info **info);

struct error *info_set(struct info *info, const char *key, const char *value);
struct error *info_delete(struct info *info, const char *key);

/* These leave their other results alone when the key is not set. info_get() stores up to `length` characters
 * and a terminator. info_get_string() stores up to `size` bytes in all, and sets it to what the value needs.
 */
struct error *info_get(struct info *info, const char *key, int length, char *value, bool *found);
struct error *info_get_string(struct info *info, const char *key, int *size, char *value, bool *found);
struct error *info_get_length(struct info *info, const char *key, int *length, bool *found);

void info_get_key_count(struct info *info, int *count);
struct error *info_get_key(struct info *info, int position, char *key);
