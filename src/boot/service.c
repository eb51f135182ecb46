#include "boot/service.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const struct service *service;

struct error *service_failure(const char *format, ...)
{
    struct error *error = error_new(MPI_ERR_OTHER, "%s", "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error_cause(error, "pmi-bootstrap-failed");
}

int service_variable(const char *name, int otherwise)
{
    const char *text = getenv(name) ?: "";
    char *end = NULL;
    long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > INT_MAX ? otherwise : (int)number;
}
