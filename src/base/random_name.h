/* random_name.h - names and keys that nobody can guess. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint64_t random_name_number(void);

/* Writes up to 256 hexadecimal digits, and no terminator. */
void random_name_fill(char *digits, size_t count);

/* Takes the same time wherever the two differ. */
bool random_name_matches(const char *given, const char *secret, size_t count);
