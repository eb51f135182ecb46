/* commission.h - the request to start a spawned job, and the answers to it.
 *
 * A rank writes it, the head of the family (launch/family/family.h) adds to it, and the new job's launcher
 * reads it from its standard input. It is a list of strings, each of which begins with its kind.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/numbers.h"

/* The hidden subcommand of `keel` that launches a spawned job. */
#define COMMISSION_SUBCOMMAND "spawned"

enum { COMMISSION_MOST_BYTES = 8 * MIB, COMMISSION_MOST_PROGRAMS = 10000, COMMISSION_MOST_RANKS = 1 << 20 };

enum clause {
    /* From the rank. */
    CLAUSE_RELEASE = 'A', /* of Keel. It comes first, and keeps this value in every release */
    CLAUSE_PORT,          /* at which the parents wait */
    CLAUSE_ORIGIN,        /* the rank's working directory */
    CLAUSE_PROGRAM,       /* begins a program, to which the next five belong */
    CLAUSE_ARGUMENT,
    CLAUSE_DIRECTORY,
    CLAUSE_SEARCH_PATH,
    CLAUSE_HOSTS,
    CLAUSE_RANKS, /* ends the program */

    /* From the head, in place of CLAUSE_HOSTS: a host's login name if it has one, its name, and how many of
     * the program's next ranks it gets. */
    CLAUSE_SEAT_USER,
    CLAUSE_SEAT_HOST,
    CLAUSE_SEAT_RANKS,

    /* From the head: what the job takes over from the user's command line. */
    CLAUSE_NUMBER,
    CLAUSE_UNIVERSE_SIZE,
    CLAUSE_RELATIVES, /* how many ranks the family has without this job */
    CLAUSE_VARIABLE,
    CLAUSE_NO_ENVIRONMENT,
    CLAUSE_START_METHOD,
    CLAUSE_START_PROGRAM,
    CLAUSE_CPU_LIST,
    CLAUSE_SURVIVES,
    CLAUSE_LABEL_STYLE,
    CLAUSE_KILL_AFTER,
    CLAUSE_IDENTITY, /* in the history of nodes */

    /* From whoever starts the launcher: descriptors that it inherits. */
    CLAUSE_HEAD_FD,
    CLAUSE_PATRON_FD,
    CLAUSE_OUTPUT_LOCK_FD,
    CLAUSE_UNBIND, /* its processors are those of one rank of a foreign launcher */
};

/* A zeroed one is empty. */
struct commission {
    char *bytes;
    size_t length;
};

void commission_add(struct commission *commission, enum clause clause, const char *text);
void commission_add_number(struct commission *commission, enum clause clause, int64_t number);
void commission_clear(struct commission *commission);

/* The entry after `entry`, the first one after NULL, and NULL after the last. */
const char *commission_next(const struct commission *commission, const char *entry);

static inline enum clause commission_clause(const char *entry)
{
    return (enum clause)entry[0];
}

static inline const char *commission_text(const char *entry)
{
    return entry + 1;
}

int64_t commission_number(const char *entry);

/* To a new file in memory, and from one. */
struct error *commission_store(const struct commission *commission, int *fd);
struct error *commission_load(int fd, struct commission *commission);

/* Starts `keel` on it. The launcher inherits the descriptors of `kept`, which ends with -1. `flags` are for
 * posix_spawn(). */
struct error *commission_launch(const struct commission *commission, const char *keel, const int kept[],
                                short flags, pid_t *pid);

enum spawn_result {
    SPAWN_STARTED, /* every rank has met the parents */
    SPAWN_REFUSED, /* none is left, and `error` says why */
    SPAWN_ENDED,   /* only to a patron, after SPAWN_STARTED: all is over, and any failure has been reported */
};

struct spawn_answer {
    enum spawn_result result;
    int status;
    struct error error;
};

/* Frees the error. */
struct spawn_answer spawn_refusal(struct error *error);
