/* exam.h - what the examiner measures on one node, and the lines in which that travels to `keel check`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "doctor/check/clocks.h"

/* How far an examiner has come. */
enum exam_stage {
    EXAM_UNHEARD,
    EXAM_BEGUN,
    EXAM_MEASURED, /* all but the links */
    EXAM_JOINED,   /* MPI_Init has returned */
    EXAM_DONE,
};

enum link_state { LINK_WORKS, LINK_SILENT, LINK_BROKEN, LINK_CORRUPTS };

enum { MOST_CALLS = 3 }; /* a node calls so many partners, and is called by as many others */

/* What a node found by calling a partner. */
struct link {
    int partner;
    enum link_state state;
    int64_t round_trip; /* of a small message, at best */
    int64_t rate;       /* of large ones, at best */
    int64_t skew;       /* by which the partner's real-time clock is ahead, give or take half a round trip */
};

/* Times are in nanoseconds, sizes in bytes, and rates per second. A rate of 0 could not be measured. */
struct exam {
    enum exam_stage stage;
    struct clock_facts clocks[CLOCK_KINDS];
    int64_t clock_jump; /* of the real-time clock against the monotonic one */
    int64_t model;      /* a digest of the processor's name */
    int64_t online_cpus, usable_cpus;
    int64_t slowest_cpu, slowest_speed; /* in multiplications */
    int64_t memory, bandwidth;
    int64_t stray_load; /* in percent of one processor */
    int64_t preempted;  /* the percentage of its time that the examiner waited for a processor */
    int64_t locked_limit, descriptor_limit;
    int64_t working_error, temporary_error; /* errno values from writing a file there */
    int link_count;
    struct link links[MOST_CALLS];
};

/* Which of two measurements of a value counts. Noise only ever makes a node look worse than it is. */
enum keeping { KEEP_LATEST, KEEP_LEAST, KEEP_MOST };

struct measure {
    const char *name; /* in the examiner's lines, and in JSON */
    size_t offset;
    enum keeping keeping;
};

extern const struct measure exam_measures[];
extern const int exam_measure_count;

int64_t exam_value(const struct exam *exam, size_t offset);

/* Whether other work competed with the examiner, so that rates and round trips say little. */
bool exam_was_busy(const struct exam *exam);

/* The partners that `node` calls, near and far, so that no pair occurs twice. Returns how many. */
int exam_partners(int node, int node_count, int partners[MOST_CALLS]);

/* Prints what is new at the exam's stage. */
void exam_print_stage(const struct exam *exam, int node, FILE *stream);

/* Enters a line into its node's exam. False for any other line, such as a library may print. */
bool exam_take_line(struct exam exams[], int count, const char *line);

/* Keeps the better of each value. Links that were not tried again are dropped. */
void exam_merge(struct exam *kept, const struct exam *again);
