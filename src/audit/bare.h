/* bare.h - the little that the auditor would otherwise take from libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define LOADER_HOOK __attribute__((visibility("default")))

/* What follows the prefix, or NULL if the text does not begin with it. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix) {
        text++;
        prefix++;
    }
    return *prefix ? NULL : text;
}

static inline bool is_equal(const char *text, const char *other)
{
    const char *rest = after_prefix(text, other);
    return rest && !*rest;
}

static inline const char *file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}
