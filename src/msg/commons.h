/* commons.h - memory that one rank lends to all ranks of its node, for algorithms that need no messages.
 *
 * Each rank has a fixed amount, whose pages cost nothing until they are touched. A place is a number that
 * means the same to every rank of the node.
 */
#pragma once

#include <stdint.h>

#include "base/board.h"

enum { COMMONS_UNIT = 4096, COMMONS_ROLL_LENGTH = 32 };

/* A place of zeroed, page-aligned memory, or 0 when this rank has too little left. */
uint64_t commons_alloc(int64_t bytes);

/* By the rank that allocated it, once no other rank will touch it again. */
void commons_free(uint64_t place, int64_t bytes);

void *commons_address(uint64_t place);

/* Each rank has a roll of the undertakings for which it may touch other ranks' places. Its neighbours can
 * read that without having heard from it. A key is not 0, and the roll must have room. If one rank withdraws
 * and then looks for another, while that one enrols and then looks for the first, one sees what the other
 * did.
 */
void commons_enrol(uint64_t key);
void commons_withdraw(uint64_t key);
bool commons_is_enrolled(int process, uint64_t key);

/* A process's slot on the board, for board_wake(), or NULL if it shares no memory with this one. */
struct board_slot *commons_neighbour(int process);
