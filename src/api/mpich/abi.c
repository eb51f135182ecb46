#include "api/mpich/abi.h"

#include "api/binding/call.h"
#include "mpi/errors/errcode.h"
#include "mpi/errors/errhandler.h"

/* Constants that MPICH's ABI makes variables. A program may hold its own copy, so they are only compared by
 * value, and they have the standard ABI's. */
#undef MPI_UNWEIGHTED
#undef MPI_WEIGHTS_EMPTY
EXPORTED int *const MPI_UNWEIGHTED = (int *)10;
EXPORTED int *const MPI_WEIGHTS_EMPTY = (int *)11;
EXPORTED struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)1;

EXPORTED MPI_Fint *MPI_F_STATUS_IGNORE;
EXPORTED MPI_Fint *MPI_F_STATUSES_IGNORE;
EXPORTED MPI_F08_status *MPI_F08_STATUS_IGNORE;
EXPORTED MPI_F08_status *MPI_F08_STATUSES_IGNORE;

/* Under MPICH, a handler that is set on MPI_COMM_WORLD also serves windows and earlier communicators, so a
 * program built for it may set one late. */
__attribute__((constructor)) static void let_unset_handlers_defer(void)
{
    errhandler_unset_defers = true;
}

EXPORTED int MPIR_Dup_fn(int handle, int keyval, void *state, void *in, void *out, int *flag)
{
    (void)handle;
    (void)keyval;
    (void)state;
    *(void **)out = in;
    *flag = 1;
    return MPI_SUCCESS;
}

abi_handle predefined_handle(enum object_kind kind, uint32_t index)
{
    switch (kind) {
    case OBJECT_COMM:
        return comm_predefined_handle(index);
    case OBJECT_GROUP:
        return group_predefined_handle(index);
    case OBJECT_DATATYPE:
        return datatype_predefined_handle(index);
    case OBJECT_OP:
        return op_predefined_handle(index);
    case OBJECT_INFO:
        return info_predefined_handle(index);
    case OBJECT_ERRHANDLER:
        return errhandler_predefined_handle(index);
    case OBJECT_KEYVAL:
        return keyval_predefined_handle(index);
    case OBJECT_MESSAGE:
        return message_predefined_handle(index);
    default:
        return abi_null_handle(kind);
    }
}

/*
 *   MPICH's number                         the core's
 *   a class, with or without a slot        the core's class, with the same slot
 *   another below MPI_ERR_LASTCODE         parked just above INT32_MIN
 *   from there to ABI_ERR_LASTCODE         moved to the top of the positive numbers
 *   ABI_ERR_LASTCODE, and added codes      moved down to MPI_ERR_LASTCODE and above
 *   negative                               the same
 */
enum {
    ADDED_CODE_SHIFT = ABI_ERR_LASTCODE - MPI_ERR_LASTCODE,
    LARGE_NUMBER_SHIFT = INT32_MAX - ABI_ERR_LASTCODE + 1,
};

int error_code_from_abi(int code)
{
    if (code < 0)
        return code;
    if (code >= ABI_ERR_LASTCODE)
        return code - ADDED_CODE_SHIFT;
    if (code >= MPI_ERR_LASTCODE)
        return code + LARGE_NUMBER_SHIFT;
    int slot_bits = code & ~ERRCODE_CLASS_MASK;
    int class = error_class_from_abi(code & ERRCODE_CLASS_MASK);
    if (class == NO_SUCH_CONSTANT || (class > ERRCODE_CLASS_MASK && slot_bits != 0))
        return INT32_MIN + code;
    return class | slot_bits;
}

int error_code_to_abi(int code)
{
    if (code < 0)
        return code < INT32_MIN + MPI_ERR_LASTCODE ? code - INT32_MIN : code;
    if (code >= MPI_ERR_LASTCODE + LARGE_NUMBER_SHIFT)
        return code - LARGE_NUMBER_SHIFT;
    if (code >= MPI_ERR_LASTCODE)
        return code + ADDED_CODE_SHIFT;
    /* The tool interface's classes are too large for the low bits, and never have a slot. */
    if (code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC)
        return error_class_to_abi(code);
    return error_class_to_abi(code & ERRCODE_CLASS_MASK) | (code & ~ERRCODE_CLASS_MASK);
}
