/* feeder.h - passing the launcher's standard input to rank 0. More is asked for only once the last is taken.
 */
#pragma once

#include <event2/buffer.h>

/* Takes over the writing end of rank 0's standard input. */
void feeder_open(int fd);

/* Takes the bytes. None means that the input has ended. */
void feeder_give(struct evbuffer *bytes);
