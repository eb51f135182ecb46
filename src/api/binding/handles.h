/* handles.h - from the program's handles to the core's objects, and back. */
#pragma once

#include "api/binding/call.h"
#include "msg/probe.h"

/* `name` is the parameter's, here and throughout this folder. */
NEW_ERROR handle_error(enum object_kind kind, abi_handle handle, const char *name);

/* These two judge what handle_find() gave. */
static ALWAYS_INLINE struct error *handle_check(enum object_kind kind, abi_handle handle, const void *object,
                                                const char *name)
{
    return likely(object) ? NULL : handle_error(kind, handle, name);
}

static ALWAYS_INLINE struct error *handle_check_or_null(enum object_kind kind, abi_handle handle,
                                                        const void *object, const char *name)
{
    return likely(object) || handle == abi_null_handle(kind) ? NULL : handle_error(kind, handle, name);
}

/* The program's handle for an object, or the null handle for NULL. */
static ALWAYS_INLINE abi_handle handle_out(enum object_kind kind, void *object)
{
    return object ? abi_handle_of(kind, object_publish(object)) : abi_null_handle(kind);
}

/* For an error handler. A request can outlive its owner's handle, and must not bring it back. */
static inline abi_handle handle_of_owner(enum object_kind kind, struct object *owner)
{
    return handle_out(kind, owner->handle ? owner : NULL);
}

/* Whose handler hears of an error in a call on this request, if anyone's. */
static inline struct object *handle_request_owner(abi_handle handle)
{
    struct request *request = handle_find(OBJECT_REQUEST, handle);
    return request ? request->owner : NULL;
}

static inline struct object *handle_message_owner(abi_handle handle)
{
    struct message *message = handle_find(OBJECT_MESSAGE, handle);
    return message ? message->owner : NULL;
}
