/* view.h - the bytes of a file that a rank sees.
 *
 * They form a stream. A `position` counts bytes of that stream, and a `byte` those of the file.
 *
 * Owns: a reference to each of its types.
 */
#pragma once

#include "mpi/file/comb.h"
#include "mpi/file/datarep.h"

/* No access reaches beyond this byte, which keeps sums of offsets and lengths within 64 bits. */
static const int64_t FILE_BYTES_LIMIT = INT64_C(1) << 61;

struct file_view {
    int64_t displacement;
    struct datatype *etype, *filetype; /* as the program gave them */
    const struct datarep *datarep;
    struct datatype *tile; /* the filetype as it lies in the file */
    int64_t etype_bytes;   /* in the file */
    bool sees_bytes_twice; /* within one tile */
};

/* Bytes `first` to `end` - 1 of a file. */
struct byte_range {
    int64_t first, end;
};

/* Every byte, as it is. */
struct file_view file_view_whole(void);

struct error *file_view_make(struct file_view *view, struct datatype *etype, struct datatype *filetype,
                             const struct datarep *datarep, bool is_writable);

/* Harmless on a zeroed one. */
void file_view_release(struct file_view *view);

/* Turns an offset in etypes into a position, if the `bytes` from there on are within the limit. The calls
 * below take that for granted, and that `bytes` is positive and the filetype not empty. */
struct error *file_view_locate(const struct file_view *view, int64_t offset, int64_t bytes,
                               int64_t *position);

/* Empties the list, and fills it with as much of the stretch as fits. */
void file_view_list(const struct file_view *view, int64_t position, int64_t bytes, struct comb_list *list);

int64_t file_view_byte_at(const struct file_view *view, int64_t position);

/* Whether each byte of the stretch lies further on in the file than the one before. */
bool file_view_ascends(const struct file_view *view, int64_t position, int64_t bytes);

/* A range that holds the stretch: the smallest, if it ascends. */
struct byte_range file_view_range(const struct file_view *view, int64_t position, int64_t bytes);

/* About how many runs the stretch has. */
int64_t file_view_runs(const struct file_view *view, int64_t bytes);

/* The first position from `low` to `high` - 1 that is at `byte` or beyond, or else `high`. */
int64_t file_view_find(const struct file_view *view, int64_t byte, int64_t low, int64_t high);

/* The offset of the first etype that begins after the last byte of a file of that size. */
int64_t file_view_end(const struct file_view *view, int64_t size);
