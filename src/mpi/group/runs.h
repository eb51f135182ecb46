/* runs.h - set operations on sequences of processes, a stretch of a run at a time.
 *
 * On blocks and aligned strides they take time in proportion to the number of runs. Where runs interleave or
 * are many, they fall back on one logarithmic search per member.
 */
#pragma once

#include <stdbool.h>

#include "base/ranks.h"

/* These two append to `result` those of `from` that are, or are not, in `other`, in the order of `from`. */
void runs_keep_common(const struct ranks *from, struct ranks *other, struct ranks *result);
void runs_keep_others(const struct ranks *from, struct ranks *other, struct ranks *result);

/* Appends to `result` the member of `from` at each of the positions. */
void runs_pick(const struct ranks *from, const struct ranks *positions, struct ranks *result);

/* Whether they hold the same processes in the same order, however each is cut into runs. */
bool runs_are_equal(const struct ranks *first, const struct ranks *second);
