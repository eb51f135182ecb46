#include "mpi/window/waits.h"

#include "base/memory.h"
#include "msg/bulletin.h"
#include "msg/sketch.h"

static void add_window(const struct win *win, struct wait *wait)
{
    if (wait->subject == SUBJECT_OTHER && !wait->has_context)
        wait->subject = SUBJECT_WINDOW;
    sketch_add_context(wait, win->team.context);
}

void waits_add_member(const struct win *win, int rank, struct wait *wait)
{
    add_window(win, wait);
    wait_add_span(wait, window_process(win, rank), window_process(win, rank));
}

void waits_add_server(const struct win *win, int rank, struct wait *wait)
{
    waits_add_member(win, rank, wait);
    wait->heeds_everyone = true;
}

bool waits_is_dead(const struct win *win, int rank)
{
    return unlikely(fate_is_clouded) && bulletin_is_dead(window_process(win, rank));
}

struct error *waits_check_alive(const struct win *win, int rank)
{
    return waits_is_dead(win, rank) ? bulletin_death_error(window_process(win, rank)) : NULL;
}

/* One-sided work leaves no trace in the engine, which must not take the rank for stuck. */
void waits_make_progress(struct win *win)
{
    enum { CALLS_PER_IDLE_PROGRESS = 64 };
    win->calls_until_progress = progress_poll() ? 1 : CALLS_PER_IDLE_PROGRESS;
    progress_note_movement();
}

struct message_wait {
    struct condition condition;
    const struct win *win;
    struct request *request;
};

static void describe_message(struct condition *condition, struct wait *wait)
{
    const struct message_wait *waiting = CONTAINER_OF(condition, struct message_wait, condition);
    add_window(waiting->win, wait);
    waiting->request->type->describe(waiting->request, wait);
}

struct error *waits_finish(const struct win *win, struct request *request)
{
    struct message_wait waiting = {
        {.flag = &request->is_complete, .describe = describe_message}, win, request};
    progress_wait(&waiting.condition);
    struct error *error = request_take_outcome(request, NULL);
    request_free(request);
    return error;
}

static void describe_transfer(struct request *request, struct wait *wait)
{
    const struct win *win = CONTAINER_OF(request->owner, struct win, object);
    waits_add_server(win, CONTAINER_OF(request, struct transfer, request)->rank, wait);
}

static void destroy_transfer(struct request *request)
{
    free(CONTAINER_OF(request, struct transfer, request));
}

struct transfer *transfer_new(struct win *win, int rank)
{
    static const struct request_type type = {.describe = describe_transfer, .destroy = destroy_transfer};
    struct transfer *transfer = memory_alloc(sizeof *transfer);
    request_init(&transfer->request, &type, &win->object);
    transfer->rank = rank;
    transfer->unfinished = 1;
    return transfer;
}

void transfer_finish_part(struct transfer *transfer, struct error *error)
{
    transfer->request.error = error_first(transfer->request.error, error);
    if (--transfer->unfinished == 0)
        request_complete(&transfer->request);
}
