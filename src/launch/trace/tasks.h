/* tasks.h - what lib/keel/tracer can be asked. Its one argument is the task, and its input is a file.
 *
 * It writes records as it goes, so that what it has learned is not lost when it runs out of time.
 */
#pragma once

#include "base/last_words.h"
#include "launch/trace/locate.h"

/* In: a struct dying_process, whose socket is TASK_LINE_FD. Out: ever more detailed struct backtraces. */
#define TASK_BACKTRACE "backtrace"

/* In: an array of struct whereabouts. Out: a struct located for each that it can answer. */
#define TASK_LOCATE "locate"

enum { TASK_LINE_FD = 3 };

struct dying_process {
    pid_t pid;
    struct last_words words;
};

struct located {
    int question;
    struct source_place place;
};
