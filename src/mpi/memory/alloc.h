/* alloc.h - MPI_Alloc_mem and MPI_Free_mem. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct lent_block;
struct info;

/* `info` may be NULL. Its hint "mpi_minimum_memory_alignment" is a power of two, in bytes. */
struct error *alloc_block(int64_t bytes, struct info *info, void **start);

/* An address that alloc_block() did not return is an error. NULL is passed over. */
struct error *alloc_release(void *start);

/* Keeps the program's block around `address` in place until alloc_let_go(), even if it is released before.
 * NULL if there is no such block, which alloc_let_go() passes over. */
struct lent_block *alloc_hold(const void *address);
void alloc_let_go(struct lent_block *block);

/* As alloc_block(), for a block that the program may not free. It goes to heap_free(). */
struct error *alloc_unlisted(int64_t bytes, const struct info *info, void **block);

/* Raises `alignment` to what mpi_minimum_memory_alignment asks for. */
struct error *alloc_raise_to_hint(const struct info *info, int64_t *alignment);
