/* removal.h - taking files out of the history. Those of a later version are never touched. */
#pragma once

#include "base/error.h"

/* Removes aged incidents, damaged files as old, and temporary files that their writers left a day ago.
 * It leaves files with unknown fields, and what it may not remove. */
void history_prune(void);

/* The same, unless some process has done so within a day. */
void history_prune_daily(void);

/* Removes all incidents of these nodes, and adds to `*removed` those that still counted. */
struct error *history_forget(const char *const names[], int count, int *removed);
