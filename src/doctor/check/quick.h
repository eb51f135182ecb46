/* quick.h - the checks of this node that are cheap enough for every launch. */
#pragma once

#include "doctor/check/finding.h"

/* Adds what is wrong with the clocks, and with the temporary directory (NULL for /tmp). Only faults that need
 * no other node to compare with are found. A clock is measured again before it is accused.
 *
 * A healthy node takes some tens of microseconds. A clock that ticks in milliseconds takes a few ticks. */
void quick_check(const char *temporary_directory, struct findings *findings);
