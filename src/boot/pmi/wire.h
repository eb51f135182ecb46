/* wire.h - the lines of the PMI-1 protocol: "cmd=NAME key=value ...", one request and then one reply.
 *
 * Threads: one at a time, except that any may send the last line of the conversation.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Slurm takes a request in one read of this many bytes. */
enum { WIRE_REQUEST_BYTES = 1024 };

/* The descriptor that PMI_FD names, or -1 if that is no stream socket or a nearer launcher set PMI_PORT. */
int wire_inherited_socket(void);

/* Takes over that socket, or without one connects to PMI_PORT. Programs that the rank starts do not get it.
 */
struct error *wire_open(void);
void wire_close(void);

PRINTF_LIKE(1) struct error *wire_send(const char *format, ...);

/* Reads a line, which must be the given command and report no failure. */
struct error *wire_receive(const char *command);

/* Sends a request, and receives its reply. */
PRINTF_LIKE(2) struct error *wire_ask(const char *reply, const char *format, ...);

/* A field of the line last read: NULL, or `otherwise`, if it has none. */
const char *wire_text(const char *key);
int wire_number(const char *key, int otherwise);
