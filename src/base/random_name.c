#include "base/random_name.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"

static void draw(void *bytes, size_t count)
{
    if (getentropy(bytes, count) != 0)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot get random numbers from the kernel"));
}

uint64_t random_name_number(void)
{
    uint64_t number = 0;
    draw(&number, sizeof number);
    return number;
}

void random_name_fill(char *digits, size_t count)
{
    draw(digits, count);
    for (size_t i = 0; i < count; i++)
        digits[i] = "0123456789abcdef"[digits[i] & 0xf];
}

bool random_name_matches(const char *given, const char *secret, size_t count)
{
    int difference = 0;
    for (size_t i = 0; i < count; i++)
        difference |= given[i] ^ secret[i];
    return difference == 0;
}
