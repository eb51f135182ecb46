#include "base/board.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"

enum { LARGEST_PAGE = 64 * KIB, WRITING_MILLISECONDS = 2000 };

size_t board_bytes(int slot_count)
{
    return round_up((int64_t)(sizeof(struct board) + slot_count * sizeof(struct board_slot)), LARGEST_PAGE);
}

struct error *board_extend(int fd, size_t bytes)
{
    /* Past the limit the kernel answers with SIGXFSZ, which would say nothing of the cause. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
        struct error *error =
            error_new(MPI_ERR_NO_MEM, "the limit on file size is %s, and the node's shared memory spans %s",
                      text_size((int64_t)limit.rlim_cur).text, text_size((int64_t)bytes).text);
        return error_cure(error_cause(error, "shm-too-small"), "raise `ulimit -f`");
    }
    /* Unlike ftruncate(), this cannot shorten a file that another rank has just made longer. */
    if (TEMP_FAILURE_RETRY(fallocate(fd, 0, (off_t)bytes - 1, 1)) != 0)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot make %s of shared memory",
                        text_size((int64_t)bytes).text);
    return NULL;
}

struct error *board_map(int fd, int slot_count, struct board **board)
{
    *board = mmap(NULL, board_bytes(slot_count), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (*board != MAP_FAILED)
        return NULL;
    *board = NULL;
    return error_os(MPI_ERR_NO_MEM, errno, "cannot map the board of %d ranks", slot_count);
}

struct error *board_create(int slot_count, int *fd, struct board **board)
{
    *fd = memfd_create(BOARD_FILE_NAME, MFD_CLOEXEC);
    if (*fd < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot create the node's shared memory");
    struct error *error = board_extend(*fd, board_bytes(slot_count));
    *board = NULL;
    if (!error)
        error = board_map(*fd, slot_count, board);
    if (!*board)
        close(*fd);
    return error;
}

bool board_claim_notice(struct board *board, enum notice notice)
{
    uint32_t bit = 1U << notice;
    return !(atomic_fetch_or(&board->notices_given, bit) & bit);
}

void board_post_failure(struct board *board, int rank, int status, const struct error *error)
{
    struct board_failure *failure = &board->failure;
    if (atomic_flag_test_and_set(&failure->claimed)) {
        /* Or the agent could see this rank exit, and no reason yet. */
        for (int waited = 0; waited < WRITING_MILLISECONDS && !atomic_load(&failure->written); waited++)
            clock_sleep(MILLISECOND);
        return;
    }
    failure->rank = rank;
    failure->status = status;
    failure->error = *error;
    atomic_store(&failure->written, true);
}

void board_post_wait(struct board_slot *slot, const struct wait *wait)
{
    atomic_fetch_add(&slot->wait_serial, 1);
    atomic_thread_fence(memory_order_release); /* or AArch64 may show the new wait under the old serial */
    if (wait->kind != WAIT_NONE)
        atomic_store_explicit(&slot->posted_at, clock_now(), memory_order_relaxed);
    slot->wait = *wait;
    atomic_fetch_add(&slot->wait_serial, 1);
}

uint32_t board_read_wait(const struct board_slot *slot, struct wait *wait)
{
    uint32_t serial = atomic_load(&slot->wait_serial);
    *wait = slot->wait;
    atomic_thread_fence(memory_order_acquire);
    if (serial % 2 == 1 || serial != atomic_load(&slot->wait_serial))
        *wait = (struct wait){.kind = WAIT_NONE};
    return serial;
}
