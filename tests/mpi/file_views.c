/* Random views, buffers, hints and calls, against a plain model: a list of each rank's bytes in the file, and
 * an image of the file. Bytes that belong to nobody must stay as they were.
 *
 * Run: -n 1
 * Run: -n 3
 * Run: -n 5 KEEL_UNEXPECTED_BYTES=16K
 */
#include "support/files.h"

enum { TRIALS = 120, MOST_RANKS = 16, MOST_BYTES = 3 << 20, UNTOUCHED = 0xee };

static int rank, size;
static struct random dice; /* all ranks throw alike */

struct trial {
    int etype_bytes, displacement;
    int tile_etypes, tiles;
    int owners[MOST_BYTES]; /* of each etype of a tile; `size` is nobody */
    MPI_Datatype etype, filetype;
    int first[MOST_RANKS], count[MOST_RANKS]; /* what each rank accesses, in etypes of its view */
    int file_bytes;
};

static struct trial trial;
static unsigned char image[MOST_BYTES], found[MOST_BYTES], memory[2 * MOST_BYTES];
static int places[MOST_BYTES];

/* Lists where in the file the etypes of a rank's view begin. */
static int list_places(int owner)
{
    int count = 0;
    for (int i = 0; i < trial.tiles * trial.tile_etypes; i++)
        if (trial.owners[i % trial.tile_etypes] == owner)
            places[count++] = trial.displacement + i * trial.etype_bytes;
    return count;
}

static MPI_Datatype deal_scraps(int etypes)
{
    trial.tile_etypes = etypes;
    int longest = 1 << random_below(&dice, 6);
    int takers = size + random_below(&dice, 2);
    int *starts = calloc(2 * (size_t)etypes, sizeof *starts);
    int *lengths = calloc(2 * (size_t)etypes, sizeof *lengths);
    int blocks = 0;
    for (int at = 0; at < etypes;) {
        int owner = random_below(&dice, takers);
        int length = random_between(&dice, 0, longest < etypes - at ? longest : etypes - at);
        if (owner == rank && (length > 0 || blocks < at / 2)) {
            starts[blocks] = at;
            lengths[blocks++] = length;
        }
        for (; length > 0; length--)
            trial.owners[at++] = owner;
    }
    MPI_Datatype type;
    MPI_Type_indexed(blocks, lengths, starts, trial.etype, &type);
    free(starts);
    free(lengths);
    return type;
}

/* Each rank has a slab of a box, which may have a margin that is nobody's. */
static MPI_Datatype deal_slabs(int etypes)
{
    int width = random_between(&dice, 1, 1 + (1 << random_below(&dice, 8)));
    int margin = random_below(&dice, 2);
    int sizes[3] = {0, random_between(&dice, 1, 4) + margin, size * width + margin};
    sizes[0] = etypes / (sizes[1] * sizes[2]) + 1;
    trial.tile_etypes = sizes[0] * sizes[1] * sizes[2];
    for (int i = 0; i < trial.tile_etypes; i++)
        trial.owners[i] = i / sizes[2] % sizes[1] < sizes[1] - margin ? i % sizes[2] / width : size;
    MPI_Datatype type;
    MPI_Type_create_subarray(3, sizes, (int[]){sizes[0], sizes[1] - margin, width},
                             (int[]){0, 0, rank * width}, MPI_ORDER_C, trial.etype, &type);
    return type;
}

static void draw_trial(bool is_large)
{
    trial.etype_bytes = random_between(&dice, 1, 9);
    trial.displacement = random_below(&dice, 300);
    trial.tiles = random_between(&dice, 1, 6);
    MPI_Type_contiguous(trial.etype_bytes, MPI_BYTE, &trial.etype);
    MPI_Type_commit(&trial.etype);
    int bytes = is_large ? MOST_BYTES / 2 : random_between(&dice, 1, 1 << random_between(&dice, 4, 13));
    int etypes = bytes / (trial.tiles * trial.etype_bytes) + 1;
    MPI_Datatype share = random_below(&dice, 2) ? deal_scraps(etypes) : deal_slabs(etypes);
    MPI_Type_create_resized(share, 0, (MPI_Aint)trial.tile_etypes * trial.etype_bytes, &trial.filetype);
    MPI_Type_commit(&trial.filetype);
    MPI_Type_free(&share);
}

