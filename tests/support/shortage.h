/* shortage.h - for unit tests of what happens when descriptors run out. */
#pragma once

#include <sys/resource.h>

#include "base/error.h"
#include "support/unit.h"

/* Returns the limit that it replaces. */
static inline rlim_t limit_descriptors(rlim_t count)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, before.rlim_max}), 0);
    return before.rlim_cur;
}

/* Frees the error. */
static inline void assert_cause(struct error *error, const char *cause)
{
    assert_non_null(error);
    assert_string_equal(error->cause, cause);
    error_free(error);
}
