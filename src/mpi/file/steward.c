#include "mpi/file/steward.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/wrap.h"
#include "msg/attendant.h"
#include "msg/bulletin.h"
#include "msg/msg.h"
#include "msg/progress.h"
#include "msg/sketch.h"

enum { PETITION_TAG = 0, STEWARD_RANK = 0, NOBODY_DEAD = -1 };

struct answer {
    int64_t pointer;
    int64_t dead_rank; /* whose claim is in the way */
};

struct claimant {
    struct list link;
    int rank, answer_tag;
    struct claim claim;
    bool is_granted;
};

struct steward {
    struct comm *comm;
    struct task task;
    struct request *receive;
    struct petition petition;
    int64_t pointer;
    struct list claimants; /* oldest first */
};

static void forget_answer(struct request *send)
{
    free(send->listener);
    request_free_later(send);
}

static void send_answer(struct steward *steward, int rank, int tag, int dead_rank)
{
    struct answer *answer = memory_alloc(sizeof *answer);
    *answer = (struct answer){steward->pointer, dead_rank};
    struct buffer data = buffer_of_bytes(answer, sizeof *answer);
    request_listen(msg_isend(&steward->comm->team, rank, tag, &data, SEND_STANDARD), forget_answer, answer);
}

static struct claimant *claimant_at(struct list *link)
{
    return CONTAINER_OF(link, struct claimant, link);
}

static void dismiss(struct claimant *claimant)
{
    list_remove(&claimant->link);
    free(claimant);
}

/* The oldest claimant whose claim conflicts with this one's, or NULL. */
static struct claimant *find_obstacle(struct steward *steward, struct claimant *claimant)
{
    for (struct list *at = steward->claimants.next; at != &claimant->link; at = at->next)
        if (claims_conflict(claimant_at(at)->claim, claimant->claim))
            return claimant_at(at);
    return NULL;
}

static void judge(struct steward *steward, struct claimant *claimant)
{
    if (claimant->is_granted)
        return;
    const struct claimant *obstacle = find_obstacle(steward, claimant);
    if (!obstacle) {
        claimant->is_granted = true;
        send_answer(steward, claimant->rank, claimant->answer_tag, NOBODY_DEAD);
    } else if (fate_has_ended(&steward->comm->team, obstacle->rank)) {
        send_answer(steward, claimant->rank, claimant->answer_tag, obstacle->rank);
        dismiss(claimant);
    }
}

static void judge_all(struct steward *steward)
{
    for (struct list *at = steward->claimants.next, *next = NULL; at != &steward->claimants; at = next) {
        next = at->next; /* NOLINT(clang-analyzer-unix.Malloc): a dismissed claimant has left the list */
        judge(steward, claimant_at(at));
    }
}

static void admit(struct steward *steward, int rank, const struct petition *petition)
{
    struct claimant *claimant = memory_alloc(sizeof *claimant);
    *claimant = (struct claimant){.rank = rank, .answer_tag = petition->answer_tag, .claim = petition->claim};
    list_append(&steward->claimants, &claimant->link);
    judge(steward, claimant);
}

static void release(struct steward *steward, int rank)
{
    struct list *at = steward->claimants.next;
    while (claimant_at(at)->rank != rank)
        at = at->next;
    dismiss(claimant_at(at));
    judge_all(steward);
}

static void serve(struct steward *steward, int rank, const struct petition *petition)
{
    if (petition->kind == PETITION_CLAIM) {
        admit(steward, rank, petition);
        return;
    }
    send_answer(steward, rank, petition->answer_tag, NOBODY_DEAD);
    if (petition->kind == PETITION_ADVANCE)
        steward->pointer += petition->value;
    else if (petition->kind == PETITION_SET)
        steward->pointer = petition->value;
    else
        release(steward, rank);
}

static void wake(struct request *receive)
{
    struct steward *steward = receive->listener;
    progress_defer(&steward->task);
}

static void await_petition(struct steward *steward)
{
    struct buffer data = buffer_of_bytes(&steward->petition, sizeof steward->petition);
    steward->receive = msg_irecv(&steward->comm->team, MPI_ANY_SOURCE, PETITION_TAG, &data);
    request_listen(steward->receive, wake, steward);
}

static void run(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, task);
    struct status status;
    struct error *death = request_take_outcome(steward->receive, &status);
    request_free(steward->receive);
    if (death) {
        error_free(death);
        fate_acknowledge(&steward->comm->fate, INT_MAX);
        judge_all(steward);
    } else {
        serve(steward, status.source, &steward->petition);
    }
    await_petition(steward);
}

struct error *steward_start(struct comm *comm, struct steward **started)
{
    struct error *error = attendant_hire();
    if (error)
        return error;
    struct steward *steward = memory_alloc(sizeof *steward);
    *steward = (struct steward){.comm = comm, .task.run = run};
    list_init(&steward->task.link);
    list_init(&steward->claimants);
    sketch_background_operations++;
    await_petition(steward);
    *started = steward;
    return NULL;
}

void steward_stop(struct steward *steward)
{
    struct request *receive = steward->receive;
    receive->on_complete = NULL;
    list_remove(&steward->task.link);
    if (!receive->is_complete)
        receive->type->cancel(receive);
    error_free(request_finish(receive, NULL));
    list_free_items(&steward->claimants);
    free(steward);
    sketch_background_operations--;
    attendant_dismiss();
}

struct error *steward_ask(struct comm *comm, struct petition petition, int64_t *before)
{
    /* Each thread gets the answer to its own petition. */
    static int last_tag = WRAP_START & INT_MAX;
    last_tag = last_tag % (INT_MAX - 1) + 1;
    petition.answer_tag = last_tag;

    struct answer answer;
    struct buffer question = buffer_of_bytes(&petition, sizeof petition);
    struct buffer reply = buffer_of_bytes(&answer, sizeof answer);
    struct request *receive = msg_irecv(&comm->team, STEWARD_RANK, petition.answer_tag, &reply);
    struct error *error = msg_send(&comm->team, STEWARD_RANK, PETITION_TAG, &question, SEND_STANDARD);
    error = error_first(error, request_finish(receive, NULL));
    if (error)
        return error;
    if (answer.dead_rank != NOBODY_DEAD)
        return bulletin_death_error(ranks_at(&comm->group->ranks, (int)answer.dead_rank));
    if (before)
        *before = answer.pointer;
    return NULL;
}
