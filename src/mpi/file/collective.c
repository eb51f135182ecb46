#include "mpi/file/collective.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mpi/file/background.h"
#include "mpi/file/gathering.h"
#include "msg/progress.h"
#include "msg/sketch.h"

struct collective {
    struct request request;
    struct list link; /* in the file's */
    uint32_t sequence;
    struct file_transfer transfer;
    struct error *error; /* this member's own */

    struct task task;
    struct request *awaited; /* or NULL */
    void (*next_step)(struct collective *collective);

    struct summary summary;
    struct gathering gathering;
    struct shuffle *shuffle;
    struct error told;
};

static struct comm *comm_of(const struct collective *collective)
{
    return collective->transfer.file->comm;
}

static struct collective *oldest_of(struct file *file)
{
    return CONTAINER_OF(file->collectives.next, struct collective, link);
}

static void defer_step(struct collective *collective)
{
    transfer_defer(&collective->transfer, &collective->task);
}

static void finish(struct collective *collective, struct error *breakdown)
{
    struct file *file = collective->transfer.file;
    if (collective->shuffle)
        shuffle_free(collective->shuffle);
    gathering_destroy(&collective->gathering);
    struct error *error = error_first(breakdown, collective->error);
    collective->request.error = transfer_end(&collective->transfer, error, &collective->request.status);
    list_remove(&collective->link);
    sketch_background_operations--;
    if (!list_is_empty(&file->collectives))
        defer_step(oldest_of(file));
    request_complete(&collective->request);
}

static void wake(struct request *awaited)
{
    defer_step(awaited->listener);
}

/* Follows a call that has set `awaited`, or else has returned an error. */
static void then(struct collective *collective, struct error *breakdown, void (*step)(struct collective *))
{
    if (breakdown) {
        finish(collective, breakdown);
        return;
    }
    collective->next_step = step;
    request_listen(collective->awaited, wake, collective);
}

static void sum_then(struct collective *collective, struct summary *summaries, int count,
                     void (*step)(struct collective *))
{
    struct comm *comm = comm_of(collective);
    then(collective, consensus_start_sum(comm, collective->error, summaries, count, &collective->awaited),
         step);
}

static void run(struct task *task)
{
    struct collective *collective = CONTAINER_OF(task, struct collective, task);
    struct error *breakdown = NULL;
    if (collective->awaited) {
        breakdown = request_take_outcome(collective->awaited, NULL);
        request_free(collective->awaited);
        collective->awaited = NULL;
    }
    progress_note_movement(); /* so that the rank is not shown as waiting while the disk works */
    if (breakdown)
        finish(collective, breakdown);
    else
        collective->next_step(collective);
}

/* The steps, from last to first */

static void adopt_failure(struct collective *collective)
{
    if (!collective->error)
        collective->error = consensus_adopt(&collective->summary, &collective->told);
    finish(collective, NULL);
}

static void conclude(struct collective *collective)
{
    if (!summary_has_failure(&collective->summary)) {
        finish(collective, NULL);
        return;
    }
    struct error *breakdown =
        consensus_start_telling(comm_of(collective), collective->error, &collective->summary,
                                &collective->told, &collective->awaited);
    then(collective, breakdown, adopt_failure);
}

static void compare_outcomes(struct collective *collective)
{
    collective->summary = SUMMARY_EMPTY;
    sum_then(collective, &collective->summary, 1, conclude);
}

static void propose_round(struct collective *collective);

static void run_round(struct collective *collective)
{
    collective->summary = collective->gathering.summaries[0];
    if (summary_has_failure(&collective->summary)) {
        conclude(collective);
        return;
    }
    struct round_plan plan = gathering_plan_round(&collective->gathering);
    collective->awaited = shuffle_start_round(collective->shuffle, &plan, &collective->error);
    then(collective, NULL, collective->summary.members > 0 ? propose_round : compare_outcomes);
}

/* The summary is of the data that is left. */
static void propose_round(struct collective *collective)
{
    struct gathering *gathering = &collective->gathering;
    gathering_propose_round(gathering, collective->summary.first);
    sum_then(collective, gathering->summaries, 1 + gathering->aggregators, run_round);
}

static void choose_way(struct collective *collective)
{
    struct file_transfer *transfer = &collective->transfer;
    struct gathering *gathering = &collective->gathering;
    if (summary_has_failure(&collective->summary)) {
        conclude(collective);
    } else if (gathering_pays(transfer, &collective->summary)) {
        gathering_init(gathering, transfer, &collective->summary);
        int64_t block_bytes = gathering->own_index < 0 ? 0 : gathering->block_bytes;
        collective->error = shuffle_new(transfer, block_bytes, &collective->shuffle);
        propose_round(collective);
    } else {
        collective->error = transfer_move_alone(transfer);
        compare_outcomes(collective);
    }
}

static void survey(struct collective *collective)
{
    collective->summary = collective->error ? SUMMARY_EMPTY : gathering_survey(&collective->transfer);
    sum_then(collective, &collective->summary, 1, choose_way);
}

static void describe_oldest(struct file *file, struct wait *wait)
{
    const struct collective *collective = oldest_of(file);
    wait_set_collective(wait, NULL, collective->sequence, NO_ROOT);
    sketch_add_context(wait, file->comm->team.context);
    struct request *awaited = collective->awaited;
    if (awaited && !awaited->is_complete)
        awaited->type->describe(awaited, wait);
    file_background_describe(file, wait);
}

static void describe(struct request *request, struct wait *wait)
{
    if (!request->is_complete)
        describe_oldest(CONTAINER_OF(request, struct collective, request)->transfer.file, wait);
}

static void destroy(struct request *request)
{
    free(CONTAINER_OF(request, struct collective, request));
}

struct request *file_collective_start(const struct file_transfer *transfer, struct error *error)
{
    static const struct request_type type = {.describe = describe, .destroy = destroy};
    struct file *file = transfer->file;
    struct collective *collective = memory_alloc(sizeof *collective);
    *collective = (struct collective){
        .sequence = file->collectives_begun++,
        .transfer = *transfer,
        .error = error,
        .task.run = run,
        .next_step = survey,
    };
    request_init(&collective->request, &type, &file->object);
    list_init(&collective->task.link);

    /* In atomic mode each member's access is one step of its own. It waits for its turn, so it is made here.
     */
    if (file->is_atomic) {
        collective->error = error ?: transfer_move_alone(&collective->transfer);
        collective->next_step = compare_outcomes;
    }
    list_append(&file->collectives, &collective->link);
    sketch_background_operations++;
    if (oldest_of(file) == collective)
        collective->next_step(collective);
    return &collective->request;
}

struct idleness {
    struct condition condition;
    struct file *file;
};

static bool is_idle(struct condition *condition)
{
    const struct file *file = CONTAINER_OF(condition, struct idleness, condition)->file;
    return list_is_empty(&file->collectives) && file->chores == 0;
}

static void describe_accesses(struct condition *condition, struct wait *wait)
{
    struct file *file = CONTAINER_OF(condition, struct idleness, condition)->file;
    if (list_is_empty(&file->collectives))
        file_background_describe(file, wait);
    else
        describe_oldest(file, wait);
}

void file_await_accesses(struct file *file)
{
    struct idleness idleness = {{.holds = is_idle, .describe = describe_accesses}, file};
    progress_wait(&idleness.condition);
}
