/* plain.h - checks on the fields of a structure that has come from another process as bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool plain_is_text(const char *text, size_t room)
{
    return memchr(text, '\0', room) != NULL;
}

/* By its address, since a bool of any other value must not be read as one. */
static inline bool plain_is_flag(const bool *flag)
{
    return *(const unsigned char *)flag <= 1;
}

static inline bool plain_is_within(int64_t number, int64_t least, int64_t most)
{
    return number >= least && number <= most;
}
