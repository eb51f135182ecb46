/* greeting.h - the lines of text with which a relay makes itself known, before frames flow.
 *
 * They are told from whatever else a shell's start-up file or a site's launcher prints by their first word.
 */
#pragma once

#include "launch/plan.h"

/* The hidden subcommand of `keel` that runs a relay. */
#define RELAY_SUBCOMMAND "agent"

/* To the parent. `answer` is the contact's, or NULL over a remote shell. */
void greeting_send(int fd, const char *answer);

enum greeting { GREETING_NONE, GREETING_GOOD, GREETING_OF_OTHER_RELEASE, GREETING_OF_STRANGER };

enum greeting greeting_read(const char *line, const char *answer);

enum { IDENTITY_ROOM = 256 };

/* To the launcher, on standard output. `identity` is what the site's launcher calls this host. */
void greeting_announce(const char *identity, const struct contact *contact);

/* False for any other line. */
bool greeting_read_announcement(const char *line, char identity[IDENTITY_ROOM], struct contact *contact);
