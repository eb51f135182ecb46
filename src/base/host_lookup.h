/* host_lookup.h - the addresses that a host's name stands for. */
#pragma once

#include <netdb.h>

#include "base/error.h"

/* For TCP. `port` may be NULL, and freeaddrinfo() frees the answer. The error has the class `code`, and tells
 * a shortage from a name that is unknown. */
struct error *host_lookup(int code, const char *host, const char *port, struct addrinfo **addresses);
