/* random_name.h - names and keys that nobody can guess. */
#pragma once

#include <stddef.h>

/* Writes up to 256 hexadecimal digits, and no terminator. */
void random_name_fill(char *digits, size_t count);
