/* commons.h - memory that one rank lends to all ranks of its node, for algorithms that need no messages.
 *
 * Each rank has a fixed amount, whose pages cost nothing until they are touched. A place is a number that
 * means the same to every rank of the node.
 */
#pragma once

#include <stdint.h>

#include "base/board.h"

enum { COMMONS_UNIT = 4096 };

/* A place of zeroed, page-aligned memory, or 0 when this rank has too little left. */
uint64_t commons_alloc(int64_t bytes);

/* By the rank that allocated it, once no other rank will touch it again. */
void commons_free(uint64_t place, int64_t bytes);

void *commons_address(uint64_t place);

/* A process's slot on the board, for board_wake(), or NULL if it shares no memory with this one. */
struct board_slot *commons_neighbour(int process);
