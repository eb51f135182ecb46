/* What Intel MPI's library of Fortran bindings expects of the C library, beyond languages.h. */
#include <dlfcn.h>
#include <stdlib.h>

#include "api/binding/call.h"
#include "mpi/errors/errcode.h"

EXPORTED const int MPII_F_TRUE = 1;
EXPORTED const int MPII_F_FALSE = 0;

/* The addresses of mpif.h's sentinels. MPICH's library of bindings has the same variables and the same
 * function to set them, and gets these if it is loaded second. */
EXPORTED void *MPIR_F_MPI_BOTTOM, *MPIR_F_MPI_IN_PLACE, *MPIR_F_MPI_BUFFER_AUTOMATIC;
EXPORTED void *MPIR_F_MPI_UNWEIGHTED, *MPIR_F_MPI_WEIGHTS_EMPTY;
EXPORTED void *MPI_F_ARGV_NULL, *MPI_F_ARGVS_NULL, *MPI_F_ERRCODES_IGNORE;

/* A weak reference would not do: the library of bindings may be loaded after this one. */
static void *fortran_variable(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    dlerror(); /* the program is not to find our failure there */
    return address;
}

/* It also runs at load, since C's MPI_Init may be the one that a mixed program calls. */
EXPORTED __attribute__((constructor)) void mpirinitf_(void)
{
    MPI_Fint *first_block = fortran_variable("mpipriv1_");
    if (!first_block)
        return;
    MPIR_F_MPI_BOTTOM = &first_block[0];
    MPIR_F_MPI_IN_PLACE = &first_block[1];
    MPI_F_STATUS_IGNORE = &first_block[2];

    MPI_F_STATUSES_IGNORE = fortran_variable("mpipriv2_");
    if (MPI_F_STATUSES_IGNORE)
        MPI_F_ERRCODES_IGNORE = MPI_F_STATUSES_IGNORE + sizeof(MPI_Status) / sizeof(MPI_Fint);

    char *arguments = fortran_variable("mpiprivc_");
    if (arguments) {
        MPI_F_ARGVS_NULL = &arguments[0];
        MPI_F_ARGV_NULL = &arguments[1];
        arguments[1] = ' '; /* it is read as a list that ends at once */
    }

    MPIR_F_MPI_UNWEIGHTED = fortran_variable("mpifcmb5_");
    MPIR_F_MPI_WEIGHTS_EMPTY = fortran_variable("mpifcmb9_");
    MPIR_F_MPI_BUFFER_AUTOMATIC = fortran_variable("mpifcmba_");
    MPI_F08_STATUS_IGNORE = fortran_variable("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
    MPI_F08_STATUSES_IGNORE = fortran_variable("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
}

/* The bindings report their own failures with these two. The further arguments of the first are keys into
 * the vendor's catalogue of messages. */

EXPORTED int MPIR_Err_create_code(int cause, int is_fatal, const char *call, int line, int class, ...)
{
    (void)is_fatal;
    (void)call;
    (void)line;
    return class == ABI_ERR_OTHER && cause != ABI_SUCCESS ? cause : class;
}

/* `comm` would be the vendor's own object, to which the bindings have no way. */
EXPORTED int MPIR_Err_return_comm(void *comm, const char *call, int code)
{
    (void)comm;
    int class = error_code_from_abi(code) & ERRCODE_CLASS_MASK;
    struct error *error = error_new(class, "the vendor's Fortran bindings could not pass the call on");
    return call_raise(error, NULL, call ?: "a Fortran call");
}

EXPORTED void *impi_malloc(size_t bytes)
{
    return malloc(bytes);
}

EXPORTED void *impi_realloc(void *memory, size_t bytes)
{
    return realloc(memory, bytes);
}

EXPORTED void impi_free(void *memory)
{
    free(memory);
}
