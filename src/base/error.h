/* error.h - what went wrong, said where the cause is known.
 *
 * A function that can fail returns `struct error *`, NULL on success. Whoever receives an error owns it:
 * it passes it up, or frees it. Rank, host and MPI call are added further up.
 */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"
#include "base/constants.h"

struct object;
struct shortage;

struct error {
    int code;             /* an error class of the standard ABI, or a code that the program added */
    char cause[32];       /* a stable id such as "message-truncated", or empty */
    char message[768];    /* the facts, with numbers; lower case, no full stop */
    char cure[256];       /* what to try, or empty */
    bool keeps_code;      /* the code came from the program, and goes back to it as it is */
    bool is_shortage;     /* the system has said what ran out, so that cause and cure are settled */
    bool may_be_echo;     /* of another rank's failure, which is the one to report if it is fatal too */
    int dead_process;     /* the one that an MPIX_ERR_PROC_FAILED is about; or -1 */
    struct object *owner; /* see error_blame() */
};

COLD PRINTF_LIKE(2)
    __attribute__((returns_nonnull)) struct error *error_new(int code, const char *format, ...);

/* As error_new(), followed by the system's words for the errno value `number`. If that tells of a
 * shortage, the error has its cause and cure. */
COLD PRINTF_LIKE(3)
    __attribute__((returns_nonnull)) struct error *error_os(int code, int number, const char *format, ...);

/* As error_os(), for a process or thread that could not be started. */
COLD PRINTF_LIKE(3) __attribute__((returns_nonnull)) struct error *error_of_task(int code, int number,
                                                                                 const char *format, ...);

/* These two return `error`. They leave a shortage as it is: the caller's guess would mislead. */
PRINTF_LIKE(2)
__attribute__((returns_nonnull)) struct error *error_cure(struct error *error, const char *format, ...);
__attribute__((returns_nonnull)) struct error *error_cause(struct error *error, const char *cause);

/* Gives `error` the cause and cure of a shortage, unless that is NULL, and returns it. */
struct error *error_from_shortage(struct error *error, const struct shortage *shortage);

/* For an error that retells `inner`: if that is a shortage, so is this. Returns `error`. */
struct error *error_inherit_shortage(struct error *error, const struct error *inner);

/* For an error that another rank's failure may have brought about. Returns `error`. */
struct error *error_as_echo(struct error *error);

/* Puts "PLACE: " before the message. Returns `error`, which may be NULL. */
PRINTF_LIKE(2) struct error *error_within(struct error *error, const char *format, ...);

__attribute__((returns_nonnull)) struct error *error_copy(const struct error *error);

/* Names the object whose error handler hears of this, where the call's arguments no longer can: a failed
 * request is freed before its error is raised. The error keeps `owner`, which may be NULL, alive. */
struct error *error_blame(struct error *error, struct object *owner);

void error_free(struct error *error);

/* The earlier of two outcomes that is an error. The other is freed. */
struct error *error_first(struct error *earlier, struct error *later);

/* Prints the error on standard error, as "keel: message   [cause]" and "  try:    cure". */
void error_print(const struct error *error);

/* Ends the process, for a failure that no caller could handle. */
COLD _Noreturn void error_die(const struct error *error);

/* Replaces what error_die() does, which is to print the error and exit with status 1. */
void error_on_death(void (*handler)(const struct error *error));
