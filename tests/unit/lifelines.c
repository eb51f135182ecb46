/* A process that has to drop callers for want of descriptors can say so afterwards. */
#include "msg/foreign/lifelines.h"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include "boot/boot.h"
#include "support/shortage.h"

static int call(const struct gate_pass *pass)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(pass->port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

TEST(two_callers_and_one_descriptor)
{
    static struct board_slot slot;
    job.slot = &slot;
    struct gate_pass pass;
    assert_null(lifelines_offer(&pass));
    struct pollfd first = {.fd = call(&pass), .events = POLLIN};
    int second = call(&pass);
    int spare = dup(second);
    close(spare);

    rlim_t usual = limit_descriptors(spare + 1);
    while (poll(&first, 1, 1) == 0)
        watchlist_serve();
    limit_descriptors(usual);

    assert_cause(lifelines_check_offer(), "too-many-open-files");

    assert_null(lifelines_offer(&pass));
    assert_null(lifelines_check_offer());
    lifelines_teardown();
    close(first.fd);
    close(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_callers_and_one_descriptor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
