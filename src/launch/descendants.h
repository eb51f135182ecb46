/* descendants.h - leaving no process behind.
 *
 * Process groups and sessions can be left; parentage cannot. A subreaper inherits every orphan below it, so
 * killing its children until it has none kills them all.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Makes the caller the parent of orphans among its descendants, and lets it see their exits. */
void descendants_adopt(void);

/* Kills and reaps them all, except children in the session `spared` (0 for none) and those of another user.
 */
void descendants_kill(pid_t spared);

/* For one that is not a child, and that its own parent may never reap. */
bool descendants_has_ended(pid_t pid);
