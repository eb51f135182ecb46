#include "launch/relay/remote_shell.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "launch/failure.h"
#include "launch/tree.h"

/* No terminal, no display and no questions. */
static const char *const ssh_options[] = {"-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=10", "--"};

/* What ssh says if a short partition swallows ARP's requests, or the host's first words. It tells only how
 * the host's last address has fared, which may be one of IPv6 that nothing could reach. */
static const char ssh_lost_message[] = "*@(: No route to host|: Network is unreachable|: Cannot assign "
                                       "requested address|during banner exchange)";

/* No quoting carries a newline through both sh and csh, so it travels as an escape of printf's. */
static const char UNESCAPE_AND_RUN[] = "/bin/sh -c 'exec \"$(printf %b \"$1\")\" \"$2\"' sh ";

/* The login shell may be of any family. Within single quotes, csh still acts on ! and fish on a backslash. */
static void add_within_quotes(struct evbuffer *text, char letter)
{
    if (strchr("'!\\", letter))
        evbuffer_add_printf(text, "'\\%c'", letter);
    else
        evbuffer_add(text, &letter, 1);
}

static void append_remote_command(struct words *command, const char *subcommand)
{
    bool is_escaped = strchr(tree_program(), '\n');
    struct evbuffer *text = evbuffer_new();
    evbuffer_add_printf(text, "%s'", is_escaped ? UNESCAPE_AND_RUN : "");
    for (const char *letter = tree_program(); *letter; letter++) {
        if (is_escaped && (*letter == '\n' || *letter == '\\'))
            add_within_quotes(text, '\\');
        add_within_quotes(text, (char)(*letter == '\n' ? 'n' : *letter));
    }
    evbuffer_add_printf(text, "' %s%c", subcommand, '\0');
    words_append(command, (const char *)evbuffer_pullup(text, -1));
    evbuffer_free(text);
}

struct error *remote_shell_start(struct tool *shell, const char *program, const struct host *host,
                                 const char *subcommand)
{
    if (host->name[0] == '-')
        return error_new(MPI_ERR_ARG, "'%.255s' is not a host's name", host->name);
    struct words command = {0};
    words_append(&command, program ? program : "ssh");
    if (host->user) {
        words_append(&command, "-l");
        words_append(&command, host->user);
    }
    bool is_ssh = strcmp(basename(command.bytes), "ssh") == 0;
    for (size_t i = 0; is_ssh && i < COUNT_OF(ssh_options); i++)
        words_append(&command, ssh_options[i]);
    words_append(&command, host->name);
    append_remote_command(&command, subcommand);
    struct words environment = words_from_vector(environ);
    shell->lost_message = ssh_lost_message;
    struct error *error = tool_start(shell, &command, &environment);
    words_clear(&environment);
    words_clear(&command);
    return error;
}

struct error *remote_shell_explain(const struct tool *shell, const char *host)
{
    char *account = tool_account(shell);
    struct error *error = error_new(MPI_ERR_SPAWN, "cannot start the job on %.200s: %s", host, account);
    free(account);
    if (strstr(shell->complaints, "Could not resolve hostname"))
        return error_cure(error_cause(error, "hostname-unresolved"),
                          "check the name's spelling, or add it to /etc/hosts");
    error_cause(error, "ssh-launch-failed");
    if (strstr(shell->complaints, tree_program()))
        return error_cure(error, "install Keel under the same path on every host");
    if (WEXITSTATUS(shell->wait_status) == STATUS_NOT_FOUND)
        return error_cure(error, "install %s, or name another remote shell with --launcher-exec",
                          shell->name);
    return error_cure(error,
                      "make `%s %.80s true` work without a question, or leave the host out with --exclude",
                      shell->name, host);
}
