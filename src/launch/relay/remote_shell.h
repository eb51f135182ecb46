/* remote_shell.h - starting a relay with ssh, or a program that is called as rsh is. */
#pragma once

#include "launch/plan.h"
#include "launch/relay/tool.h"

/* `program` is NULL for ssh. The remote shell sees the quoted path of `keel` and the subcommand, and no more.
 */
struct error *remote_shell_start(struct tool *shell, const char *program, const struct host *host,
                                 const char *subcommand);

/* For a shell that has been finished without bringing up a relay. */
struct error *remote_shell_explain(const struct tool *shell, const char *host);
