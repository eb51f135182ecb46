/* family.h - a job and all that were spawned from it, as one launcher sees them.
 *
 *     keel run (the head) -+- its own tree of agents
 *                          +- keel spawned (a member) - its tree of agents
 *                          +- keel spawned ...
 *
 * Every job has a launcher of its own, and all run on one host. Whichever job spawns, the head chooses the
 * hosts and starts the member. It passes signals on, ends all jobs when one fails, and prints the one
 * report. Until a spawned job has met its parents, its failure is only the answer to MPI_Comm_spawn.
 *
 * The ranks of different jobs hear of each other's deaths and revocations as any connected jobs do.
 *
 * A rank that has no agent starts the launcher itself, and is its *patron*. That launcher is then a head.
 *
 * Death: a launcher that loses its head or its patron ends its job.
 */
#pragma once

#include "base/commission.h"
#include "doctor/report.h"
#include "launch/channel.h"
#include "launch/failure.h"
#include "launch/plan.h"

/* The descriptors that a spawned job's launcher has inherited, or -1. It has a head or a patron. */
struct kinship {
    int head_fd, patron_fd;
};

struct family_events {
    void (*on_failure)(struct failure failure); /* of a member, whose number it bears */
    void (*on_ending)(enum ending ending, bool is_cancelled);
    void (*on_member_gone)(void);
};

/* `kinship` is NULL for the user's own job. A head adds `legacy` to every commission. */
void family_open(const struct plan *plan, const struct kinship *kinship, const struct commission *legacy,
                 const struct family_events *events);

/* FRAME_SPAWN and FRAME_ARRIVED, from this job's agents. */
void family_take_frame(enum frame_kind kind, struct evbuffer *body);

/* What happens in this job. A failure is the one that its report would now be about. */
void family_note_failure(const struct failure *failure);
void family_note_death(int rank);
void family_note_lost_host(const char *name);
void family_note_done(void);

/* Whether this is a spawned job that has yet to meet its parents. */
bool family_is_starting(void);

/* For a job that survives: whether the program would go on without any of its ranks. */
bool family_has_heirs(void);

/* All of this job's ranks have died, and it has heirs. If they all die too, this is the family's failure. */
void family_note_extinction(const struct failure *failure);

/* Waits for the members, which are told to hurry. If a member's failure leads, replaces the report. */
void family_close(const struct failure *failure, struct report *report);

/* Hands the report on, if it is not for this launcher to print, and says whether it did. */
bool family_pass_report(const struct report *report, bool has_failed);

/* The launcher's last act. */
void family_leave(int status);

/* Instead of all the above, for a spawned job that cannot even be planned. Frees the error. */
void family_refuse(const struct kinship *kinship, struct error *error);
