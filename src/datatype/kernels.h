/* kernels.h - the loops behind the predefined operations. kernels.py writes them.
 *
 * A kernel sets out = left op right over arrays of one format, at any alignment. `out` is one of the operands
 * or overlaps neither. Every version of a kernel gives the same bits, wherever in the array a value stands:
 * nothing is fused, and the choice between two NaNs is spelt out. A minimum or maximum with a NaN is a NaN;
 * between zeros of both signs it is `right`.
 */
#pragma once

#include <stdint.h>

#include "datatype/formats.h"
#include "datatype/op.h"

typedef void kernel(const char *left, const char *right, char *out, int64_t bytes);
typedef kernel *kernel_finder(enum op_kind op, enum format format);

/* Each finder returns NULL for what it does not have. These have the loops that vector instructions speed up:
 */
kernel_finder kernel_baseline;
#if defined(__x86_64__)
kernel_finder kernel_avx2, kernel_avx512;
#endif

/* This has all others. */
kernel_finder kernel_scalar;

/* And this has those for pairs that are laid out as C structures with gaps. `bytes` includes the gaps, which
 * the kernel does not touch. */
kernel_finder kernel_padded;

/* The best of them for a reduction's predefined operation and datatype. It takes elements as they lie in
 * memory. */
kernel *op_kernel(const struct op *op, const struct datatype *type);
