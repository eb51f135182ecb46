/* The external32 representation has the standard's bytes, and comes back unchanged.
 *
 * Run: -n 1
 */
#include <stddef.h>
#include <string.h>

#include "support/check.h"

static void check_bytes(MPI_Datatype type, const void *value, const char *wanted, int size)
{
    MPI_Aint promised, position = 1;
    MPI_Pack_external_size("external32", 1, type, &promised);
    CHECK_EQUAL(promised, size);
    char packed[33];
    MPI_Pack_external("external32", value, 1, type, packed, size + 1, &position);
    CHECK_EQUAL(position, size + 1);
    CHECK(memcmp(packed + 1, wanted, size) == 0);

    char back[32];
    int native_size;
    MPI_Type_size(type, &native_size);
    position = 1;
    MPI_Unpack_external("external32", packed, size + 1, &position, back, 1, type);
    CHECK_EQUAL(position, size + 1);
    CHECK(memcmp(back, value, native_size) == 0);
}

static void values_are_big_endian_and_of_the_standard_sizes(void)
{
    check_bytes(MPI_CHAR, "k", "k", 1);
    check_bytes(MPI_SHORT, &(short){-2}, "\xff\xfe", 2);
    check_bytes(MPI_INT, &(int){0x01020304}, "\1\2\3\4", 4);
    check_bytes(MPI_LONG, &(long){-2}, "\xff\xff\xff\xfe", 4);
    check_bytes(MPI_UNSIGNED_LONG, &(unsigned long){0xfffffffe}, "\xff\xff\xff\xfe", 4);
    check_bytes(MPI_LONG_LONG, &(long long){258}, "\0\0\0\0\0\0\1\2", 8);
    check_bytes(MPI_WCHAR, &(wchar_t){0xfb01}, "\xfb\x01", 2);
    check_bytes(MPI_DOUBLE, &(double){-1.5}, "\xbf\xf8\0\0\0\0\0\0", 8);
    check_bytes(MPI_C_FLOAT_COMPLEX, (float[]){1, -2}, "\x3f\x80\0\0\xc0\0\0\0", 8);
    static const long double extended = 1.5L + 0x1p-63L;
    check_bytes(MPI_LONG_DOUBLE, &extended, "\x3f\xff\x80\0\0\0\0\0\0\x02\0\0\0\0\0\0", 16);
    static const struct {
        long value;
        int index;
    } pair = {1, 2};
    check_bytes(MPI_LONG_INT, &pair, "\0\0\0\1\0\0\0\2", 8);
}

enum { RECORDS = 50, SAMPLES = 700 };

static struct record {
    char mark;
    long count;
    double samples[SAMPLES];
} records[RECORDS], copies[RECORDS];

/* The mark, the count and every second sample. */
static MPI_Datatype record_type(void)
{
    MPI_Datatype even, fields, record;
    MPI_Type_vector(SAMPLES / 2, 1, 2, MPI_DOUBLE, &even);
    MPI_Aint offsets[] = {0, offsetof(struct record, count), offsetof(struct record, samples)};
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, offsets, (MPI_Datatype[]){MPI_CHAR, MPI_LONG, even}, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(struct record), &record);
    MPI_Type_commit(&record);
    MPI_Type_free(&fields);
    MPI_Type_free(&even);
    return record;
}

static void derived_types_come_back_unchanged(void)
{
    for (int i = 0; i < RECORDS; i++) {
        records[i] = (struct record){.mark = (char)i, .count = -i};
        for (int j = 0; j < SAMPLES; j++)
            records[i].samples[j] = i + j / 4.0;
    }
    MPI_Datatype type = record_type();
    MPI_Count size;
    MPI_Pack_external_size_c("external32", RECORDS, type, &size);
    CHECK_EQUAL(size, RECORDS * (1 + 4 + SAMPLES / 2 * 8));
    char *packed = malloc(size);
    MPI_Pack_external_c("external32", records, RECORDS, type, packed, size, &(MPI_Count){0});
    CHECK(memcmp(packed + size / RECORDS, "\1\xff\xff\xff\xff\x3f\xf0", 7) == 0);
    MPI_Unpack_external_c("external32", packed, size, &(MPI_Count){0}, copies, RECORDS, type);
    for (int i = 0; i < RECORDS; i++) {
        CHECK(copies[i].mark == i && copies[i].count == -i);
        for (int j = 0; j < SAMPLES; j++)
            CHECK(copies[i].samples[j] == (j % 2 ? 0 : records[i].samples[j]));
    }
    free(packed);
    MPI_Type_free(&type);
}

static void nothing_is_lost_in_silence(void)
{
    char packed[8];
    MPI_Aint position = 0;
    CHECK_CLASS(MPI_Pack_external("external32", &(long){1L << 31}, 1, MPI_LONG, packed, 8, &position),
                MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_Pack_external("external32", &(double){1}, 1, MPI_DOUBLE, packed, 7, &position),
                MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Pack_external("xdr", "k", 1, MPI_CHAR, packed, 8, &position),
                MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_EQUAL(position, 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    values_are_big_endian_and_of_the_standard_sizes();
    derived_types_come_back_unchanged();
    nothing_is_lost_in_silence();
    MPI_Finalize();
    return 0;
}
