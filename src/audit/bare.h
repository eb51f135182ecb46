/* bare.h - the little that the auditor would otherwise take from libc. */
#pragma once

#include <link.h>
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

static inline const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return (const void *)entry->d_un.d_ptr; /* the loader has made it an address */
    }
    return NULL;
}
