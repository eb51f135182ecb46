#include "mpi/op/operations.h"

#include <stdlib.h>

#include "base/memory.h"

static void destroy(struct object *object)
{
    struct op *op = CONTAINER_OF(object, struct op, object);
    if (op->callback.release_state)
        op->callback.release_state(op->callback.state);
    free(op);
}

void op_create(struct op_callback callback, bool is_commutative, struct op **op)
{
    *op = memory_alloc(sizeof **op);
    **op = (struct op){.kind = OP_USER, .is_commutative = is_commutative, .callback = callback};
    object_init(&(*op)->object, OBJECT_OP, destroy);
}

struct error *op_free(struct op **op)
{
    if (op_is_predefined(*op))
        return error_new(MPI_ERR_OP, "the operation is predefined, and cannot be freed");
    object_unpublish(&(*op)->object);
    object_release(&(*op)->object);
    *op = NULL;
    return NULL;
}

void op_commutative(const struct op *op, bool *is_commutative)
{
    *is_commutative = op->is_commutative;
}

struct error *op_reduce_local(const void *in, const struct buffer *inout, const struct op *op)
{
    struct error *error = op_check(op, inout->type);
    if (error || inout->count == 0)
        return error;
    if (in == MPI_IN_PLACE)
        return error_new(MPI_ERR_BUFFER, "MPI_IN_PLACE has no meaning in a local reduction");
    if (!in && inout->type->size > 0 && inout->type->true_lb == 0)
        return error_new(MPI_ERR_BUFFER, "the input buffer is a null pointer");
    if (in == inout->base && inout->type->size > 0)
        return error_new(MPI_ERR_BUFFER, "both operands are the buffer at %p; they must not overlap", in);
    op_reduce(op, in, inout->base, inout->count, inout->type);
    return NULL;
}
