/* refusals.h - what other launchers offer and Keel does not, each with what to do instead.
 *
 * To pass over one of these would lose output or run another job than was meant.
 */
#pragma once

#include "base/error.h"

/* `bare` is the flag's `name` without its dashes. Returns NULL if it is no such flag. */
struct error *refusal_of_flag(const char *name, const char *bare);

/* `word` is part of the value of a flag for binding or mapping. Returns NULL if it is no such word. */
struct error *refusal_of_placement(const char *flag_name, const char *word);
