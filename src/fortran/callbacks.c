#include "fortran/callbacks.h"

#include <stdlib.h>

#include "api/mpich/languages.h"

/* MPI-1's callbacks take default integers instead of MPI_Aint. They see the low half, which comes first. */
typedef void copy_procedure(int *owner, int *key, MPI_Aint *state, MPI_Aint *value, MPI_Aint *copy,
                            int *is_inherited, int *code);
typedef void delete_procedure(int *owner, int *key, MPI_Aint *value, MPI_Aint *state, int *code);

/* Here too the count may be a default integer. */
typedef void convert_procedure(void *user, MPI_Datatype *type, MPI_Count *count, void *file,
                               MPI_Offset *position, MPI_Aint *state, int *code);
typedef void extent_procedure(MPI_Datatype *type, MPI_Aint *extent, MPI_Aint *state, int *code);

/* The predefined callbacks. The linker gives them their many names. */

EXPORTED void keel_fortran_do_nothing(void)
{
}

EXPORTED void keel_fortran_copy_nothing(int *owner, int *key, void *state, void *value, void *copy,
                                        int *is_inherited, int *code)
{
    *is_inherited = false;
    *code = MPI_SUCCESS;
}

EXPORTED void keel_fortran_copy_integer(int *owner, int *key, void *state, const int *value, int *copy,
                                        int *is_inherited, int *code)
{
    *copy = *value;
    *is_inherited = true;
    *code = MPI_SUCCESS;
}

EXPORTED void keel_fortran_copy_address(int *owner, int *key, void *state, const MPI_Aint *value,
                                        MPI_Aint *copy, int *is_inherited, int *code)
{
    *copy = *value;
    *is_inherited = true;
    *code = MPI_SUCCESS;
}

EXPORTED void keel_fortran_delete_nothing(int *owner, int *key, void *value, void *state, int *code)
{
    *code = MPI_SUCCESS;
}

EXPORTED void keel_fortran_convert_nothing(void)
{
}

/* A program that is not position-independent has its own address for each name. */
extern EXPORTED void mpi_conversion_fn_null_(void), mpi_conversion_fn_null_c_(void);

static int copy_attribute(void (*function)(void), int owner, int key, void *state, int form, void *value,
                          void **copy, int *is_inherited)
{
    MPI_Aint result = 0;
    int code = MPI_SUCCESS;
    ((copy_procedure *)function)(&owner, &key, &(MPI_Aint){(MPI_Aint)state}, &(MPI_Aint){(MPI_Aint)value},
                                 &result, is_inherited, &code);
    *copy = (void *)result;
    return code;
}

static int delete_attribute(void (*function)(void), int owner, int key, int form, void *value, void *state)
{
    int code = MPI_SUCCESS;
    ((delete_procedure *)function)(&owner, &key, &(MPI_Aint){(MPI_Aint)value}, &(MPI_Aint){(MPI_Aint)state},
                                   &code);
    return code;
}

static int copy_narrow_attribute(void (*function)(void), int owner, int key, void *state, int form,
                                 void *value, void **copy, int *is_inherited)
{
    int code = copy_attribute(function, owner, key, state, form, value, copy, is_inherited);
    *copy = (void *)(intptr_t)(int)(intptr_t)*copy; /* extends the sign */
    return code;
}

void callbacks_mark_key(int keyval, bool is_of_mpi_1)
{
    MPII_Keyval_set_proxy(keyval, is_of_mpi_1 ? copy_narrow_attribute : copy_attribute, delete_attribute);
}

/* It lasts as long as the process, since a representation cannot be removed. */
struct representation {
    convert_procedure *read, *write;
    extent_procedure *extent;
    MPI_Aint state;
};

static int read_large(void *user, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position,
                      void *state)
{
    struct representation *representation = state;
    int code = MPI_SUCCESS;
    representation->read(user, &type, &count, file, &position, &representation->state, &code);
    return code;
}

static int write_large(void *user, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position,
                       void *state)
{
    struct representation *representation = state;
    int code = MPI_SUCCESS;
    representation->write(user, &type, &count, file, &position, &representation->state, &code);
    return code;
}

static int read_plain(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position, void *state)
{
    return read_large(user, type, count, file, position, state);
}

static int write_plain(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position, void *state)
{
    return write_large(user, type, count, file, position, state);
}

static int find_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    struct representation *representation = state;
    int code = MPI_SUCCESS;
    representation->extent(&type, extent, &representation->state, &code);
    return code;
}

static convert_procedure *unless_null(void *procedure)
{
    bool is_null = procedure == mpi_conversion_fn_null_ || procedure == mpi_conversion_fn_null_c_ ||
                   procedure == keel_fortran_convert_nothing;
    return is_null ? NULL : procedure;
}

static struct representation *representation_of(void *read, void *write, void *extent, void *state)
{
    struct representation *representation = allocate(1, sizeof *representation);
    *representation = (struct representation){unless_null(read), unless_null(write), extent, (MPI_Aint)state};
    return representation;
}

int callbacks_register_datarep(__typeof__(MPI_Register_datarep) *call, const char *name, void *read,
                               void *write, void *extent, void *state)
{
    struct representation *own = representation_of(read, write, extent, state);
    return call(name, own->read ? read_plain : NULL, own->write ? write_plain : NULL, find_extent, own);
}

int callbacks_register_datarep_c(__typeof__(MPI_Register_datarep_c) *call, const char *name, void *read,
                                 void *write, void *extent, void *state)
{
    struct representation *own = representation_of(read, write, extent, state);
    return call(name, own->read ? read_large : NULL, own->write ? write_large : NULL, find_extent, own);
}
