/* environment.c - how this process was started: MPI_INFO_ENV and MPI_Info_create_env. */
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "mpi/info/info.h"

struct info info_env;

/* What the process was started with, for callers that pass no arguments. */
static int process_argc;
static char **process_argv;

/* What does not fit in a value is cut off. */
static void put_words(struct info *info, const char *key, int count, char **words)
{
    char value[MPI_MAX_INFO_VAL];
    size_t used = 0;
    for (int i = 0; i < count && words[i] && used < sizeof value; i++)
        used += snprintf(value + used, sizeof value - used, "%s%s", i > 0 ? " " : "", words[i]);
    if (used > 0)
        info_put(info, key, value);
}

static void describe_process(struct info *info, int argc, char **argv)
{
    if (argc > 0) {
        put_words(info, "command", 1, argv);
        put_words(info, "argv", argc - 1, argv + 1);
    }
    struct utsname system;
    if (uname(&system) == 0) {
        info_put(info, "host", system.nodename);
        info_put(info, "arch", system.machine);
    }
    char directory[MPI_MAX_INFO_VAL];
    if (getcwd(directory, sizeof directory))
        info_put(info, "wdir", directory);
}

/* No MPI call is sure to come before the first use of the handle. glibc passes main's arguments, which
 * link-time optimisation would drop if it merged this with the constructors of the same priority. */
__attribute__((constructor(1000))) static void predefine(int argc, char **argv)
{
    process_argc = argc;
    process_argv = argv;
    object_predefine(&info_env.object, OBJECT_INFO, HANDLE_INFO_ENV);
    describe_process(&info_env, argc, argv);
}

void info_create_env(int argc, char **argv, struct info **info)
{
    info_create(info);
    if (argc > 0 && argv)
        describe_process(*info, argc, argv);
    else
        describe_process(*info, process_argc, process_argv);
}
