/* answer.h - a host's answer to a roll call: one line, with the fault that its quick checks find, if any. */
#pragma once

#include "doctor/check/finding.h"
#include "launch/relay/greeting.h"

/* The hidden subcommand of `keel` that answers. */
#define ANSWER_SUBCOMMAND "roll-call"

struct answer {
    char identity[IDENTITY_ROOM]; /* what the site's launcher calls the host; empty over a remote shell */
    bool has_fault;
    struct finding fault;
};

/* That of this host. */
struct answer answer_make(void);

/* Prints it, with the value of the variable, which may be NULL, for an identity. */
void answer_print(const char *identity_variable);

/* False for any other line. */
bool answer_read(const char *line, struct answer *answer);
