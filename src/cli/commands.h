/* commands.h - the subcommands of `keel`. Each takes the words after its name, and returns the exit status.
 */
#pragma once

enum { STATUS_USAGE = 2 };

int command_run(char **words);

/* `keel run` under the names mpiexec and mpirun, where a few short flags mean something else. */
int command_mpiexec(char **words);

int command_status(char **words);
int command_check(char **words);
int command_nodes(char **words);
int command_explain(char **words);
int command_info(char **words);

/* Prints the one line that --version shows. */
void command_print_version(void);
