#include "datatype/op.h"

#include <string.h>

#include "base/numbers.h"
#include "datatype/buffer.h"
#include "datatype/kernels.h"
#include "datatype/predefined.h"

/* Beyond what the standard asks for, characters count as integers, and any real number or integer has a truth
 * value. MPICH accepts these, and programs rely on it. */
enum {
    ORDERED = 1 << FAMILY_INTEGER | 1 << FAMILY_REAL,
    NUMBERS = ORDERED | 1 << FAMILY_COMPLEX,
    BITS = 1 << FAMILY_INTEGER | 1 << FAMILY_BYTE,
    TRUTHS = ORDERED | 1 << FAMILY_LOGICAL,
    PAIRS = 1 << FAMILY_PAIR,
};

static const struct {
    uint16_t handle;
    char name[12];
    uint16_t families;
} predefined[OP_USER] = {
    [OP_SUM] = {HANDLE_SUM, "MPI_SUM", NUMBERS},        [OP_PROD] = {HANDLE_PROD, "MPI_PROD", NUMBERS},
    [OP_MIN] = {HANDLE_MIN, "MPI_MIN", ORDERED},        [OP_MAX] = {HANDLE_MAX, "MPI_MAX", ORDERED},
    [OP_BAND] = {HANDLE_BAND, "MPI_BAND", BITS},        [OP_BOR] = {HANDLE_BOR, "MPI_BOR", BITS},
    [OP_BXOR] = {HANDLE_BXOR, "MPI_BXOR", BITS},        [OP_LAND] = {HANDLE_LAND, "MPI_LAND", TRUTHS},
    [OP_LOR] = {HANDLE_LOR, "MPI_LOR", TRUTHS},         [OP_LXOR] = {HANDLE_LXOR, "MPI_LXOR", TRUTHS},
    [OP_MINLOC] = {HANDLE_MINLOC, "MPI_MINLOC", PAIRS}, [OP_MAXLOC] = {HANDLE_MAXLOC, "MPI_MAXLOC", PAIRS},
    [OP_REPLACE] = {HANDLE_REPLACE, "MPI_REPLACE", 0},  [OP_NO_OP] = {HANDLE_NO_OP, "MPI_NO_OP", 0},
};

static struct op predefined_ops[OP_USER];
static kernel_finder *find_vector_kernel;

static kernel_finder *widest_kernels(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return kernel_avx512;
    if (__builtin_cpu_supports("avx2"))
        return kernel_avx2;
#endif
    return kernel_baseline;
}

void op_setup(void)
{
    for (enum op_kind kind = 0; kind < OP_USER; kind++) {
        predefined_ops[kind] = (struct op){.kind = kind, .is_commutative = kind < OP_REPLACE};
        object_predefine(&predefined_ops[kind].object, OBJECT_OP, predefined[kind].handle);
    }
    find_vector_kernel = widest_kernels();
}

static COLD struct error *refusal(const struct op *op, const struct unit *unit)
{
    const char *name = predefined[op->kind].name;
    if (op->kind >= OP_REPLACE)
        return error_new(MPI_ERR_OP, "%s is for one-sided calls, not for reductions", name);
    if (!unit) {
        struct error *error =
            error_new(MPI_ERR_OP, "%s needs a datatype that is made of one predefined type only", name);
        return error_cure(error, "define the operation with MPI_Op_create");
    }
    struct error *error = error_new(MPI_ERR_OP, "%s is not defined for %s", name, unit->name);
    if (predefined[op->kind].families == PAIRS)
        return error_cure(error, "use a pair of value and index, such as MPI_DOUBLE_INT");
    if (unit->family == FAMILY_BYTE)
        return error_cure(error, "use MPI_UINT8_T for bytes that are numbers");
    return error;
}

struct error *op_check(const struct op *op, const struct datatype *type)
{
    if (op->kind == OP_USER)
        return NULL;
    if (likely(type->unit && (predefined[op->kind].families & 1 << type->unit->family)))
        return NULL;
    if (op->kind < OP_REPLACE && type->size == 0)
        return NULL;
    return refusal(op, type->unit);
}

static kernel *find_kernel(const struct op *op, const struct unit *unit)
{
    kernel *found = find_vector_kernel(op->kind, unit->format);
    return found ? found : kernel_scalar(op->kind, unit->format);
}

kernel *op_kernel(const struct op *op, const struct datatype *type)
{
    return likely(type->is_dense) ? find_kernel(op, type->unit) : kernel_padded(op->kind, type->unit->format);
}

/* Scattered values are gathered a piece at a time, so that the same kernels serve. */
static NOINLINE void combine_scattered(kernel *combine, struct buffer left, struct buffer right,
                                       struct buffer out)
{
    _Alignas(CACHE_LINE) char left_piece[4 * KIB];
    _Alignas(CACHE_LINE) char right_piece[4 * KIB];
    int64_t piece = sizeof left_piece - sizeof left_piece % out.type->unit->size;
    int64_t total = buffer_bytes(&out);
    for (int64_t offset = 0; offset < total; offset += piece) {
        int64_t bytes = smaller(total - offset, piece);
        buffer_pack(&left, offset, left_piece, bytes);
        buffer_pack(&right, offset, right_piece, bytes);
        combine(left_piece, right_piece, right_piece, bytes);
        buffer_unpack(&out, offset, right_piece, bytes);
    }
}

void op_combine(const struct op *op, const void *left, const void *right, void *out, int64_t count,
                const struct datatype *type)
{
    struct buffer lefts = {(void *)left, count, (struct datatype *)type};
    struct buffer rights = {(void *)right, count, lefts.type};
    struct buffer outs = {out, count, lefts.type};
    int64_t bytes = buffer_bytes(&outs);
    if (bytes == 0)
        return;
    if (unlikely(op->kind >= OP_REPLACE)) {
        const struct buffer *kept = op->kind == OP_REPLACE ? &lefts : &rights;
        if (kept->base != out)
            buffer_copy(&outs, kept, bytes);
    } else if (likely(buffer_is_contiguous(&outs))) {
        kernel *combine = find_kernel(op, type->unit);
        combine(buffer_start(&lefts), buffer_start(&rights), buffer_start(&outs), bytes);
    } else if (object_is_predefined(&type->object)) {
        kernel *combine = kernel_padded(op->kind, type->unit->format);
        combine(left, right, out, count * type->extent);
    } else {
        combine_scattered(find_kernel(op, type->unit), lefts, rights, outs);
    }
}

void op_combine_packed(const struct op *op, const struct unit *unit, const void *in, void *inout,
                       int64_t bytes)
{
    if (op->kind < OP_REPLACE)
        find_kernel(op, unit)(in, inout, inout, bytes);
    else if (op->kind == OP_REPLACE)
        memmove(inout, in, bytes);
}

static void call_program(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                         struct datatype *type)
{
    for (int64_t done = 0; done < count;) {
        int64_t piece = smaller(count - done, callback->count_limit);
        uintptr_t offset = done * type->extent;
        callback->invoke(callback, (const void *)((uintptr_t)in + offset),
                         (void *)((uintptr_t)inout + offset), piece, type);
        done += piece;
    }
}

void op_reduce(const struct op *op, const void *in, void *inout, int64_t count, struct datatype *type)
{
    if (op->kind == OP_USER)
        call_program(&op->callback, in, inout, count, type);
    else
        op_combine(op, in, inout, inout, count, type);
}
