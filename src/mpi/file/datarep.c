#include "mpi/file/datarep.h"

#include <string.h>
#include <strings.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "datatype/external32.h"

static const struct datarep external32 = {.name = "external32", .kind = DATAREP_EXTERNAL32};
static const struct datarep internal = {.name = "internal", .kind = DATAREP_NATIVE, .next = &external32};
static const struct datarep native = {.name = "native", .kind = DATAREP_NATIVE, .next = &internal};

const struct datarep *const datarep_native = &native;
static const struct datarep *newest = &native;

static const struct datarep *find(const char *name, int (*compare)(const char *, const char *),
                                  const struct datarep *datarep)
{
    while (datarep && compare(datarep->name, name) != 0)
        datarep = datarep->next;
    return datarep;
}

static struct error *error_about(int class, const char *name, const char *complaint)
{
    struct error *error =
        error_new(class, "the data representation \"%.*s\" %s", MPI_MAX_DATAREP_STRING, name, complaint);
    text_make_printable(error->message);
    return error;
}

struct error *datarep_register(const char *name, const struct datarep_callbacks *callbacks)
{
    size_t length = strnlen(name, MPI_MAX_DATAREP_STRING);
    if (length == 0 || length == MPI_MAX_DATAREP_STRING)
        return error_new(MPI_ERR_ARG, "the name of a data representation needs 1 to %d characters",
                         MPI_MAX_DATAREP_STRING - 1);
    if (find(name, strcmp, newest))
        return error_about(MPI_ERR_DUP_DATAREP, name, "exists already");
    struct datarep *datarep = memory_alloc(sizeof *datarep);
    *datarep = (struct datarep){.kind = DATAREP_REGISTERED, .callbacks = *callbacks, .next = newest};
    memcpy(datarep->name, name, length);
    newest = datarep;
    return NULL;
}

/* The predefined names count in either letter case. */
struct error *datarep_find(const char *name, const struct datarep **datarep)
{
    *datarep = find(name, strcmp, newest) ?: find(name, strcasecmp, &native);
    if (*datarep)
        return NULL;
    return error_cure(error_about(MPI_ERR_UNSUPPORTED_DATAREP, name, "is unknown"),
                      "use \"native\" or \"external32\", or call MPI_Register_datarep on every rank");
}

bool datarep_converts(const struct datarep *datarep, bool is_write)
{
    return datarep->kind == DATAREP_EXTERNAL32 ||
           (is_write ? datarep->callbacks.write : datarep->callbacks.read);
}

static struct error *call_program(const struct datarep *datarep, void (*function)(void),
                                  const struct buffer *memory, const struct datatype *stored_type,
                                  char *stored, int64_t values)
{
    const struct datarep_callbacks *callbacks = &datarep->callbacks;
    for (int64_t position = 0, count = 0; position < values; position += count) {
        count = smaller(values - position, callbacks->count_limit);
        char *first = stored + datatype_bytes_of(stored_type, position);
        bool was_locked = lock_is_on;
        int code = callbacks->convert(function, memory, count, first, position, callbacks->state);
        lock_catch_up(was_locked);
        if (code != MPI_SUCCESS)
            return error_about(MPI_ERR_CONVERSION, datarep->name, "has a conversion function that failed");
    }
    return NULL;
}

struct error *datarep_encode(const struct datarep *datarep, const struct buffer *memory,
                             const struct datatype *stored_type, void *stored)
{
    if (datarep->kind == DATAREP_EXTERNAL32)
        return external32_pack(memory, stored);
    return call_program(datarep, datarep->callbacks.write, memory, stored_type, stored,
                        memory->count * memory->type->elements);
}

struct error *datarep_decode(const struct datarep *datarep, const struct buffer *memory,
                             const struct datatype *stored_type, void *stored, int64_t *bytes)
{
    /* The file may end inside a value. */
    int64_t values = -1;
    for (int64_t whole = *bytes; values < 0; whole--)
        values = datatype_elements_in(stored_type, whole);
    *bytes = datatype_bytes_of(memory->type, values);
    if (datarep->kind == DATAREP_REGISTERED)
        return call_program(datarep, datarep->callbacks.read, memory, stored_type, stored, values);
    external32_unpack_first(memory, stored, *bytes);
    return NULL;
}
