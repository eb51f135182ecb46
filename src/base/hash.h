/* hash.h - a number that stands for a text: 64-bit FNV-1a, on which formats depend. It shows mistakes, and is
 * no defence against intent. */
#pragma once

#include <stdint.h>

static inline uint64_t hash_of_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}
