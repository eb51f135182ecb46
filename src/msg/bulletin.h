/* bulletin.h - the engine's ear for the job's news (base/news.h), and its memory of who is dead. */
#pragma once

#include "base/error.h"
#include "base/ranks.h"
#include "msg/progress.h"

/* The processes that this one has heard to be dead, in the order heard. A live one is never among them, and
 * every survivor hears of every death sooner or later. */
extern struct ranks bulletin_dead;

bool bulletin_is_dead(int process);

/* A new MPIX_ERR_PROC_FAILED that names the process. */
COLD struct error *bulletin_death_error(int process);

/* Foreign processes have died, or else have been through MPI_Finalize. Traffic with them ends either way, but
 * only a death joins bulletin_dead and troubles their communicators' other traffic. For a task. */
void bulletin_note_gone(const struct ranks *processes, bool have_died);

/* Has the task run after each batch of deaths or farewells from now on. There is room for one task. */
void bulletin_on_death(struct task *task);

/* For each round of progress: acts on what is new, and says whether anything was. */
bool bulletin_read(void);

/* The last barrier of a job that survives. Makes progress until every rank has called it or is dead. */
void bulletin_await_parting(void);
