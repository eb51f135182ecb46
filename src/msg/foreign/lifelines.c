#include "msg/foreign/lifelines.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/unshared.h"
#include "msg/bulletin.h"
#include "transport/jobs.h"

enum { NOBODY = -1 };

struct lifeline {
    struct list link;
    struct watched socket;
    int process; /* that this one watches; NOBODY at the end that is watched */
    bool stands_for_job;
    bool has_said_farewell;
};

static void mourn(struct task *task);

static struct gate gate;
static bool is_offered;
static struct list whole = {&whole, &whole};
static struct list broken = {&broken, &broken};
static struct task mourning = {{&mourning.link, &mourning.link}, mourn};

static void mourn(struct task *task)
{
    (void)task;
    while (!list_is_empty(&broken)) {
        struct lifeline *lifeline = CONTAINER_OF(broken.next, struct lifeline, link);
        struct ranks gone = {0};
        if (lifeline->stands_for_job)
            ranks_append_all(&gone, &jobs_owner_of(lifeline->process)->met);
        else if (lifeline->process != NOBODY)
            ranks_append(&gone, lifeline->process);
        if (gone.size > 0)
            bulletin_note_gone(&gone, !lifeline->has_said_farewell);
        ranks_clear(&gone);
        list_remove(&lifeline->link);
        free(lifeline);
    }
}

static void cut(struct lifeline *lifeline)
{
    watchlist_remove(&lifeline->socket);
    unshared_close(lifeline->socket.fd);
}

static void on_news(struct watched *socket)
{
    struct lifeline *lifeline = CONTAINER_OF(socket, struct lifeline, socket);
    char farewell = 0;
    ssize_t count = recv(socket->fd, &farewell, 1, 0);
    if (count < 0 && errno == EAGAIN)
        return;
    lifeline->has_said_farewell = count == 1;
    cut(lifeline);
    list_remove(&lifeline->link);
    list_append(&broken, &lifeline->link);
    progress_defer(&mourning);
}

static struct error *add(int fd, int process, bool stands_for_job)
{
    struct lifeline *lifeline = memory_alloc(sizeof *lifeline);
    *lifeline =
        (struct lifeline){.socket = {fd, on_news}, .process = process, .stands_for_job = stands_for_job};
    struct error *error = watchlist_add(&lifeline->socket);
    if (error) {
        close(fd);
        free(lifeline);
    } else {
        unshared_add(fd);
        list_append(&whole, &lifeline->link);
    }
    return error;
}

/* If anything fails here, the guest finds its socket closed and tells of it. */
static void on_guest(struct gate *own, int fd)
{
    struct error *error = add(fd, NOBODY, false);
    if (!error)
        send(fd, own->pass.countersign, sizeof own->pass.countersign, MSG_NOSIGNAL);
    error_free(error);
}

/* Left in the queue, they would wait until their time is up. */
static void turn_callers_away(struct gate *own)
{
    own->loss = own->refusal;
    gate_close(own);
    is_offered = false;
}

struct error *lifelines_offer(struct gate_pass *pass)
{
    struct error *error = is_offered ? NULL : gate_open(&gate, on_guest);
    gate.on_refusal = turn_callers_away;
    is_offered = !error;
    gate.loss = 0;
    *pass = gate.pass;
    return error;
}

struct error *lifelines_check_offer(void)
{
    return gate.loss ? error_os(MPI_ERR_OTHER, gate.loss, "cannot accept the other job's connections") : NULL;
}

struct error *lifelines_tie(int process, bool stands_for_job, const struct site *site,
                            const struct gate_pass *pass)
{
    int fd = -1;
    struct error *error = wire_dial(site, pass, clock_now() + settings.connect_seconds * SECOND, NULL, &fd);
    if (!error)
        return add(fd, process, stands_for_job);
    error_within(error, "cannot reach %s at TCP port %d of %s", jobs_name_of(process).text, pass->port,
                 site->host);
    return error_cure(error, "see whether that job has died, or look for a firewall between the hosts");
}

/* A session may yet meet the job again, if that has not heard our farewell. */
static void stop_watching(struct other_job *other)
{
    other->is_watched = false;
    ranks_clear(&other->watched);
}

void lifelines_teardown(void)
{
    for (struct list *at = whole.next; at != &whole; at = at->next) {
        struct lifeline *lifeline = CONTAINER_OF(at, struct lifeline, link);
        if (lifeline->process == NOBODY)
            send(lifeline->socket.fd, "", 1, MSG_NOSIGNAL);
        else
            stop_watching(jobs_owner_of(lifeline->process));
        cut(lifeline);
    }
    list_free_items(&whole);
    list_free_items(&broken);
    list_remove(&mourning.link);
    if (is_offered)
        gate_close(&gate);
    is_offered = false;
}
