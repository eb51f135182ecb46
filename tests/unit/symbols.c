/* Why a library could not be loaded. */
#include "base/symbols.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <sys/resource.h>

#include "support/unit.h"

static void assert_cause(struct error *error, const char *cause)
{
    assert_non_null(error);
    assert_string_equal(error->cause, cause);
    error_free(error);
}

TEST(a_library_that_is_not_there_is_missing)
{
    assert_cause(symbols_load("libnone-of-that-name.so", NULL, 0), "missing-shared-library");
}

TEST(one_that_there_is_no_descriptor_for_is_not)
{
    if (strverscmp(gnu_get_libc_version(), "2.34") < 0)
        skip();
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    struct error *error = symbols_load("libanl.so.1", NULL, 0);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_cause(error, "too-many-open-files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_library_that_is_not_there_is_missing),
                                       cmocka_unit_test(one_that_there_is_no_descriptor_for_is_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
