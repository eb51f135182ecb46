/* mapping.h - reading PMI_process_mapping, which says on which node each rank is.
 *
 *     mapping = "(vector," item {"," item} ")"
 *     item    = block | "[" block {"," block} "]x" times
 *     block   = node | "(" first node "," nodes "," ranks on each ")"
 */
#pragma once

#include <stdbool.h>

#include "boot/boot.h"

/* Fills an empty map for a job of `size` ranks. It is left empty, and the answer is false, if the text is
 * malformed or does not number the nodes in the order of their first ranks. */
bool mapping_parse(const char *text, int size, struct node_map *map);

/* The same, for what a PMI server said. A mapping that the server is known to have made up is passed over. */
void mapping_adopt(const char *text, struct job *joined);
