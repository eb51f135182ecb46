/* kernel_copy.h - reading a neighbour's private memory with process_vm_readv, where the system allows it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Lets the job's other ranks read this one. */
void kernel_copy_allow(void);

/* The id under which a neighbour's memory can be read, or -1. The neighbour has sent a packet. */
int kernel_copy_find(int neighbour);

bool kernel_copy_read(int pid, void *to, uint64_t address, int64_t bytes);
