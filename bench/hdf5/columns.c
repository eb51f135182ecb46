/* Parallel HDF5: the ranks write interleaved columns of a matrix collectively, and each reads back and checks
 * those of the next rank.
 *
 *   columns FILE ROWS COLUMNS WIDTH     each rank has COLUMNS columns of doubles, WIDTH at a time
 *
 * It prints the MPI library, and the fastest of a few writes and reads, in ms.
 */
#include <hdf5.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 3 };

static int rank, size;
static hsize_t rows, columns, width;

/* HDF5 has printed what went wrong. */
static hid_t checked(hid_t result)
{
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return result;
}

static double value_at(int owner, hsize_t index, int repeat)
{
    return (double)((index * size + owner) * REPEATS + repeat);
}

static hid_t columns_of(hid_t dataset, int owner)
{
    hid_t space = checked(H5Dget_space(dataset));
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, owner * width},
                                (hsize_t[]){1, size * width}, (hsize_t[]){rows, columns / width},
                                (hsize_t[]){1, width}));
    return space;
}

/* Returns the seconds until all ranks are done. */
static double transfer(hid_t dataset, int owner, double *values, int is_write)
{
    hid_t collective = checked(H5Pcreate(H5P_DATASET_XFER));
    checked(H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE));
    hid_t in_memory = checked(H5Screate_simple(2, (hsize_t[]){rows, columns}, NULL));
    hid_t in_file = columns_of(dataset, owner);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (is_write)
        checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, collective, values));
    else
        checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, collective, values));
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;
    checked(H5Sclose(in_file));
    checked(H5Sclose(in_memory));
    checked(H5Pclose(collective));
    return seconds;
}

static double write_matrix(const char *name, hid_t access, double *values, int repeat)
{
    for (hsize_t i = 0; i < rows * columns; i++)
        values[i] = value_at(rank, i, repeat);
    hid_t file = checked(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t space = checked(H5Screate_simple(2, (hsize_t[]){rows, columns * size}, NULL));
    hid_t dataset =
        checked(H5Dcreate2(file, "matrix", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    double seconds = transfer(dataset, rank, values, 1);
    checked(H5Dclose(dataset));
    checked(H5Sclose(space));
    checked(H5Fclose(file));
    return seconds;
}

static double read_matrix(const char *name, hid_t access, double *values, int repeat)
{
    int owner = (rank + 1) % size;
    memset(values, 0xff, rows * columns * sizeof *values);
    hid_t file = checked(H5Fopen(name, H5F_ACC_RDONLY, access));
    hid_t dataset = checked(H5Dopen2(file, "matrix", H5P_DEFAULT));
    double seconds = transfer(dataset, owner, values, 0);
    checked(H5Dclose(dataset));
    checked(H5Fclose(file));
    for (hsize_t i = 0; i < rows * columns; i++) {
        if (values[i] != value_at(owner, i, repeat)) {
            fprintf(stderr, "value %llu of rank %d is %g\n", (unsigned long long)i, owner, values[i]);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    return seconds;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc == 5) {
        rows = strtoull(argv[2], NULL, 10);
        columns = strtoull(argv[3], NULL, 10);
        width = strtoull(argv[4], NULL, 10);
    }
    double *values =
        rows && columns && width && columns % width == 0 ? calloc(rows, columns * sizeof *values) : NULL;
    if (!values) {
        fputs("usage: columns FILE ROWS COLUMNS WIDTH, where WIDTH divides COLUMNS and the matrix fits in "
              "memory\n",
              stderr);
        return 2;
    }
    hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    double writing = INFINITY;
    double reading = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        writing = fmin(writing, write_matrix(argv[1], access, values, repeat));
        reading = fmin(reading, read_matrix(argv[1], access, values, repeat));
    }
    checked(H5Pclose(access));
    free(values);

    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(library, &length);
    if (rank == 0)
        printf("%s\nwrite %.3f ms\nread %.3f ms\n", library, writing * 1e3, reading * 1e3);
    MPI_Finalize();
}