static void draw_accesses(void)
{
    for (int owner = 0; owner < size; owner++) {
        int total = list_places(owner);
        bool takes_all = random_below(&dice, 2);
        trial.first[owner] = takes_all ? 0 : random_between(&dice, 0, total);
        trial.count[owner] = takes_all ? total : random_between(&dice, 0, total - trial.first[owner]);
    }
}

static void set_number(MPI_Info info, const char *key, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    MPI_Info_set(info, key, text);
}

static MPI_Info draw_hints(bool is_large)
{
    static const char *const choices[] = {"enable", "automatic", "enable", "automatic", "disable"};
    int scale = is_large ? 1 << 20 : 2000;
    MPI_Info info;
    MPI_Info_create(&info);
    set_number(info, "cb_buffer_size", random_between(&dice, scale / 16, scale));
    set_number(info, "striping_unit", random_between(&dice, scale / 16, scale));
    set_number(info, "cb_nodes", random_between(&dice, 1, size));
    MPI_Info_set(info, "romio_cb_write", choices[random_below(&dice, is_large ? 4 : 5)]);
    MPI_Info_set(info, "romio_cb_read", choices[random_below(&dice, 5)]);
    MPI_Info_set(info, "romio_ds_read", choices[random_below(&dice, is_large ? 4 : 5)]);
    return info;
}

enum way { AT_ALL, ALL, NONBLOCKING_ALL, SPLIT, AT, NONBLOCKING, WAYS };

static MPI_Status write_by(enum way way, MPI_File file, int first, int count, MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_OK(MPI_File_seek(file, first, MPI_SEEK_SET));
    if (way == AT_ALL)
        CHECK_OK(MPI_File_write_at_all(file, first, memory, count, type, &status));
    if (way == ALL)
        CHECK_OK(MPI_File_write_all_c(file, memory, count, type, &status));
    if (way == NONBLOCKING_ALL)
        CHECK_OK(MPI_File_iwrite_at_all(file, first, memory, count, type, &request));
    if (way == SPLIT) {
        CHECK_OK(MPI_File_write_all_begin(file, memory, count, type));
        CHECK_OK(MPI_File_write_all_end(file, memory, &status));
    }
    if (way == AT)
        CHECK_OK(MPI_File_write_at(file, first, memory, count, type, &status));
    if (way == NONBLOCKING)
        CHECK_OK(MPI_File_iwrite(file, memory, count, type, &request));
    if (request != MPI_REQUEST_NULL)
        CHECK_OK(MPI_Wait(&request, &status));
    return status;
}

static MPI_Status read_by(enum way way, MPI_File file, int first, int count, MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_OK(MPI_File_seek(file, first, MPI_SEEK_SET));
    if (way == AT_ALL)
        CHECK_OK(MPI_File_read_at_all(file, first, memory, count, type, &status));
    if (way == ALL)
        CHECK_OK(MPI_File_read_all(file, memory, count, type, &status));
    if (way == NONBLOCKING_ALL)
        CHECK_OK(MPI_File_iread_all(file, memory, count, type, &request));
    if (way == SPLIT) {
        CHECK_OK(MPI_File_read_at_all_begin(file, first, memory, count, type));
        CHECK_OK(MPI_File_read_at_all_end(file, memory, &status));
    }
    if (way == AT)
        CHECK_OK(MPI_File_read_at_c(file, first, memory, count, type, &status));
    if (way == NONBLOCKING)
        CHECK_OK(MPI_File_iread_at(file, first, memory, count, type, &request));
    if (request != MPI_REQUEST_NULL)
        CHECK_OK(MPI_Wait(&request, &status));
    return status;
}

/* In memory, etypes lie `pitch` bytes apart. */
static MPI_Datatype draw_memory_type(int *pitch)
{
    *pitch = trial.etype_bytes + random_below(&dice, 2);
    MPI_Datatype type;
    MPI_Type_create_resized(trial.etype, 0, *pitch, &type);
    MPI_Type_commit(&type);
    return type;
}

static void resize(MPI_File file, int bytes)
{
    CHECK_OK(MPI_File_set_size(file, bytes));
    memset(image + bytes, 0, MOST_BYTES - bytes);
    trial.file_bytes = bytes;
}

