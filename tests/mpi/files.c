/* Opening and closing, sizes, hints, errors and their handlers, and data representations.
 *
 * Run: -n 1
 * Run: -n 3
 */
#include "support/files.h"

#include <sys/stat.h>

static int rank, size;

static int try_open(const char *name, int mode)
{
    MPI_File file;
    int code = MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    if (code == MPI_SUCCESS)
        CHECK_OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
    return code;
}

static MPI_Offset size_in_bytes(MPI_File file)
{
    MPI_Offset bytes = -1;
    CHECK_OK(MPI_File_get_size(file, &bytes));
    return bytes;
}

static bool says(int code, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    return strstr(text, words) != NULL;
}

static void opening_fails_everywhere_with_the_cause(void)
{
    const char *name = scratch_name();
    CHECK_CLASS(try_open(name, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK(says(try_open("no\033folder/file", MPI_MODE_WRONLY | MPI_MODE_CREATE), "\"no?folder/file\""));
    CHECK_CLASS(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_CLASS(try_open(name, MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_CLASS(try_open(name, MPI_MODE_CREATE | MPI_MODE_RDONLY), MPI_ERR_AMODE);
    CHECK_CLASS(try_open(name, MPI_MODE_RDWR | 1 << 20), MPI_ERR_AMODE);
    if (size > 1) {
        CHECK_CLASS(try_open(name, MPI_MODE_CREATE | (rank ? MPI_MODE_RDWR : MPI_MODE_WRONLY)),
                    MPI_ERR_NOT_SAME);
        CHECK_CLASS(try_open(rank == 1 ? "missing" : "/dev/null", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    }
    CHECK_CLASS(MPI_File_delete(name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);

    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_CLASS(try_open(name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY), MPI_ERR_FILE_EXISTS);
    char prefixed[80];
    snprintf(prefixed, sizeof prefixed, "UFS:%s", name);
    CHECK_OK(try_open(prefixed, MPI_MODE_RDONLY));
    CHECK_OK(MPI_File_close(&file));
}

static void deleting_on_close_outlasts_a_change_of_folder(void)
{
    int here = open(".", O_RDONLY);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK(chdir("/") == 0);
    CHECK_OK(MPI_File_close(&file));
    CHECK(fchdir(here) == 0);
    close(here);
    CHECK(access(scratch_name(), F_OK) != 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void sizes_and_modes(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_OK(MPI_File_preallocate(file, 100));
    CHECK_OK(MPI_File_preallocate(file, 0));
    CHECK_EQUAL(size_in_bytes(file), 100);
    CHECK_OK(MPI_File_set_size(file, 40));
    CHECK_CLASS(MPI_File_set_size(file, rank == size - 1 ? -1 : 5), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_size(file, 40 + rank), size > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(size_in_bytes(file), 40);

    MPI_File other;
    MPI_Offset offset = 0;
    int mode = 0;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_WRONLY | MPI_MODE_APPEND, MPI_INFO_NULL,
                           &other));
    CHECK_OK(MPI_File_get_amode(other, &mode));
    CHECK_EQUAL(mode, MPI_MODE_WRONLY | MPI_MODE_APPEND);
    CHECK_OK(MPI_File_get_position(other, &offset));
    CHECK_EQUAL(offset, 40);
    CHECK_OK(MPI_File_get_position_shared(other, &offset));
    CHECK_EQUAL(offset, 40);
    CHECK_CLASS(MPI_File_read_all(other, &mode, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    CHECK_OK(MPI_File_close(&other));

    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL,
                           MPI_INFO_NULL, &other));
    CHECK_CLASS(MPI_File_write_shared(other, &mode, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_read(other, &mode, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_OK(MPI_File_read_ordered(other, &mode, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_view(other, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_byte_offset(other, 0, &offset));
    CHECK_EQUAL(offset, size * sizeof(int));
    CHECK_OK(MPI_File_close(&other));
    CHECK_OK(MPI_File_close(&file));
}

static bool hint_is(MPI_File file, const char *key, const char *wanted)
{
    MPI_Info info;
    char value[64] = "";
    int is_set = 0;
    CHECK_OK(MPI_File_get_info(file, &info));
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &is_set);
    MPI_Info_free(&info);
    return strcmp(value, wanted) == 0;
}

static void hints_are_the_first_ranks(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "file_perm", "0600");
    MPI_Info_set(info, "cb_buffer_size", rank == 0 ? " 8192\r\n" : "4096");
    MPI_Info_set(info, "striping_unit", "wide");
    MPI_Info_set(info, "romio_cb_write", "Disable");
    MPI_File file = open_scratch(info);
    struct stat status;
    CHECK(stat(scratch_name(), &status) == 0);
    CHECK_EQUAL(status.st_mode & 0777, 0600);
    CHECK(hint_is(file, "cb_buffer_size", "8192"));
    CHECK(hint_is(file, "striping_unit", "1048576"));
    CHECK(hint_is(file, "romio_cb_write", "disable"));
    MPI_Info_set(info, "cb_nodes", "1");
    CHECK_OK(MPI_File_set_info(file, info));
    CHECK(hint_is(file, "cb_nodes", "1"));
    MPI_Info_free(&info);
    CHECK_OK(MPI_File_get_info(file, &info));
    MPI_Info_set(info, "collective_buffering", "false");
    CHECK_OK(MPI_File_set_info(file, info));
    CHECK(hint_is(file, "romio_cb_read", "disable"));
    MPI_Info_free(&info);
    CHECK_OK(MPI_File_close(&file));
}

static int errors_heard;

static void count_error(MPI_File *file, int *code, ...)
{
    errors_heard++;
    if (*file == MPI_FILE_NULL && class_of(*code) == MPI_ERR_NO_SUCH_FILE)
        *code = MPI_SUCCESS;
}

static void new_files_inherit_the_handler_of_the_null_file(void)
{
    MPI_Errhandler handler;
    CHECK_OK(MPI_File_get_errhandler(MPI_FILE_NULL, &handler));
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    MPI_File_create_errhandler(count_error, &handler);
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_Errhandler_free(&handler);
    CHECK_OK(MPI_File_delete("missing", MPI_INFO_NULL));
    CHECK_CLASS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    CHECK_CLASS(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_OK(MPI_File_call_errhandler(file, MPI_ERR_IO));
    CHECK_EQUAL(errors_heard, 4);
#ifndef MPI_ABI_VERSION
    CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file);
    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
#endif
    MPI_File stale = file;
    CHECK_OK(MPI_File_close(&file));
    CHECK_CLASS(MPI_File_sync(stale), MPI_ERR_FILE);
}

static int try_view(MPI_File file, int first_length, int first_place, int second_place)
{
    MPI_Datatype type;
    MPI_Type_indexed(2, (int[]){first_length, 1}, (int[]){first_place, second_place}, MPI_INT, &type);
    MPI_Type_commit(&type);
    int code =
        MPI_File_set_view(file, 0, MPI_INT, rank == size - 1 ? type : MPI_INT, "native", MPI_INFO_NULL);
    MPI_Type_free(&type);
    return code;
}

static void one_ranks_mistake_fails_all(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    int data[3] = {1, 2, 3};
    CHECK_OK(MPI_File_write_at_all(file, 0, data, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(says(try_view(file, 1, 3, 0), "decrease"));
    CHECK(says(try_view(file, 1, -1, 2), "negative"));
    CHECK(says(try_view(file, 3, 0, 1), "overlap"));
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "odd", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);
    view_in_turns(file, MPI_INT, "native");
    CHECK_CLASS(MPI_File_write_at_all(file, rank == size - 1 ? -1 : 0, data, 3, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_at(file, INT64_MAX, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_ordered(file, data, 1, rank ? MPI_INT : MPI_SHORT, MPI_STATUS_IGNORE),
                MPI_ERR_TYPE);
    CHECK_EQUAL(size_in_bytes(file), sizeof data);

    CHECK_CLASS(MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_OK(MPI_File_read_all_begin(file, data, 0, MPI_INT));
    CHECK_CLASS(MPI_File_read_all_begin(file, data, 0, MPI_INT), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_OK(MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE));

    MPI_File reader;
    int twice[4] = {0};
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    CHECK_OK(try_view(reader, 3, 0, 1));
    CHECK_OK(MPI_File_read_all(reader, twice, 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(twice, (int[]){1, 2, 3, rank == size - 1 ? 2 : 0}, sizeof twice) == 0);
    CHECK_OK(MPI_File_close(&reader));
    CHECK_OK(MPI_File_close(&file));
}

static void a_view_outlives_its_types(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    view_in_turns(file, MPI_DOUBLE, "internal");
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    MPI_Aint lb, extent;
    char datarep[MPI_MAX_DATAREP_STRING];
    CHECK_OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
    CHECK_OK(MPI_File_close(&file));
    MPI_Type_get_extent(filetype, &lb, &extent);
    CHECK(displacement == 8L * rank && etype == MPI_DOUBLE && extent == 8L * size);
    CHECK(strcmp(datarep, "internal") == 0);
    CHECK_OK(MPI_Type_free(&filetype));
}

/* The file is sparse. Were rounds spent on the gap, this would take hours. */
static void collectives_pass_over_gaps_and_may_be_many_at_once(void)
{
    enum { AT_ONCE = 8 };
    MPI_File file = open_scratch(MPI_INFO_NULL);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "64");
    MPI_Datatype far_apart;
    MPI_Type_create_resized(MPI_INT, 0, 1L << 33, &far_apart);
    MPI_Type_commit(&far_apart);
    CHECK_OK(MPI_File_set_view(file, 4L * rank, MPI_INT, far_apart, "native", info));
    int sent[AT_ONCE][2], got[AT_ONCE][2];
    MPI_Request requests[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++) {
        sent[i][0] = rank;
        sent[i][1] = i;
        CHECK_OK(MPI_File_iwrite_all(file, sent[i], 2, MPI_INT, &requests[i]));
    }
    for (int i = AT_ONCE - 1; i >= 0; i--)
        CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at_all(file, 0, got, 2 * AT_ONCE, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(memcmp(sent, got, sizeof got) == 0);
    MPI_Type_free(&far_apart);
    MPI_Info_free(&info);
    CHECK_OK(MPI_File_close(&file));
}

static MPI_Aint extent_in(MPI_File file, MPI_Datatype type)
{
    MPI_Aint extent = -1;
    CHECK_OK(MPI_File_get_type_extent(file, type, &extent));
    MPI_Type_free(&type);
    return extent;
}

static void external32_scales_what_counts_in_extents(void)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    view_in_turns(file, MPI_LONG, "external32");
    MPI_Datatype type;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &type);
    CHECK_EQUAL(extent_in(file, type), 5 * 4);
    MPI_Type_create_hvector(3, 1, 16, MPI_LONG, &type);
    CHECK_EQUAL(extent_in(file, type), 32 + 4);
    MPI_Type_create_subarray(2, (int[]){3, 5}, (int[]){1, 1}, (int[]){1, 1}, MPI_ORDER_C, MPI_LONG, &type);
    CHECK_EQUAL(extent_in(file, type), 15 * 4);
    MPI_Type_dup(MPI_SHORT_INT, &type);
    CHECK_EQUAL(extent_in(file, type), 6);

    long values[3] = {0x01020300 + rank, -2, 7};
    MPI_Status status;
    CHECK_OK(MPI_File_write_all(file, values, 3, MPI_LONG, &status));
    CHECK_EQUAL(count_in(&status, MPI_LONG), 3);
    unsigned char bytes[256];
    CHECK_EQUAL(peek_at_scratch(bytes, sizeof bytes), 12 * size);
    CHECK(memcmp(&bytes[4L * rank], (unsigned char[]){1, 2, 3, rank}, 4) == 0);

    /* The file now ends inside the first rank's last value, and inside the one element that is read. */
    CHECK_OK(MPI_File_set_size(file, 8L * size + 2));
    long back[3] = {0, 0, 99};
    int elements = 0;
    MPI_Type_contiguous(3, MPI_LONG, &type);
    MPI_Type_commit(&type);
    CHECK_OK(MPI_File_read_at_all(file, 0, back, 1, type, &status));
    MPI_Get_elements(&status, type, &elements);
    CHECK(elements == 2 && back[0] == values[0] && back[1] == -2 && back[2] == 99);
    MPI_Type_free(&type);

    values[1] = rank == size - 1 ? 1L << 40 : 0;
    CHECK_CLASS(MPI_File_write_all(file, values, 3, MPI_LONG, &status), MPI_ERR_CONVERSION);
    CHECK_OK(MPI_File_close(&file));
}

/* The representation "digits" stores an int from 0 to 9 as one character. */

static int digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    CHECK(state == &rank);
    *extent = 1;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int read_digits(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                       void *state)
{
    CHECK(type == MPI_INT && state == &rank);
    for (int i = 0; i < count; i++)
        ((int *)memory)[position + i] = ((char *)stored)[i] - '0';
    return MPI_SUCCESS;
}

static int write_digits(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position,
                        void *state)
{
    CHECK(type == MPI_INT && state == &rank);
    for (int i = 0; i < count; i++) {
        int value = ((int *)memory)[position + i];
        if (value > 9)
            return MPI_ERR_OTHER;
        ((char *)stored)[i] = (char)('0' + value);
    }
    return MPI_SUCCESS;
}

static void a_registered_representation_converts(void)
{
    CHECK_OK(MPI_Register_datarep("digits", read_digits, write_digits, digit_extent, &rank));
    CHECK_CLASS(MPI_Register_datarep_c("digits", MPI_CONVERSION_FN_NULL_C, MPI_CONVERSION_FN_NULL_C,
                                       digit_extent, NULL),
                MPI_ERR_DUP_DATAREP);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_FLOAT, MPI_FLOAT, "digits", MPI_INFO_NULL),
                MPI_ERR_CONVERSION);
    view_in_turns(file, MPI_INT, "digits");
    CHECK_OK(MPI_File_write_all(file, (int[]){rank, 9}, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_write(file, (int[]){10}, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
    char text[32] = "";
    CHECK_EQUAL(peek_at_scratch(text, sizeof text), 2 * size);
    CHECK(text[rank] == '0' + rank && text[size + rank] == '9');

    int back[3] = {-1, -1, -1};
    MPI_Request request;
    MPI_Status status;
    CHECK_OK(MPI_File_iread_at_all(file, 0, back, 3, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, &status));
    CHECK(count_in(&status, MPI_INT) == 2 && back[0] == rank && back[1] == 9 && back[2] == -1);
    CHECK_OK(MPI_File_close(&file));
}

/* -1 where the kernel does not count. */
static long long bytes_read_so_far(void)
{
    char line[64] = "";
    FILE *counts = fopen("/proc/self/io", "r");
    if (!counts)
        return -1;
    CHECK(fgets(line, sizeof line, counts));
    fclose(counts);
    return strtoll(line + strlen("rchar:"), NULL, 10);
}

static void a_sparse_collective_read_leaves_the_gaps_unread(void)
{
    enum { VALUES = 16, DISTANCE = 4 << 20 };
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, DISTANCE, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File file = open_scratch(MPI_INFO_NULL);
    CHECK_OK(
        MPI_File_set_view(file, (MPI_Offset)rank * (DISTANCE / 4), MPI_INT, spaced, "native", MPI_INFO_NULL));
    int values[VALUES] = {[VALUES - 1] = rank + 1};
    CHECK_OK(MPI_File_write_at_all(file, 0, values, VALUES, MPI_INT, MPI_STATUS_IGNORE));
    values[VALUES - 1] = 0;
    long long before = bytes_read_so_far();
    CHECK_OK(MPI_File_read_at_all(file, 0, values, VALUES, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(bytes_read_so_far() - before < DISTANCE / 8);
    CHECK_EQUAL(values[VALUES - 1], rank + 1);
    CHECK_OK(MPI_File_close(&file));
    MPI_Type_free(&spaced);
}

static void the_end_of_a_view_of_columns_is_its_first_value_beyond_the_file(void)
{
    MPI_Datatype strided, column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_File writer = open_scratch(MPI_INFO_NULL), reader;
    CHECK_OK(MPI_File_set_size(writer, 13 * sizeof(int)));
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    CHECK_OK(MPI_File_set_view(reader, 0, MPI_INT, column, "native", MPI_INFO_NULL));
    MPI_Offset end = 0;
    CHECK_OK(MPI_File_seek(reader, 0, MPI_SEEK_END));
    CHECK_OK(MPI_File_get_position(reader, &end));
    CHECK_EQUAL(end, 7);
    CHECK_OK(MPI_File_close(&reader));
    CHECK_OK(MPI_File_close(&writer));
    MPI_Type_free(&column);
    MPI_Type_free(&strided);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    opening_fails_everywhere_with_the_cause();
    deleting_on_close_outlasts_a_change_of_folder();
    sizes_and_modes();
    hints_are_the_first_ranks();
    new_files_inherit_the_handler_of_the_null_file();
    one_ranks_mistake_fails_all();
    a_view_outlives_its_types();
    the_end_of_a_view_of_columns_is_its_first_value_beyond_the_file();
    collectives_pass_over_gaps_and_may_be_many_at_once();
    a_sparse_collective_read_leaves_the_gaps_unread();
    external32_scales_what_counts_in_extents();
    a_registered_representation_converts();
    MPI_Finalize();
}
