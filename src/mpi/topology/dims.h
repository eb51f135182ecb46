/* dims.h - the most even way to write a number of ranks as a product. */
#pragma once

#include "base/error.h"

/* Fills in the `dims` that are 0, in falling order, with the least difference between the first and the last.
 * Of several such, the one with the larger last factor wins, then with the larger last but one, and so on. */
struct error *dims_create(int points, int ndims, int *dims);
