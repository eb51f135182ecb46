/* examiner.h - the measurements of `keel check`. Each fills in its part of the exam, and judges nothing. */
#pragma once

#include <sched.h>

#include "doctor/check/exam.h"

enum { MOST_CPUS = 8192 };

/* The processors that this process may use. */
struct cpus {
    int count;
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
};

/* Counts, the processor's model, memory and limits. */
void inventory_take(struct exam *exam, struct cpus *cpus);

/* Watches the processors for a moment, while the examiner itself sleeps. */
void load_measure(struct exam *exam, const struct cpus *cpus);

/* Each processor's speed, their bandwidth together, and whether they agree on the time. */
void processors_measure(struct exam *exam, const struct cpus *cpus);

/* Writes and removes a file. Returns an errno value, which is ETIMEDOUT if the file system hangs. */
int directory_try(const char *directory);

/* After MPI_Init: calls this node's partners, and answers its callers meanwhile. */
void fabric_measure(struct exam *exam);

/* Goes on answering until every caller has finished, which a faulty one never does. */
void fabric_see_callers_off(void);
