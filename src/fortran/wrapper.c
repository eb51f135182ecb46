#include "fortran/wrapper.h"

#include <stdio.h>

_Thread_local const void *fortran_caller;

/* This library's code lies between its header and its variables. */
extern const char code_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
static char code_end[1];

static const void *past_the_wrapper(const void *address)
{
    bool is_ours = (uintptr_t)address >= (uintptr_t)code_start && (uintptr_t)address < (uintptr_t)code_end;
    return is_ours ? fortran_caller : address;
}

/* Reports of hangs are to show the program's line. */
__attribute__((constructor)) static void redirect_call_sites(void)
{
    keel_redirect_call_sites(past_the_wrapper);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size > 0 ? size : 1);
    if (!memory) {
        fprintf(stderr, "keel: cannot allocate %zu items of %zu bytes for a Fortran argument\n", count, size);
        PMPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return memory;
}

void count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

MPI_Aint *widen(const int *numbers, int count)
{
    MPI_Aint *wide = allocate(count > 0 ? count : 0, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = numbers[i];
    return wide;
}

bool is_root(MPI_Comm comm, int root)
{
    int rank = MPI_UNDEFINED;
    return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}
