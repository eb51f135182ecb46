#include "mpi/dynamic/spawn_request.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "boot/boot.h"
#include "mpi/info/info.h"

struct error *spawn_request_check(const struct spawn_request *request, int *process_count)
{
    if (request->count < 1 || request->count > COMMISSION_MOST_PROGRAMS)
        return error_new(MPI_ERR_ARG, "a job has from 1 to %d programs, and count is %d",
                         COMMISSION_MOST_PROGRAMS, request->count);
    if (!request->commands || !request->process_counts)
        return error_new(MPI_ERR_ARG, "the array of %s is a null pointer",
                         request->commands ? "maxprocs" : "commands");
    long long total = 0;
    for (int i = 0; i < request->count; i++) {
        if (request->process_counts[i] < 1)
            return error_new(MPI_ERR_ARG, "program %d needs at least one process, and maxprocs is %d", i,
                             request->process_counts[i]);
        total += request->process_counts[i];
    }
    if (total > COMMISSION_MOST_RANKS)
        return error_new(MPI_ERR_SPAWN, "a job has at most %d ranks, and maxprocs comes to %lld",
                         COMMISSION_MOST_RANKS, total);
    *process_count = (int)total;
    for (int i = 0; i < request->count; i++) {
        if (!request->commands[i] || request->commands[i][0] == '\0')
            return error_new(MPI_ERR_ARG, "the command of program %d is %s", i,
                             request->commands[i] ? "empty" : "a null pointer");
    }
    return NULL;
}

static void add_hint(struct commission *commission, enum clause clause, const char *value)
{
    if (value && value[0] != '\0')
        commission_add(commission, clause, value);
}

static bool has_room(const struct commission *commission)
{
    return commission->length <= COMMISSION_MOST_BYTES;
}

static void add_program(const struct spawn_request *request, int position, struct commission *commission)
{
    commission_add(commission, CLAUSE_PROGRAM, request->commands[position]);
    char **arguments = request->arguments ? request->arguments[position] : NULL;
    for (int i = 0; arguments && arguments[i] && has_room(commission); i++)
        commission_add(commission, CLAUSE_ARGUMENT, arguments[i]);
    const struct info *info = request->infos[position];
    add_hint(commission, CLAUSE_DIRECTORY, info_value(info, "wdir"));
    add_hint(commission, CLAUSE_SEARCH_PATH, info_value(info, "path"));
    /* The launcher would take "localhost" for its own. */
    bool means_here = info_says(info, "host", "localhost");
    add_hint(commission, CLAUSE_HOSTS, means_here ? job.host : info_value(info, "host"));
    commission_add_number(commission, CLAUSE_RANKS, request->process_counts[position]);
}

struct error *spawn_request_write(const struct spawn_request *request, const char *port,
                                  struct commission *commission)
{
    char *origin = getcwd(NULL, 0);
    if (!origin)
        return error_os(MPI_ERR_SPAWN, errno, "cannot find the working directory of the root");
    commission_add(commission, CLAUSE_RELEASE, KEEL_VERSION);
    commission_add(commission, CLAUSE_PORT, port);
    commission_add(commission, CLAUSE_ORIGIN, origin);
    free(origin);
    for (int i = 0; i < request->count && has_room(commission); i++)
        add_program(request, i, commission);
    if (has_room(commission))
        return NULL;
    return error_cure(error_new(MPI_ERR_SPAWN, "the commands and their arguments come to more than %d MiB",
                                (int)(COMMISSION_MOST_BYTES / MIB)),
                      "send the data through the intercommunicator");
}
