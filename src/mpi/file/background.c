#include "mpi/file/background.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "msg/attendant.h"
#include "msg/progress.h"

enum { LEAST_BACKGROUND_BYTES = MIB };

struct chore {
    struct request request;
    struct task task;
    struct file_transfer transfer;
};

/* In atomic mode a transfer waits for its turn, which a task may not. */
void file_background_hire(struct file_transfer *transfer)
{
    if (transfer->bytes < LEAST_BACKGROUND_BYTES || transfer->file->is_atomic)
        return;
    struct error *refusal = attendant_hire();
    transfer->has_attendant = !refusal;
    error_free(refusal);
}

static void run(struct task *task)
{
    struct chore *chore = CONTAINER_OF(task, struct chore, task);
    struct file_transfer *transfer = &chore->transfer;
    progress_note_movement(); /* so that the rank is not shown as waiting while the disk works */
    chore->request.error = transfer_end(transfer, transfer_move_alone(transfer), &chore->request.status);
    transfer->file->chores--;
    request_complete(&chore->request);
}

void file_background_describe(const struct file *file, struct wait *wait)
{
    if (file->chores > 0 || file->disk.calls_under_way > 0) {
        wait->kind = WAIT_OPEN;
        wait->doubt = DOUBT_THREADS;
    }
}

static void describe(struct request *request, struct wait *wait)
{
    file_background_describe(CONTAINER_OF(request, struct chore, request)->transfer.file, wait);
}

/* MPI lets a cancellation fail. */
static void let_it_finish(struct request *request)
{
    (void)request;
}

static void destroy(struct request *request)
{
    free(CONTAINER_OF(request, struct chore, request));
}

struct request *file_background_start(const struct file_transfer *transfer)
{
    static const struct request_type type = {
        .describe = describe, .cancel = let_it_finish, .destroy = destroy};
    struct chore *chore = memory_alloc(sizeof *chore);
    *chore = (struct chore){.task.run = run, .transfer = *transfer};
    request_init(&chore->request, &type, &transfer->file->object);
    list_init(&chore->task.link);
    transfer->file->chores++;
    if (transfer->has_attendant)
        transfer_defer(transfer, &chore->task);
    else
        run(&chore->task);
    return &chore->request;
}
