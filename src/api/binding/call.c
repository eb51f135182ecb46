#include "api/binding/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mpi/errors/errhandler.h"

/* Arrays rather than pointers, so that loading the library relocates nothing here. */
static const struct {
    char group[24], name[40];
    int64_t value;
} constant_names[] = {
#include "abi_names.h"
};

struct call_text {
    char text[400];
    size_t length;
};

PRINTF_LIKE(2) static void append(struct call_text *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->text + call->length, sizeof call->text - call->length, format, arguments);
    va_end(arguments);
    call->length = strlen(call->text);
}

static bool is_among(const char *style, const char *const *styles)
{
    while (*styles && strcmp(*styles, style) != 0)
        styles++;
    return *styles != NULL;
}

static const char *constant_name(const char *group, int64_t value)
{
    if (strcmp(group, "status") == 0 && value == (int64_t)ABI_STATUS_IGNORE)
        return "MPI_STATUS_IGNORE";
    if (strcmp(group, "address") == 0 && value == 0)
        return NULL; /* more often a mistake than MPI_BOTTOM */
    for (size_t i = 0; i < COUNT_OF(constant_names); i++) {
        if (constant_names[i].value == value && strcmp(constant_names[i].group, group) == 0)
            return constant_names[i].name;
    }
    return NULL;
}

static void append_value(struct call_text *call, const char *style, int64_t value)
{
    static const char *const pointers[] = {"pointer", "address", "status", "string", NULL};
    static const char *const handles[] = {"comm",       "group",   "datatype", "op",      "info",
                                          "errhandler", "keyval",  "request",  "message", "win",
                                          "file",       "session", NULL};
    const char *name = constant_name(style, value);
    if (name)
        append(call, "%s", name);
    else if (is_among(style, handles))
        append(call, "%#" PRIx64, (uint64_t)(abi_handle)value);
    else if (!is_among(style, pointers))
        append(call, "%" PRId64, value);
    else if (value == 0)
        append(call, "NULL");
    else if (strcmp(style, "string") == 0)
        append(call, "\"%.40s%s\"", (const char *)value, strnlen((const char *)value, 41) > 40 ? "..." : "");
    else
        append(call, "%p", (void *)value);
}

static void describe(struct call_text *call, const char *pattern, va_list values)
{
    for (const char *brace; (brace = strchr(pattern, '{'));) {
        char style[sizeof constant_names[0].group];
        int style_length = (int)strcspn(brace + 1, "}");
        snprintf(style, sizeof style, "%.*s", style_length, brace + 1);
        append(call, "%.*s", (int)(brace - pattern), pattern);
        append_value(call, style, va_arg(values, int64_t));
        pattern = brace + style_length + 2;
    }
    append(call, "%s", pattern);
}

int call_raise(struct error *error, struct object *owner, const char *pattern, ...)
{
    struct call_text call = {0};
    va_list values;
    va_start(values, pattern);
    describe(&call, pattern, values);
    va_end(values);

    lock_enter(); /* for the bindings that do not hold it */
    int code = errhandler_raise(owner, error, call.text);
    lock_leave();
    return error_code_to_abi(code);
}
