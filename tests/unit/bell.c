/* A rank whose door is refused asks again before each sleep, so a refusal must leave nothing open. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/board.h"
#include "support/unit.h"

/* Takes the place of libc's, as a filter of system calls would. */
int refuse_to_bind(void) __asm__("bind");

int refuse_to_bind(void)
{
    errno = EACCES;
    return -1;
}

static int lowest_free_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    return fd;
}

TEST(a_refused_door_leaves_no_descriptor_open)
{
    static struct board_slot slot;
    int free_before = lowest_free_descriptor();
    int door = -1;
    struct error *error = board_open_door(&slot, &door);

    assert_true(error && strstr(error->message, strerror(EACCES)));
    assert_int_equal(lowest_free_descriptor(), free_before);
    error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_refused_door_leaves_no_descriptor_open)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
