/* tool.h - the tool interface, MPI_T: starting and ending it, and its one category.
 *
 * Threads: it has a lock of its own, since it may be in use by threads before MPI_Init.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* These two surround every call. The second frees the call's error and returns its code. */
void tool_enter(void);
int tool_leave(struct error *error);

struct error *tool_init(int required, int *provided);
void tool_finalize(void);
struct error *tool_check_initialized(void);

struct error *tool_check_index(int index, int count);

/* Keel raises no events, so no index, name or handle of one is valid. */
static inline struct error *tool_refuse(int code)
{
    return error_new(code, "there is no such item of the tool interface");
}

static inline void tool_count(int *count, int value)
{
    *count = value;
}

struct error *tool_category_index(const char *name, int *index);
struct error *tool_category_info(int index, const char **name, const char **help, int *controls, int *gauges,
                                 int *categories);

/* The category has all the `count` items of a kind. */
struct error *tool_category_size(int index, int *size, int count);
struct error *tool_category_members(int index, int room, int *members, int count);
