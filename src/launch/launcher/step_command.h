/* step_command.h - how a site's launcher is told to start one relay on each host, and to leave the rest to
 * us. */
#pragma once

#include "launch/plan.h"

struct step_command {
    struct words arguments, environment;
    bool identifies_by_name; /* a relay announces its host's name, or else its position in the list */
    const char *lost_task;   /* a pattern for the line in which the launcher says that a relay has ended */
};

/* `host_file` lists the plan's hosts, one to a line. The caller clears the two lists. */
struct step_command step_command_make(const struct plan *plan, const char *host_file);
