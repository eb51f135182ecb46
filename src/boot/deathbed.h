/* deathbed.h - the rank's end of base/last_words.h: showing its stack to the agent before it dies.
 *
 * Threads: any. Only the first caller is heard, and the others wait for it.
 * Signals: deathbed_speak() is safe in a handler.
 */
#pragma once

#include <stdbool.h>

#include "base/last_words.h"

/* Notes the way to the agent, for this process and not for those that it forks. False if there is none. */
bool deathbed_prepare(void);

/* Returns when the agent has seen enough, or has taken too long. */
void deathbed_speak(const struct last_words *words);

/* The same, for the calls that led here. */
void deathbed_show_callers(void);
