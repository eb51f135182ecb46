/* The standard's hints are kept and reported back. Accumulates are always ordered and atomic by element, so
 * only no_locks changes anything here. */
#include "mpi/window/hints.h"

#include "mpi/info/info.h"
#include "mpi/window/window.h"
#include "msg/attendant.h"

static const struct hint {
    const char *key, *initial;
    bool is_flag;
} HINTS[] = {
    {"no_locks", "false", true},
    {"same_size", "false", true},
    {"same_disp_unit", "false", true},
    {"alloc_shared_noncontig", "false", true},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"mpi_accumulate_granularity", "0", false},
};

/* Passive-target operations on a served window need this process, whatever the program is doing. */
static struct error *review_attendant(struct win *win)
{
    bool is_needed = !win->is_near && !info_flag(win->hints, "no_locks", false);
    struct error *error = is_needed && !win->has_attendant ? attendant_hire() : NULL;
    if (!is_needed && win->has_attendant)
        attendant_dismiss();
    win->has_attendant = is_needed && !error;
    return error;
}

struct error *window_set_info(struct win *win, struct info *info)
{
    for (const struct hint *hint = HINTS; hint < HINTS + COUNT_OF(HINTS); hint++) {
        const char *value = info_value(info, hint->key);
        if (value && hint->is_flag)
            value = info_flag(info, hint->key, info_flag(win->hints, hint->key, false)) ? "true" : "false";
        if (value)
            info_put(win->hints, hint->key, value);
    }
    return review_attendant(win);
}

void window_get_info(struct win *win, struct info **info)
{
    info_dup(win->hints, info);
}

struct error *hints_open(struct win *win, struct info *info)
{
    info_create(&win->hints);
    for (const struct hint *hint = HINTS; hint < HINTS + COUNT_OF(HINTS); hint++)
        info_put(win->hints, hint->key, hint->initial);
    const char *alignment = info_value(info, "mpi_minimum_memory_alignment");
    if (alignment && win->flavor != MPI_WIN_FLAVOR_CREATE && win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        info_put(win->hints, "mpi_minimum_memory_alignment", alignment);
    info_put_memory_kinds(win->hints);
    return window_set_info(win, info);
}

void hints_close(struct win *win)
{
    if (win->has_attendant)
        attendant_dismiss();
    if (win->hints)
        object_release(&win->hints->object);
}
