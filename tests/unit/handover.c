/* A message is not lost when its sender hangs up at once. */
#include "base/handover.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/unit.h"

static int orders[2]; /* a pipe of sockets to answer on */

static void *answer_and_hang_up(void *unused)
{
    (void)unused;
    for (int fd = -1; read(orders[0], &fd, sizeof fd) == sizeof fd; close(fd))
        handover_send(fd, "!", 1, NULL, 0);
    return NULL;
}

static bool poll_for_answer(int fd)
{
    do {
        errno = 0;
        if (handover_receive(fd, &(char){0}, 1, NULL, &(size_t){0}))
            return true;
    } while (errno == EAGAIN);
    return false;
}

TEST(a_reader_that_polls_gets_the_last_message)
{
    pthread_t sender;
    assert_int_equal(pipe(orders), 0);
    assert_int_equal(pthread_create(&sender, NULL, answer_and_hang_up, NULL), 0);
    int lost = 0;
    for (int64_t end = clock_now() + SECOND; clock_now() < end;) {
        int ends[2];
        assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
        assert_int_equal(write(orders[1], &ends[1], sizeof(int)), sizeof(int));
        lost += !poll_for_answer(ends[0]);
        close(ends[0]);
    }
    close(orders[1]);
    pthread_join(sender, NULL);
    assert_int_equal(lost, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reader_that_polls_gets_the_last_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
