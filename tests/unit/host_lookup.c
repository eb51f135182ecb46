/* Looking a host up tells a shortage from a name that is unknown. */
#include "base/host_lookup.h"

#include "support/shortage.h"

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
    rlim_t usual = limit_descriptors(0);
    struct addrinfo *addresses = NULL;
    struct error *error = host_lookup(MPI_ERR_OTHER, "localhost", NULL, &addresses);
    limit_descriptors(usual);
    assert_cause(error, "too-many-open-files");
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
