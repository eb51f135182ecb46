#include "api/glue/window.h"

#include "base/lock.h"

struct error *window_assertions_in(int assertions, int *core)
{
    int known =
        ABI_MODE_NOCHECK | ABI_MODE_NOPRECEDE | ABI_MODE_NOPUT | ABI_MODE_NOSTORE | ABI_MODE_NOSUCCEED;
    if (assertions & ~known)
        return error_new(MPI_ERR_ASSERT, "assert has the bits %#x, which are no assertion on a window",
                         (unsigned)(assertions & ~known));
    *core = (assertions & ABI_MODE_NOCHECK ? MPI_MODE_NOCHECK : 0) |
            (assertions & ABI_MODE_NOSUCCEED ? MPI_MODE_NOSUCCEED : 0);
    return NULL;
}

static int delete_from_window(struct keyval *key, struct object *owner, void *value)
{
    MPI_Win_delete_attr_function *function = (MPI_Win_delete_attr_function *)key->callbacks.delete_function;
    MPI_Win win = (MPI_Win)handle_out(OBJECT_WIN, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = function(win, keyval, value, key->extra_state);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

struct keyval_callbacks window_keyval_callbacks(MPI_Win_delete_attr_function *on_delete)
{
    return (struct keyval_callbacks){.delete_function = (void (*)(void))on_delete,
                                     .invoke_delete = on_delete ? delete_from_window : NULL};
}

/* Other threads may be reading through the address, so only a change is stored. */
static int *show(int *place, int value)
{
    if (*place != value)
        *place = value;
    return place;
}

static bool get_predefined(struct win *win, int key, void **value)
{
    struct target *self = window_self(win);
    switch (key) {
    case ABI_WIN_BASE:
        *value = self->mapped;
        return true;
    case ABI_WIN_SIZE:
        *value = &self->bytes;
        return true;
    case ABI_WIN_DISP_UNIT:
        *value = show(&win->shown.unit, (int)number_out(self->unit, sizeof(int)));
        return true;
    case ABI_WIN_CREATE_FLAVOR:
        *value = show(&win->shown.flavor, window_flavor_to_abi(win->flavor));
        return true;
    case ABI_WIN_MODEL:
        *value = show(&win->shown.model, ABI_WIN_UNIFIED);
        return true;
    default:
        return false;
    }
}

struct error *window_get_attribute(struct win *win, int keyval, void **value, bool *found)
{
    *found = get_predefined(win, keyval, value);
    if (*found)
        return NULL;
    struct keyval *key = handle_find(OBJECT_KEYVAL, (abi_handle)keyval);
    struct error *error = handle_check(OBJECT_KEYVAL, (abi_handle)keyval, key, "win_keyval");
    return error ?: attribute_get(&win->object, &win->attributes, key, value, found);
}
