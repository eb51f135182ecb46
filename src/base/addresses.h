/* addresses.h - room in the address space, for a mapping that has to be aligned. */
#pragma once

#include <stdint.h>

/* Returns NULL, with errno set, if refused. Writable addresses are refused where malloc() would be, which a
 * memfd never is. `bytes` and `alignment` are whole pages; munmap() gives the room back. */
char *addresses_reserve(int64_t bytes, int64_t alignment, int protection);
