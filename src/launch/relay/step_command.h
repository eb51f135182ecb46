/* step_command.h - how a site's launcher is told to start one relay on each host, and to leave the rest to
 * us. */
#pragma once

#include "launch/keystore.h"
#include "launch/plan.h"

struct step_command {
    struct words arguments, environment;
    bool identifies_by_name;  /* a relay announces its host's name, or else its position in the list */
    const char *lost_task;    /* a pattern for the line in which the launcher says that a relay has ended */
    const char *lost_message; /* one for complaints after which a second step may succeed; or NULL */
};

/* Runs a hidden subcommand of `keel` on each of the plan's hosts. The caller clears the two lists. */
struct step_command step_command_make(const struct plan *plan, const char *subcommand);

/* The number of each node, as an int, under the identity that its task will give. */
struct keystore step_command_list_identities(const struct step_command *command, const struct plan *plan);
