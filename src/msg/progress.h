/* progress.h - moving everything along, and the one function that waits. */
#pragma once

#include <stdbool.h>

#include "base/board.h"
#include "base/list.h"

/* What a blocking call waits for. Embed it in a struct that holds the particulars. */
struct condition {
    bool (*holds)(struct condition *condition);
    /* Adds all processes that could make it hold, and see msg/sketch.h. Called before each sleep. */
    void (*describe)(struct condition *condition, struct wait *wait);
    const bool *flag; /* instead of `holds`, where that would only read one */
};

/* Makes progress until the condition holds: spins briefly, then sleeps until woken. Other threads run in the
 * library meanwhile. Whoever makes a condition true by other means than a message or request_complete()
 * calls board_wake() on the waiter's slot. */
void progress_wait(struct condition *condition);

/* For a call that tests and has found nothing: makes one round of progress, and says whether anything moved.
 */
bool progress_poll(void);

/* Makes one round of progress and says whether the condition holds. */
bool progress_test(struct condition *condition);

/* A receive may be the program's last call for a long time, and its sender waits for the answer. So this
 * stays a short while for answers that are about to leave. It keeps the lock, runs no task, and says whether
 * anything moved. */
bool progress_see_answers_off(void);

/* Tells a program that polls apart from one that is stuck, when no packet has moved. */
void progress_note_movement(void);

/* Work for an upper layer to do at the end of the present or next round of progress. Unlike a request's
 * on_complete, `run` may start sends and receives. It may not wait. */
struct task {
    struct list link; /* list_init() it once */
    void (*run)(struct task *task);
};

/* Has the task run once. Asking again before it runs changes nothing. */
void progress_defer(struct task *task);

/* The same for a task that may call one of the program's functions, which the attendant must not. */
void progress_defer_to_program(struct task *task);

/* For the attendant: makes a round of progress, and says whether anything moved. If not, it sleeps until
 * woken, for at most so long. */
bool progress_attend(int64_t nap_nanoseconds);

/* Whether some thread sleeps until there is progress to make. */
bool progress_has_sleepers(void);
