/* background.h - nonblocking accesses that go on while the program computes.
 *
 * A large one hires the attendant, and is carried out by whichever thread makes progress next. A small one
 * would gain less than the handing over costs.
 */
#pragma once

#include "mpi/file/transfer.h"

/* Hires the attendant for a nonblocking transfer if that pays and can be done. transfer_end() dismisses it.
 */
void file_background_hire(struct file_transfer *transfer);

/* Takes over an independent transfer that has its place. With no attendant the request is complete at once.
 */
struct request *file_background_start(const struct file_transfer *transfer);

/* For a wait on any of the file's accesses: another thread that is at the disk will end it unaided. */
void file_background_describe(const struct file *file, struct wait *wait);
