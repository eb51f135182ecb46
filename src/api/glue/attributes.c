#include "api/glue/attributes.h"

#include "base/lock.h"

static int copy_from_comm(struct keyval *key, struct object *owner, void *value, void **copy,
                          int *is_inherited)
{
    MPI_Comm_copy_attr_function *function = (MPI_Comm_copy_attr_function *)key->callbacks.copy_function;
    MPI_Comm comm = (MPI_Comm)handle_out(OBJECT_COMM, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = function(comm, keyval, key->extra_state, value, copy, is_inherited);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

static int copy_from_datatype(struct keyval *key, struct object *owner, void *value, void **copy,
                              int *is_inherited)
{
    MPI_Type_copy_attr_function *function = (MPI_Type_copy_attr_function *)key->callbacks.copy_function;
    MPI_Datatype type = (MPI_Datatype)handle_out(OBJECT_DATATYPE, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = function(type, keyval, key->extra_state, value, copy, is_inherited);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

static int delete_from_comm(struct keyval *key, struct object *owner, void *value)
{
    MPI_Comm_delete_attr_function *function = (MPI_Comm_delete_attr_function *)key->callbacks.delete_function;
    MPI_Comm comm = (MPI_Comm)handle_out(OBJECT_COMM, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = function(comm, keyval, value, key->extra_state);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

static int delete_from_datatype(struct keyval *key, struct object *owner, void *value)
{
    MPI_Type_delete_attr_function *function = (MPI_Type_delete_attr_function *)key->callbacks.delete_function;
    MPI_Datatype type = (MPI_Datatype)handle_out(OBJECT_DATATYPE, owner);
    int keyval = (int)handle_out(OBJECT_KEYVAL, key);
    struct excursion excursion = lock_step_out();
    int code = function(type, keyval, value, key->extra_state);
    lock_step_in(excursion);
    return error_code_from_abi(code);
}

static int copy_unchanged(struct keyval *key, struct object *owner, void *value, void **copy,
                          int *is_inherited)
{
    (void)key;
    (void)owner;
    *copy = value;
    *is_inherited = true;
    return MPI_SUCCESS;
}

/* The predefined callbacks are marks, which need not be the address of any function. */
static struct keyval_callbacks with_marks_resolved(struct keyval_callbacks callbacks)
{
    if (!callbacks.copy_function)
        callbacks.invoke_copy = NULL;
    if (callbacks.copy_function == (void (*)(void))ABI_DUP_FN)
        callbacks.invoke_copy = copy_unchanged;
    if (!callbacks.delete_function)
        callbacks.invoke_delete = NULL;
    return callbacks;
}

struct keyval_callbacks attributes_comm_callbacks(MPI_Comm_copy_attr_function *on_copy,
                                                  MPI_Comm_delete_attr_function *on_delete)
{
    return with_marks_resolved((struct keyval_callbacks){.copy_function = (void (*)(void))on_copy,
                                                         .delete_function = (void (*)(void))on_delete,
                                                         .invoke_copy = copy_from_comm,
                                                         .invoke_delete = delete_from_comm});
}

struct keyval_callbacks attributes_type_callbacks(MPI_Type_copy_attr_function *on_copy,
                                                  MPI_Type_delete_attr_function *on_delete)
{
    return with_marks_resolved((struct keyval_callbacks){.copy_function = (void (*)(void))on_copy,
                                                         .delete_function = (void (*)(void))on_delete,
                                                         .invoke_copy = copy_from_datatype,
                                                         .invoke_delete = delete_from_datatype});
}

static int predefined_value(const struct keyval *key)
{
    int value = keyval_predefined_value(key);
    switch (key->object.handle) {
    case MPI_HOST:
    case MPI_IO:
        return rank_out(value);
    case MPI_LASTUSEDCODE:
        return value == MPI_ERR_LASTCODE ? ABI_ERR_LASTCODE : error_code_to_abi(value);
    default:
        return value;
    }
}

struct error *attributes_of_comm_get(struct comm *comm, struct keyval *key, void **value, bool *found)
{
    if (!object_is_predefined(&key->object))
        return attribute_get(&comm->object, &comm->attributes, key, value, found);

    /* Other threads may be reading through the address, so only a change is stored. */
    int current = predefined_value(key);
    if (key->shown_value != current)
        key->shown_value = current;
    *value = &key->shown_value;
    *found = true;
    return NULL;
}
