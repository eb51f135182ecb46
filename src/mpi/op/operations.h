/* operations.h - the program's own reduction operations, and MPI_Reduce_local. */
#pragma once

#include <stdbool.h>

#include "datatype/buffer.h"
#include "datatype/op.h"

void op_create(struct op_callback callback, bool is_commutative, struct op **op);

/* The operation lives on while a reduction in flight holds it. */
struct error *op_free(struct op **op);

void op_commutative(const struct op *op, bool *is_commutative);

struct error *op_reduce_local(const void *in, const struct buffer *inout, const struct op *op);
