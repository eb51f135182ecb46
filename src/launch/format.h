/* format.h - text of any length, and lines of notice. */
#pragma once

#include "base/compiler.h"

/* As sprintf(), into memory that the caller frees. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *format_string(const char *format, ...);

/* Prints one line on standard error, with control characters made harmless. */
PRINTF_LIKE(1) void format_line(const char *format, ...);
