/* spawn_request.h - from the arguments of MPI_Comm_spawn_multiple to a commission for the launcher. */
#pragma once

#include "base/commission.h"

struct info;

struct spawn_request {
    int count;
    char **commands, ***arguments;
    const int *process_counts;
    struct info **infos;
};

/* Gives the number of processes, unless the numbers are at fault. */
struct error *spawn_request_check(const struct spawn_request *request, int *process_count);

/* The caller clears the commission, after an error too. */
struct error *spawn_request_write(const struct spawn_request *request, const char *port,
                                  struct commission *commission);
