/* library.h - what every file of the Fortran library needs. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define RELEASED_BY(function) __attribute__((cleanup(function)))

/* Zeroed. It ends the job if there is no memory. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
