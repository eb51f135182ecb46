/* kernel.h - reaching a neighbour's private memory with process_vm_readv and process_vm_writev. */
#pragma once

#include "datatype/buffer.h"

/* The id under which a process of this node can be read and written, or 0. It has been through MPI_Init. */
int kernel_find(int process);

enum kernel_direction { KERNEL_READ, KERNEL_WRITE };

/* Copies between `packed` and the stream of `remote` from `offset` on. Returns 0 or an errno value. */
int kernel_move(enum kernel_direction direction, int pid, const struct buffer *remote, int64_t offset,
                char *packed, int64_t bytes);
