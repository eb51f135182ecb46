/* The keel program: picks a subcommand by the name it was called with, or by its first argument. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/spawned.h"
#include "launch/format.h"
#include "launch/muster/answer.h"
#include "launch/relay/greeting.h"
#include "launch/relay/relay.h"

static const struct subcommand {
    const char *name;
    int (*run)(char **words);
    const char *summary;
} subcommands[] = {
    {"run", command_run, "start a job; also installed as mpiexec and mpirun"},
    {"status", command_status, "show what the ranks of a running job wait for"},
    {"check", command_check, "test this node, the allocation or the hosts given"},
    {"explain", command_explain, "tell from its output why a job failed, under any MPI"},
    {"nodes", command_nodes, "show which nodes have been blamed, and for what"},
    {"info", command_info, "show the version, the build, the transports and every setting"},
};

static void print_help(FILE *stream)
{
    fputs("Usage: keel COMMAND [ARGUMENT...]\n\nKeel is an MPI library and launcher.\n\nCommands:\n", stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-8s %s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nExample: keel run -n 4 ./program\n`keel COMMAND --help` lists the flags of a command.\n",
          stream);
}

static int run_subcommand(char **words)
{
    struct suggestion suggestion = {.word = words[0]};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(words[0], subcommands[i].name) == 0)
            return subcommands[i].run(words + 1);
        suggestion_offer(&suggestion, subcommands[i].name);
    }
    if (suggestion.best)
        format_line("keel: '%.80s' is not a command; did you mean `keel %s`?", words[0], suggestion.best);
    else
        format_line(
            "keel: '%.80s' is not a command; `keel run` starts a job, and `keel --help` lists the rest",
            words[0]);
    return STATUS_USAGE;
}

static bool asks_for_version(const char *word)
{
    return strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0 || strcmp(word, "version") == 0;
}

/* `name` is a subcommand's, or NULL. */
static int help_with(char *name)
{
    if (name && !command_is_help_flag(name))
        return run_subcommand((char *[]){name, "--help", NULL});
    print_help(stdout);
    return 0;
}

static int dispatch(const char *own_name, char **words)
{
    if (strncmp(own_name, "mpiexec", strlen("mpiexec")) == 0 ||
        strncmp(own_name, "mpirun", strlen("mpirun")) == 0)
        return command_mpiexec(words);
    if (!words[0]) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (strcmp(words[0], RELAY_SUBCOMMAND) == 0)
        relay_run(words[1]);
    if (strcmp(words[0], COMMISSION_SUBCOMMAND) == 0)
        return spawned_run();
    if (command_is_help_flag(words[0]) || strcmp(words[0], "help") == 0)
        return help_with(words[1]);
    if (strcmp(words[0], ANSWER_SUBCOMMAND) == 0)
        answer_print(words[1]);
    else if (asks_for_version(words[0]))
        command_print_version();
    else
        return run_subcommand(words);
    return 0;
}

/* If a standard stream came to us closed, the next descriptor opened would take its place. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

int main(int count, char **words)
{
    fill_standard_streams();
    int status = count > 0 ? dispatch(basename(words[0]), words + 1) : STATUS_USAGE;
    bool is_flushed = fflush(stdout) == 0;
    if (is_flushed && !ferror(stdout))
        return status;
    fprintf(stderr, "keel: cannot write to standard output: %s\n",
            is_flushed ? "a part of it was lost" : strerror(errno));
    return 1;
}
