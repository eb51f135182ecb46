/* inspection.h - finding out, from the messages that nobody has received, that members are in different
 * calls.
 *
 * It is for waits that drag on (msg/stall.h), so calls that agree do not pay for it.
 */
#pragma once

#include <stdbool.h>

/* Ends one waiting execution that another member's call contradicts, and says whether there was one. */
bool inspection_run(void);
