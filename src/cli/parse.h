/* parse.h - reading a command line: [FLAG...] PROGRAM [ARGUMENT...], repeated after each ':'. */
#pragma once

#include "cli/flags.h"

/* `invocation` comes with its dialect and defaults, and is to be cleared after an error too. It goes on
 * pointing into `words`. */
struct error *parse_command_line(char **words, struct invocation *invocation);
