#include "api/mpich/foreign.h"

#include "api/glue/attributes.h"
#include "api/glue/generalised.h"
#include "api/glue/window.h"
#include "api/mpich/languages.h"
#include "base/lock.h"
#include "mpi/datatype/type.h"

/* Vendors' libraries read these. */
EXPORTED int MPIR_fortran_true = 1;
EXPORTED int MPIR_fortran_false = 0;

EXPORTED void keel_redirect_call_sites(const void *(*redirect)(const void *address))
{
    call_site_redirect = redirect;
}

EXPORTED int keel_refuse_buffer(const char *call, int owner, const char *why)
{
    lock_enter();
    struct object *object =
        handle_find(OBJECT_COMM, owner) ?: handle_find(OBJECT_WIN, owner) ?: handle_find(OBJECT_FILE, owner);
    lock_leave();
    struct error *error = error_new(MPI_ERR_BUFFER, "%s", why);
    return call_raise(error_cure(error, "pass a contiguous array"), object, call);
}

/* Attributes */

static struct attributes **attributes_of(void *owner)
{
    switch (((struct object *)owner)->kind) {
    case OBJECT_COMM:
        return &((struct comm *)owner)->attributes;
    case OBJECT_WIN:
        return &((struct win *)owner)->attributes;
    default:
        return type_attributes(owner);
    }
}

struct error *foreign_set_attribute(void *owner, struct keyval *key, void *value, int form)
{
    if (form & ATTRIBUTE_INTEGER)
        return attribute_set_integer(owner, attributes_of(owner), key, (intptr_t)value);
    return attribute_set(owner, attributes_of(owner), key, value);
}

static struct error *get_of_window(struct win *win, int keyval, intptr_t *value, bool *found)
{
    void *address = NULL;
    struct error *error = window_get_attribute(win, keyval, &address, found);
    if (error || !*found)
        return error;
    if (keyval == ABI_WIN_BASE)
        *value = (intptr_t)address;
    else
        *value = keyval == ABI_WIN_SIZE ? *(MPI_Aint *)address : *(int *)address;
    return NULL;
}

struct error *foreign_get_attribute(void *owner, int keyval, intptr_t *value, bool *found)
{
    enum object_kind kind = ((struct object *)owner)->kind;
    if (keyval_predefined_index((uint32_t)keyval - 1) != 0)
        keyval--;
    bool is_predefined = keyval_predefined_index(keyval) != 0;
    if (is_predefined && kind == OBJECT_WIN)
        return get_of_window(owner, keyval, value, found);

    struct keyval *key = handle_find(OBJECT_KEYVAL, keyval);
    if (!key)
        return handle_error(OBJECT_KEYVAL, keyval, "keyval");
    if (!is_predefined || kind != OBJECT_COMM)
        return attribute_get_integer(owner, attributes_of(owner), key, value, found);
    void *address = NULL;
    struct error *error = attributes_of_comm_get(owner, key, &address, found);
    if (!error && *found)
        *value = *(int *)address;
    return error;
}

static int copy_by_proxy(struct keyval *key, struct object *owner, void *value, void **copy,
                         int *is_inherited)
{
    copy_proxy *proxy = (copy_proxy *)key->callbacks.copy_proxy;
    int handle = (int)handle_out(owner->kind, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = proxy(key->callbacks.copy_function, handle, keyval, key->extra_state, ATTRIBUTE_POINTER, value,
                     copy, is_inherited);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

static int delete_by_proxy(struct keyval *key, struct object *owner, void *value)
{
    delete_proxy *proxy = (delete_proxy *)key->callbacks.delete_proxy;
    int handle = (int)handle_out(owner->kind, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code =
        proxy(key->callbacks.delete_function, handle, keyval, ATTRIBUTE_POINTER, value, key->extra_state);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

void foreign_mark_key(struct keyval *key, void *on_copy, void *on_delete)
{
    struct keyval_callbacks *callbacks = &key->callbacks;
    callbacks->copy_proxy = on_copy;
    callbacks->delete_proxy = on_delete;
    callbacks->takes_integers = true;
    if (callbacks->copy_function && callbacks->copy_function != (void (*)(void))ABI_DUP_FN)
        callbacks->invoke_copy = copy_by_proxy;
    if (callbacks->delete_function)
        callbacks->invoke_delete = delete_by_proxy;
}

/* Fortran's generalised requests */

static int query_in_fortran(const struct generalised_callbacks *callbacks, struct status *status)
{
    MPI_Status answer = generalised_blank_status();
    int code = MPI_SUCCESS;
    ((void (*)(void *, MPI_Status *, int *))callbacks->query)(callbacks->state, &answer, &code);
    *status = generalised_status_in(&answer);
    return error_code_from_abi(code);
}

static int free_in_fortran(const struct generalised_callbacks *callbacks)
{
    int code = MPI_SUCCESS;
    ((void (*)(void *, int *))callbacks->free)(callbacks->state, &code);
    return error_code_from_abi(code);
}

static int cancel_in_fortran(const struct generalised_callbacks *callbacks, bool is_complete)
{
    int code = MPI_SUCCESS;
    ((void (*)(void *, int *, int *))callbacks->cancel)(callbacks->state, &(int){is_complete}, &code);
    return error_code_from_abi(code);
}

void foreign_mark_request(struct request *request)
{
    static const struct generalised_manner in_fortran = {
        .query = query_in_fortran, .free = free_in_fortran, .cancel = cancel_in_fortran};
    generalised_set_manner(request, &in_fortran);
}

/* C++'s reduction functions and error handlers. The library's function that calls them is kept as the state.
 */

static void reduce_in_cxx(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                          struct datatype *type)
{
    void (*caller)(const void *, void *, int, MPI_Datatype, void (*)(void)) = callback->state;
    caller(in, inout, (int)count, (MPI_Datatype)handle_out(OBJECT_DATATYPE, type), callback->function);
}

void foreign_mark_op(struct op *op, void *caller)
{
    op->callback.state = caller;
    op->callback.invoke = reduce_in_cxx;
}

static int handle_in_cxx(const struct errhandler_callback *callback, struct object *owner, int code)
{
    static const int kind_numbers[] = {[OBJECT_COMM] = 0, [OBJECT_FILE] = 1, [OBJECT_WIN] = 2};
    void (*caller)(int, void *, int *, void (*)(void)) = callback->state;
    uintptr_t handle = handle_of_owner(callback->kind, owner); /* read as an int or a pointer */
    struct excursion excursion = lock_step_out();
    caller(kind_numbers[callback->kind], &handle, &(int){error_code_to_abi(code)}, callback->function);
    lock_step_in(excursion);
    return code;
}

void foreign_mark_handler(struct errhandler *handler, void *caller)
{
    handler->callback.state = caller;
    handler->callback.invoke = handle_in_cxx;
}
