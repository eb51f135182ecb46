/* port_name.h - a port's name, which holds all that a caller needs:
 *
 *     keel1/HOST/PLACE/ADDRESS,ADDRESS/TCP-PORT/SECRET/CHECK
 *
 * The check tells a garbled name from a good one before anything is dialled.
 */
#pragma once

#include "mpi/dynamic/connect.h"
#include "msg/foreign/wire.h"

/* Goes up when two releases can no longer talk to each other. */
#define PORT_NAME_SCHEME "keel1"

struct port_address {
    struct site site;
    struct gate_pass pass;
};

void port_name_write(const struct port_address *address, char name[PORT_NAME_BYTES]);

/* Blanks and line ends around the name, and its letter case, do not count. */
struct error *port_name_read(const char *name, struct port_address *address);
