/* Looking a host up tells a shortage from a name that is unknown. */
#include "base/host_lookup.h"

#include <sys/resource.h>

#include "support/unit.h"

TEST(a_known_name_has_addresses)
{
    struct addrinfo *addresses = NULL;
    assert_null(host_lookup(MPI_ERR_OTHER, "localhost", "7", &addresses));
    assert_int_equal(addresses->ai_socktype, SOCK_STREAM);
    freeaddrinfo(addresses);
}

TEST(a_name_that_no_host_can_have_is_unknown)
{
    struct addrinfo *addresses = NULL;
    struct error *error = host_lookup(MPI_ERR_SPAWN, "no such host", NULL, &addresses);
    assert_non_null(error);
    assert_string_equal(error->cause, "hostname-unresolved");
    assert_int_equal(error->code, MPI_ERR_SPAWN);
    error_free(error);
}

TEST(a_lack_of_descriptors_is_named)
{
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    struct addrinfo *addresses = NULL;
    struct error *error = host_lookup(MPI_ERR_OTHER, "localhost", NULL, &addresses);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_non_null(error);
    assert_string_equal(error->cause, "too-many-open-files");
    error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_name_has_addresses),
        cmocka_unit_test(a_name_that_no_host_can_have_is_unknown),
        cmocka_unit_test(a_lack_of_descriptors_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
