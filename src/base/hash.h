/* hash.h - a number that stands for some data. It shows mistakes, and is no defence against intent. */
#pragma once

#include <stdint.h>

/* 64-bit FNV-1a, on which formats depend. */
static inline uint64_t hash_of_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

/* Takes a number into a hash. Two lists of numbers that differ in one place never have the same. */
static inline uint64_t hash_add(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}
