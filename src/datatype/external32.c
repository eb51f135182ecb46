/* The type's signature says what each stretch of the packed stream holds, and is converted a piece at a time.
 */
#include "datatype/external32.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "datatype/predefined.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "conversion reverses the bytes of every value");

struct conversion {
    const struct buffer *buffer;
    bool is_packing;
    int64_t offset, end; /* in the buffer's stream */
    char *external;
    struct error *error;
};

/* One number: a whole value, or half of a complex one. */
struct scalar {
    const struct unit *unit;
    int size, external_size;
    bool is_long_double;
};

static struct scalar scalar_of(const struct unit *unit)
{
    int parts = unit->family == FAMILY_COMPLEX ? 2 : 1;
    bool is_long_double = unit->format == FORMAT_LONG_DOUBLE || unit->format == FORMAT_LONG_DOUBLE_COMPLEX;
    return (struct scalar){unit, unit->size / parts, unit->external_size / parts, is_long_double};
}

/* The bits of one number, at the low end. */
union bits {
    unsigned __int128 integer;
    long double extended;
    quad ieee;
    unsigned char bytes[16];
};

/* The native value that the low `external_size` bytes stand for. */
static unsigned __int128 widen(const struct scalar *scalar, unsigned __int128 integer)
{
    if (scalar->unit->handle == HANDLE_LONG)
        return (uint64_t)(int32_t)integer;
    if (scalar->external_size < scalar->size)
        return integer & ((1ULL << 8 * scalar->external_size) - 1);
    return integer;
}

static COLD struct error *too_wide(const struct scalar *scalar, uint64_t value)
{
    struct error *error = error_new(
        MPI_ERR_CONVERSION, "the %s 0x%" PRIx64 " does not fit in the %d bytes that external32 gives it",
        scalar->unit->name, value, scalar->external_size);
    return error_cure(error, "use a type of fixed width, such as MPI_INT64_T");
}

static struct error *encode(const struct scalar *scalar, const char *native, char *external)
{
    union bits bits = {0};
    memcpy(&bits, native, scalar->size);
    if (scalar->is_long_double)
        bits = (union bits){.ieee = bits.extended};
    if (widen(scalar, bits.integer) != bits.integer)
        return too_wide(scalar, (uint64_t)bits.integer);
    for (int i = 0; i < scalar->external_size; i++)
        external[i] = (char)bits.bytes[scalar->external_size - 1 - i];
    return NULL;
}

static void decode(const struct scalar *scalar, char *native, const char *external)
{
    union bits bits = {0};
    for (int i = 0; i < scalar->external_size; i++)
        bits.integer = bits.integer << 8 | (unsigned char)external[i];
    bits.integer = widen(scalar, bits.integer);
    if (scalar->is_long_double)
        long_double_store(native, (long double)bits.ieee);
    else
        memcpy(native, &bits, scalar->size);
}

/* Out of line, to keep its buffer out of the recursion. */
static NOINLINE void convert_values(struct conversion *conversion, const struct unit *unit, int64_t bytes)
{
    char piece[4 * KIB];
    struct scalar scalar = scalar_of(unit);
    while (bytes > 0) {
        int64_t length = smaller(bytes, sizeof piece);
        if (conversion->is_packing)
            buffer_pack(conversion->buffer, conversion->offset, piece, length);
        for (int64_t at = 0; at < length && !conversion->error; at += scalar.size) {
            if (conversion->is_packing)
                conversion->error = encode(&scalar, piece + at, conversion->external);
            else
                decode(&scalar, piece + at, conversion->external);
            conversion->external += scalar.external_size;
        }
        if (!conversion->is_packing)
            buffer_unpack(conversion->buffer, conversion->offset, piece, length);
        conversion->offset += length;
        bytes -= length;
    }
}

static bool is_over(const struct conversion *conversion)
{
    return conversion->error || conversion->offset == conversion->end;
}

/* Recurses as deep as the type is nested. */
static void convert(struct conversion *conversion, const struct datatype *type, int64_t count)
{
    if (type->size == 0)
        return;
    if (type->unit && type->unit->family != FAMILY_PAIR) {
        convert_values(conversion, type->unit,
                       smaller(count * type->size, conversion->end - conversion->offset));
        return;
    }
    for (int64_t element = 0; element < count && !is_over(conversion); element++)
        for (int64_t i = 0; i < type->member_count; i++)
            convert(conversion, type->members[i].type, type->members[i].count);
}

struct error *external32_pack(const struct buffer *buffer, void *external)
{
    struct conversion conversion = {
        .buffer = buffer, .is_packing = true, .end = buffer_bytes(buffer), .external = external};
    convert(&conversion, buffer->type, buffer->count);
    return conversion.error;
}

void external32_unpack(const struct buffer *buffer, const void *external)
{
    external32_unpack_first(buffer, external, buffer_bytes(buffer));
}

void external32_unpack_first(const struct buffer *buffer, const void *external, int64_t bytes)
{
    struct conversion conversion = {.buffer = buffer, .end = bytes, .external = (char *)external};
    convert(&conversion, buffer->type, buffer->count);
}
