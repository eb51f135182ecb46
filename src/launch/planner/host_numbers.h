/* host_numbers.h - the numbers in names of hosts, for expanding lists and for folding them. */
#pragma once

#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 18 }; /* so that a number fits in 64 bits */

static const char DIGITS[] = "0123456789";

/* Numbers are written with at least as many digits as the first one has. */
struct range {
    long long first, last;
    int width;
};

/* Returns how many digits there were, or 0 if they make no number. */
static inline int take_number(const char **text, long long *number)
{
    size_t digits = strspn(*text, DIGITS);
    if (digits > MOST_DIGITS)
        return 0;
    *number = strtoll(*text, NULL, 10);
    *text += digits;
    return (int)digits;
}
