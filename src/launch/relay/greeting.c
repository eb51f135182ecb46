#include "launch/relay/greeting.h"

#include <stdlib.h>
#include <string.h>

#include "base/random_name.h"

#define GREETING "keel-agent-greets "
#define ANNOUNCEMENT "keel-agent-waits "

/* Frames hold structures as they lie in memory, so both ends must be of one release. */
#define RELEASE KEEL_VERSION " "

void greeting_send(int fd, const char *answer)
{
    dprintf(fd, "\n" GREETING RELEASE "%s\n", answer ? answer : "");
}

/* The rest of the text after a prefix, or NULL. */
static const char *after(const char *prefix, const char *text)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

enum greeting greeting_read(const char *line, const char *answer)
{
    const char *release = after(GREETING, line);
    if (!release)
        return GREETING_NONE;
    const char *given = after(RELEASE, release);
    if (!given)
        return GREETING_OF_OTHER_RELEASE;
    bool is_known =
        !answer || (strlen(given) == PASSWORD_DIGITS && random_name_matches(given, answer, PASSWORD_DIGITS));
    return is_known ? GREETING_GOOD : GREETING_OF_STRANGER;
}

void greeting_announce(const char *identity, const struct contact *contact)
{
    dprintf(STDOUT_FILENO, ANNOUNCEMENT "%s %s %s %s %s\n", identity, contact->address, contact->port,
            contact->call, contact->answer);
}

bool greeting_read_announcement(const char *line, char identity[IDENTITY_ROOM], struct contact *contact)
{
    const char *start = strstr(line, ANNOUNCEMENT); /* a label may come first */
    return start && sscanf(start, ANNOUNCEMENT "%255s %64s %7s %32s %32s", identity, contact->address,
                           contact->port, contact->call, contact->answer) == 5;
}
