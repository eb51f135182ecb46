/* parse.h - reading a command line: [FLAG...] PROGRAM [ARGUMENT...], repeated after each ':'. */
#pragma once

#include "cli/flags.h"

/* `invocation` comes with its dialect and defaults, and is to be cleared after an error too. It goes on
 * pointing into `words`. */
struct error *parse_command_line(char **words, struct invocation *invocation);

/* For a command that shares some of the flags: reads and applies the next one. False, having read nothing, if
 * the next word is not one of those chosen. */
bool parse_chosen_flag(char ***words, struct invocation *invocation,
                       bool (*is_chosen)(const struct flag *flag), struct error **error);
