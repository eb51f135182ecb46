/* exposures.h - this process's memory that others may reach by a ticket. */
#pragma once

#include "transport/transport.h"

/* As the transport's expose() and conceal(). */
enum attempt exposures_open(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                            struct ticket **ticket);
void exposures_close(struct ticket *ticket);

/* Registers memory for others to write and read until exposures_close(), or returns NULL. */
struct ticket *exposures_show(void *start, int64_t bytes);

/* After the fabric is closed. */
void exposures_teardown(void);
