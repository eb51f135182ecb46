/* charge.h - what is held against a node, as a phrase that can follow its name and a colon. */
#pragma once

#include "doctor/check/finding.h"
#include "doctor/history/history.h"
#include "launch/plan.h"

struct charge {
    char cause[32]; /* empty if there is none */
    char text[400];
};

struct charge charge_of_fault(const struct finding *fault);
struct charge charge_of_absence(const struct error *absence);
struct charge charge_of_record(const struct node_record *record);

/* Enters it in the history. A job counts once against a node, however often it finds the fault. */
void charge_record(const struct charge *charge, const char *host);

/* The history of the plan's hosts. The caller clears it. */
struct history charge_recall(const struct plan *plan);
