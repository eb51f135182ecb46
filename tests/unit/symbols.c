/* Why a library could not be loaded. */
#include "base/symbols.h"

#include <gnu/libc-version.h>
#include <string.h>

#include "support/shortage.h"

TEST(a_library_that_is_not_there_is_missing)
{
    assert_cause(symbols_load("libnone-of-that-name.so", NULL, 0), "missing-shared-library");
}

TEST(one_that_there_is_no_descriptor_for_is_not)
{
    if (strverscmp(gnu_get_libc_version(), "2.34") < 0)
        skip();
    rlim_t usual = limit_descriptors(0);
    struct error *error = symbols_load("libanl.so.1", NULL, 0);
    limit_descriptors(usual);
    assert_cause(error, "too-many-open-files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_library_that_is_not_there_is_missing),
                                       cmocka_unit_test(one_that_there_is_no_descriptor_for_is_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
