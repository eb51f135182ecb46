/* files.h - for MPI test programs that use files. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "support/check.h"

#define CHECK_OK(call) CHECK_CLASS(call, MPI_SUCCESS)

/* Collective. A name in the working directory, which all hosts of a test share, that no other test has. */
static inline const char *scratch_name(void)
{
    static char name[64];
    if (name[0] == '\0') {
        unsigned long long mark[2] = {getpid(), (unsigned long long)(MPI_Wtime() * 1e9)};
        MPI_Bcast(mark, 2, MPI_UNSIGNED_LONG_LONG, 0, MPI_COMM_WORLD);
        snprintf(name, sizeof name, "scratch-%llx-%llx.dat", mark[0], mark[1]);
    }
    return name;
}

/* A new file of all ranks, which goes when it is closed. */
static inline MPI_File open_scratch(MPI_Info info)
{
    MPI_File file = MPI_FILE_NULL;
    int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), mode, info, &file));
    return file;
}

/* Reads the scratch file past MPI, at a moment when no rank writes, and returns its length. */
static inline long peek_at_scratch(void *bytes, long room)
{
    MPI_Barrier(MPI_COMM_WORLD);
    int fd = open(scratch_name(), O_RDONLY);
    CHECK(fd >= 0);
    long length = read(fd, bytes, room);
    close(fd);
    MPI_Barrier(MPI_COMM_WORLD);
    return length;
}

static inline int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count = -1;
    MPI_Get_count(status, type, &count);
    return count;
}

/* Rank r of n sees elements r, r + n, r + 2n, and so on. */
static inline void view_in_turns(MPI_File file, MPI_Datatype element, const char *datarep)
{
    MPI_Aint extent = 0;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    CHECK_OK(MPI_File_set_view(file, 0, element, element, datarep, MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_type_extent(file, element, &extent));
    MPI_Type_create_resized(element, 0, size_of(MPI_COMM_WORLD) * extent, &spaced);
    MPI_Type_commit(&spaced);
    CHECK_OK(
        MPI_File_set_view(file, rank_in(MPI_COMM_WORLD) * extent, element, spaced, datarep, MPI_INFO_NULL));
    MPI_Type_free(&spaced);
}
