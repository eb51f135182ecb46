/* window.h - what windows need of an ABI: ranks, assertions, and attributes. */
#pragma once

#include "api/binding/arguments.h"
#include "mpi/attribute/attribute.h"
#include "mpi/attribute/keyval.h"
#include "mpi/window/window.h"

static ALWAYS_INLINE struct error *window_rank_in(int rank, const struct win *win, const char *name,
                                                  int *core)
{
    *core = rank;
    if (likely((unsigned)rank < (unsigned)win->size))
        return NULL;
    *core = MPI_PROC_NULL;
    return rank == ABI_PROC_NULL ? NULL
                                 : argument_is_no_rank_of("window", win->size, MPI_ERR_RANK, rank, name);
}

/* A target's count and datatype are checked as a buffer's are, under a base that raises no question. */
static ALWAYS_INLINE struct error *window_spot_in(int64_t count, abi_handle datatype, struct spot *spot)
{
    static const char anywhere;
    struct buffer shape = {0};
    struct buffer_names names = {"target_disp", "target_count", "target_datatype"};
    struct error *error = buffer_in(&anywhere, count, datatype, names, &shape);
    spot->count = shape.count;
    spot->type = shape.type;
    return error;
}

/* Of the assertions, the core gets those that it makes use of. */
struct error *window_assertions_in(int assertions, int *core);

/* A window is never duplicated, so its keys have no use for a copy callback. */
struct keyval_callbacks window_keyval_callbacks(MPI_Win_delete_attr_function *on_delete);

/* As attribute_get(), with the predefined attributes in the program's ABI. Their keys are no objects: in
 * the table of handles, their numbers belong to datatypes. */
struct error *window_get_attribute(struct win *win, int keyval, void **value, bool *found);
