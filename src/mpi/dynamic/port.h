/* port.h - the ports that this process has open. connect.h opens and closes them. */
#pragma once

#include "mpi/dynamic/connect.h"

/* Waits for the next caller that knows the port's secret and is still there, and gives its socket. The wait
 * also ends if `comm` fails or the port is closed. `lookout` may be NULL. */
struct error *port_await_guest(const char *name, struct comm *comm, struct lookout *lookout, int *fd);

/* The caller's side of that. */
struct error *port_call(const char *name, struct comm *comm, int64_t seconds, int *fd);
