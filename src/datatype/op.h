/* op.h - reduction operations, and applying them to memory.
 *
 * Operands are addressed as a buffer's base is, and laid out as `count` elements of `type`. They need no
 * alignment. Only bytes that the type covers are written. Results do not depend on the processor's vector
 * width, nor on how a reduction is cut into pieces of whole elements.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "datatype/datatype.h"

enum op_kind {
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_REPLACE, /* the kinds before this one have kernels */
    OP_NO_OP,
    OP_USER,
};

/* The program's function, and the binding's way of calling it. */
struct op_callback {
    void (*function)(void);
    void (*invoke)(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                   struct datatype *type);
    int64_t count_limit; /* the most elements that one call can be told of */
    void *state;
    void (*release_state)(void *state); /* or NULL */
};

struct op {
    struct object object;
    enum op_kind kind;
    bool is_commutative;
    struct op_callback callback; /* of OP_USER */
};

/* For datatype_setup(). */
void op_setup(void);

static inline bool op_is_predefined(const struct op *op)
{
    return op->kind != OP_USER;
}

/* Whether a reduction may apply `op` to `type`. The calls below take that for granted. */
struct error *op_check(const struct op *op, const struct datatype *type);

/* inout = in op inout. In a reduction, `in` comes from the lower ranks. */
void op_reduce(const struct op *op, const void *in, void *inout, int64_t count, struct datatype *type);

/* out = left op right, for a predefined operation. `out` is one of the operands, or overlaps neither. */
void op_combine(const struct op *op, const void *left, const void *right, void *out, int64_t count,
                const struct datatype *type);

/* inout = in op inout, for a predefined operation on values that follow one another with no gaps. */
void op_combine_packed(const struct op *op, const struct unit *unit, const void *in, void *inout,
                       int64_t bytes);