static void lay_background(MPI_File file)
{
    int span = trial.displacement + trial.tiles * trial.tile_etypes * trial.etype_bytes;
    resize(file, 0);
    trial.file_bytes = random_between(&dice, 0, span);
    for (int i = 0; i < trial.file_bytes; i++)
        image[i] = (unsigned char)(1 + i % 251);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    if (rank == 0)
        CHECK_OK(MPI_File_write(file, image, trial.file_bytes, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void write_to_model(int owner, int pitch)
{
    list_places(owner);
    for (int i = 0; i < trial.count[owner]; i++) {
        int place = places[trial.first[owner] + i];
        for (int byte = 0; byte < trial.etype_bytes; byte++)
            image[place + byte] = (unsigned char)(i * 7 + byte * 31 + owner * 101 + (i >> 8));
        if (owner == rank)
            memcpy(&memory[(size_t)i * pitch], &image[place], trial.etype_bytes);
        if (place + trial.etype_bytes > trial.file_bytes)
            trial.file_bytes = place + trial.etype_bytes;
    }
}

static void check_write(MPI_File file, enum way way)
{
    int pitch = 0;
    MPI_Datatype type = draw_memory_type(&pitch);
    draw_accesses();
    for (int owner = 0; owner < size; owner++)
        write_to_model(owner, pitch);
    MPI_Status status = write_by(way, file, trial.first[rank], trial.count[rank], type);
    CHECK_EQUAL(count_in(&status, type), trial.count[rank]);
    CHECK_EQUAL(peek_at_scratch(found, MOST_BYTES), trial.file_bytes);
    CHECK(memcmp(found, image, trial.file_bytes) == 0);
    MPI_Type_free(&type);
}

static void check_read(MPI_File file, enum way way)
{
    int pitch = 0;
    MPI_Datatype type = draw_memory_type(&pitch);
    draw_accesses();
    int count = trial.count[rank];
    memset(memory, UNTOUCHED, (size_t)count * pitch);
    MPI_Status status = read_by(way, file, trial.first[rank], count, type);

    list_places(rank);
    int bytes_read = 0;
    for (int at = 0; at < count * pitch; at++) {
        int place = places[trial.first[rank] + at / pitch] + at % pitch;
        bool is_read = at % pitch < trial.etype_bytes && place < trial.file_bytes;
        CHECK_EQUAL(memory[at], is_read ? image[place] : UNTOUCHED);
        bytes_read += is_read;
    }
    CHECK_EQUAL(count_in(&status, MPI_BYTE), bytes_read);
    MPI_Type_free(&type);
}

static void check_offsets(MPI_File file)
{
    int total = list_places(rank);
    int before_end = 0;
    while (before_end < total && places[before_end] < trial.file_bytes)
        before_end++;
    MPI_Offset offset = -1;
    CHECK_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_OK(MPI_File_get_position(file, &offset));
    CHECK_EQUAL(offset, before_end);
    for (int i = 0; i < total; i += total / 5 + 1) {
        CHECK_OK(MPI_File_get_byte_offset(file, i, &offset));
        CHECK_EQUAL(offset, places[i]);
    }
}

static void run_trial(MPI_File file, bool is_large)
{
    draw_trial(is_large);
    lay_background(file);
    MPI_Info hints = draw_hints(is_large);
    CHECK_OK(MPI_File_set_view(file, trial.displacement, trial.etype, trial.filetype, "native", hints));
    CHECK_OK(MPI_File_set_atomicity(file, !is_large && random_below(&dice, 8) == 0));
    check_write(file, random_below(&dice, is_large ? AT : WAYS));
    if (random_below(&dice, 2))
        resize(file, random_between(&dice, 0, trial.file_bytes));
    check_read(file, random_below(&dice, WAYS));
    check_offsets(file);
    MPI_Info_free(&hints);
    MPI_Type_free(&trial.etype);
    MPI_Type_free(&trial.filetype);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(size <= MOST_RANKS);
    dice.state = test_seed();
    MPI_File file = open_scratch(MPI_INFO_NULL);
    for (int i = 0; i < TRIALS; i++)
        run_trial(file, size > 1 && i % 40 == 39);
    CHECK_OK(MPI_File_close(&file));
    MPI_Finalize();
}
