/* collective.h - a collective read or write, as steps that follow one another without waiting.
 *
 * The members survey what they are about to access, and then either move their own data or gather it in
 * rounds (gathering.h). At the end they agree on the outcome. A blocking call waits for the same request that
 * a nonblocking one hands out.
 */
#pragma once

#include "mpi/file/transfer.h"

/* Takes over the transfer, and `error`, with which this member takes part only to tell the others. */
struct request *file_collective_start(const struct file_transfer *transfer, struct error *error);

/* Waits for the file's unfinished accesses. Every other collective call on it begins so, since members have
 * to use its communicator in one order, and the view must not change under an access. */
void file_await_accesses(struct file *file);
