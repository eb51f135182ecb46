/* merge.h - joining the ranks' output so that no line holds the text of two ranks.
 *
 * While one rank's line is unfinished on the screen, as a prompt is, the others' output waits for its end:
 * for a second at most, after which the line is broken. Nothing else is ever added, except labels, so the
 * output of a single rank arrives byte for byte.
 */
#pragma once

#include <event2/buffer.h>

#include "base/error.h"
#include "launch/protocol.h"

enum label_style {
    LABEL_NONE,
    LABEL_SLURM,    /* "3: " */
    LABEL_MPICH,    /* "[3] " */
    LABEL_OPEN_MPI, /* "[1,3]<stdout>:" */
};

/* The labels and notices of a spawned job bear its number. */
void merge_open(enum label_style style, int job_size, int spawn_number);

/* Takes the bytes, and in time passes them to the writer. */
void merge_add(const struct piece_header *header, struct evbuffer *bytes);

/* Keel's own words, for standard error. */
void merge_add_notice(struct error notice);

/* Passes on whatever is still waiting. */
void merge_flush(void);

/* Whether standard error stands in the middle of a line. */
bool merge_is_error_line_open(void);

/* Counts a rank's piece before it is added. False for one that has been here already. */
bool merge_admit(const struct piece_header *header);
