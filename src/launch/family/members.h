/* members.h - the head's side of a family: the launchers of the spawned jobs. See family.h. */
#pragma once

#include "launch/family/family.h"
#include "launch/family/testament.h"

void members_open(const struct plan *plan, const struct commission *legacy,
                  const struct family_events *events);

/* Takes a FRAME_SPAWN of the head's own job. */
void members_start(struct evbuffer *request);

/* From the head's own job. */
void members_free_own_seat(int rank);
void members_free_own_seats(void);
void members_avoid_host(const char *name);
void members_note_extinction(const struct failure *failure);

/* A launcher that is no head has no members, and may call these all the same. */
void members_end(enum ending ending);
void members_cancel(void);
void members_signal(int signal);

bool members_are_gone(void);
bool members_include_started(void);

/* Hangs up on those that are left, and waits for their end. */
void members_close(void);

/* Of the member that had this failure, or NULL if it left none. */
const struct testament *members_testament(const struct failure *failure);
