#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/object.h"
#include "base/shortage.h"
#include "base/text.h"

static void (*death_handler)(const struct error *error);

static struct error *error_from_list(int code, const char *format, va_list arguments)
{
    struct error *error = memory_zeroed(1, sizeof *error);
    error->code = code;
    error->dead_process = -1;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    return error;
}

struct error *error_new(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_from_list(code, format, arguments);
    va_end(arguments);
    return error;
}

static void mark_shortage(struct error *error, const char *cause, const char *cure)
{
    error_cure(error_cause(error, cause), "%s", cure);
    error->is_shortage = true;
}

struct error *error_from_shortage(struct error *error, const struct shortage *shortage)
{
    if (shortage)
        mark_shortage(error, shortage->cause, shortage->cure);
    return error;
}

static struct error *add_reason(struct error *error, int number, const struct shortage *shortage)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", strerror(number));
    return error_from_shortage(error, shortage);
}

struct error *error_os(int code, int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_from_list(code, format, arguments);
    va_end(arguments);
    bool is_file_in_memory = code == MPI_ERR_NO_MEM && number == ENOSPC;
    return add_reason(error, number, shortage_of(is_file_in_memory ? ENOMEM : number));
}

struct error *error_of_task(int code, int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = error_from_list(code, format, arguments);
    va_end(arguments);
    return add_reason(error, number, number == EAGAIN ? &shortages[SHORTAGE_OF_TASKS] : shortage_of(number));
}

struct error *error_cure(struct error *error, const char *format, ...)
{
    if (error->is_shortage)
        return error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->cure, sizeof error->cure, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_cause(struct error *error, const char *cause)
{
    if (!error->is_shortage)
        snprintf(error->cause, sizeof error->cause, "%s", cause);
    return error;
}

struct error *error_inherit_shortage(struct error *error, const struct error *inner)
{
    if (inner->is_shortage)
        mark_shortage(error, inner->cause, inner->cure);
    return error;
}

struct error *error_as_echo(struct error *error)
{
    error->may_be_echo = true;
    return error;
}

struct error *error_within(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    struct error inner = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);
    size_t used = strlen(error->message);
    size_t room = sizeof error->message - used;
    snprintf(error->message + used, room, ": %.*s", (int)(room - sizeof ": "), inner.message);
    return error;
}

struct error *error_copy(const struct error *error)
{
    struct error *copy = memcpy(memory_alloc(sizeof *copy), error, sizeof *copy);
    copy->owner = NULL;
    return error_blame(copy, error->owner);
}

struct error *error_blame(struct error *error, struct object *owner)
{
    if (owner && !error->owner) {
        object_retain(owner);
        error->owner = owner;
    }
    return error;
}

NOINLINE void error_free(struct error *error)
{
    if (error && error->owner)
        object_release(error->owner);
    free(error);
}

struct error *error_first(struct error *earlier, struct error *later)
{
    if (!earlier)
        return later;
    error_free(later);
    return earlier;
}

void error_print(const struct error *error)
{
    struct error shown = *error;
    text_make_printable(shown.message);
    text_make_printable(shown.cure);
    if (shown.cause[0])
        fprintf(stderr, "keel: %s   [%s]\n", shown.message, shown.cause);
    else
        fprintf(stderr, "keel: %s\n", shown.message);
    if (shown.cure[0])
        fprintf(stderr, "  try:    %s\n", shown.cure);
}

void error_die(const struct error *error)
{
    if (death_handler)
        death_handler(error);
    error_print(error);
    _exit(1);
}

void error_on_death(void (*handler)(const struct error *error))
{
    death_handler = handler;
}
