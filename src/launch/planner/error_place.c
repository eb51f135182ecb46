#include "launch/planner/error_place.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "launch/format.h"

struct error *error_within(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    char *message = format_string("%s: %s", place, error->message);
    snprintf(error->message, sizeof error->message, "%s", message);
    free(message);
    return error;
}
