/* commands.h - the subcommands of `keel`. Each takes the words after its name, and returns the exit status.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

enum { STATUS_USAGE = 2 };

int command_run(char **words);

/* `keel run` under the names mpiexec and mpirun, where a few short flags mean something else. */
int command_mpiexec(char **words);

int command_status(char **words);
int command_check(char **words);
int command_nodes(char **words);
int command_explain(char **words);
int command_info(char **words);

/* What they have in common: */

bool command_is_help_flag(const char *word);

/* Prints the one line that --version shows. */
void command_print_version(void);

/* Prints the value on standard output, indented, and frees it. */
void command_print_json(json_t *value);

/* Prints the error after any output that is waiting, frees it, and returns `status`. */
int command_fail(struct error *error, int status);
