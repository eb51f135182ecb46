/* suspects.h - the hosts that the job runs on although something is held against them. */
#pragma once

#include "doctor/report.h"
#include "launch/plan.h"
#include "launch/protocol.h"

/* Looks the hosts up in the history, and warns of repeat offenders. Call it after merge_open(). */
void suspects_open(const struct plan *plan);

/* Warns of what an agent's quick checks have found, and records it. */
void suspects_note_fault(const struct node_fault *found);

/* Adds a line if the report's node is one of them. */
void suspects_mention(struct report *report);
