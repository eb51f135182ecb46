#include "api/glue/file.h"

#include <limits.h>

#include "base/lock.h"

static const struct {
    int core, program;
} modes[] = {
    {MPI_MODE_APPEND, ABI_MODE_APPEND},
    {MPI_MODE_CREATE, ABI_MODE_CREATE},
    {MPI_MODE_DELETE_ON_CLOSE, ABI_MODE_DELETE_ON_CLOSE},
    {MPI_MODE_EXCL, ABI_MODE_EXCL},
    {MPI_MODE_RDONLY, ABI_MODE_RDONLY},
    {MPI_MODE_RDWR, ABI_MODE_RDWR},
    {MPI_MODE_SEQUENTIAL, ABI_MODE_SEQUENTIAL},
    {MPI_MODE_UNIQUE_OPEN, ABI_MODE_UNIQUE_OPEN},
    {MPI_MODE_WRONLY, ABI_MODE_WRONLY},
};

int file_mode_from_abi(int mode)
{
    int core = 0;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (mode & modes[i].program)
            core |= modes[i].core;
    return file_mode_to_abi(core) == mode ? core : -1;
}

int file_mode_to_abi(int mode)
{
    int program = 0;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (mode & modes[i].core)
            program |= modes[i].program;
    return program;
}

void *file_guard(MPI_File handle)
{
    return handle_find(OBJECT_FILE, (abi_handle)(uintptr_t)handle) ?: file_null();
}

static MPI_Datatype handle_of(struct datatype *type)
{
    return (MPI_Datatype)handle_out(OBJECT_DATATYPE, type);
}

static int measure(void (*function)(void), struct datatype *type, int64_t *extent, void *state)
{
    MPI_Aint given = 0;
    bool was_locked = lock_is_on;
    int code = ((MPI_Datarep_extent_function *)function)(handle_of(type), &given, state);
    lock_catch_up(was_locked);
    *extent = given;
    return code;
}

static int convert(void (*function)(void), const struct buffer *memory, int64_t count, void *stored,
                   int64_t position, void *state)
{
    return ((MPI_Datarep_conversion_function *)function)(memory->base, handle_of(memory->type), (int)count,
                                                         stored, position, state);
}

static int convert_large(void (*function)(void), const struct buffer *memory, int64_t count, void *stored,
                         int64_t position, void *state)
{
    return ((MPI_Datarep_conversion_function_c *)function)(memory->base, handle_of(memory->type), count,
                                                           stored, position, state);
}

struct error *file_register_datarep(const char *name, MPI_Datarep_conversion_function *read,
                                    MPI_Datarep_conversion_function *write,
                                    MPI_Datarep_extent_function *extent, void *state)
{
    struct datarep_callbacks callbacks = {(void (*)(void))read,
                                          (void (*)(void))write,
                                          (void (*)(void))extent,
                                          state,
                                          convert,
                                          measure,
                                          INT_MAX};
    return datarep_register(name, &callbacks);
}

struct error *file_register_large_datarep(const char *name, MPI_Datarep_conversion_function_c *read,
                                          MPI_Datarep_conversion_function_c *write,
                                          MPI_Datarep_extent_function *extent, void *state)
{
    struct datarep_callbacks callbacks = {(void (*)(void))read,
                                          (void (*)(void))write,
                                          (void (*)(void))extent,
                                          state,
                                          convert_large,
                                          measure,
                                          INT64_MAX};
    return datarep_register(name, &callbacks);
}
